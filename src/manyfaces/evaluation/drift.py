"""How much pose, light and background change across a grid, where only sex, age and race should."""

import numpy as np

from manyfaces.evaluation import intervals
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.faces import Pixels, Vectors, planes
from manyfaces.photo.finding import Face

# Each reading's columns, and its unit.
READINGS = {
    "yaw": (slice(0, 1), "degrees"),
    "pitch": (slice(1, 2), "degrees"),
    "smile": (slice(2, 3), "0 to 1"),
    "light": (slice(3, 4), "stops between the cheeks"),
    "background": (slice(4, 10), "levels of 255 in the lower corners"),
}


def readings(pixels: Pixels, face: Face | None) -> Vectors:
    levels = (planes([pixels], 32)[0] + 1) * 127.5
    left, right = (
        ((levels[:, 14:20, columns] / 255) ** 2.2).mean() + 1e-3 for columns in (slice(7, 12), slice(20, 25))
    )
    corners = [levels[:, -3:, columns].mean((1, 2)) for columns in (slice(3), slice(-3, None))]
    pose = [face.yaw, face.pitch, face.smile] if face else [np.nan] * 3
    return np.concatenate([pose, [np.log2(left / right)], *corners]).astype(np.float32)


def drift(grids: Vectors) -> Figures:
    """From [latents, cells, readings]: the standard deviation within a grid, and between latents for scale."""

    def spread(values: Vectors, axis: int) -> Vectors:
        return np.ma.filled(np.sqrt(np.ma.masked_invalid(values).var(axis, ddof=1).mean(-1)), np.nan)

    figures = {
        name: {
            "unit": unit,
            "within_grid": intervals.mean(spread(grids[..., columns], 1)),
            "between_latents": intervals.mean(spread(grids[..., columns], 0)).value,
        }
        for name, (columns, unit) in READINGS.items()
    }
    latent = np.arange(len(grids)).repeat(grids.shape[1])
    return {"found": intervals.rate(np.isfinite(grids[..., 0]), latent), "readings": figures}
