"""Smooth warps that follow landmarks."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from manyfaces.editing.maps import Map, stretched
from manyfaces.photo.frame import Points

Warp = Callable[[Points], Points]  # from a place in the result to the place in the source that it shows
STIFFNESS = 2e-4  # lets landmarks that nearly coincide, as on closed lips, disagree


def spline(places: Points, sources: Points) -> Warp:
    """The thin-plate spline (Bookstein, 1989) that takes `places` to `sources`. Both are shares of a face's frame."""

    def terms(points: Points) -> Points:
        squares = abs(points[..., None] - places) ** 2
        plane = np.stack([np.ones(points.shape), points.real, points.imag], -1)
        return np.concatenate([squares * np.log(squares + 1e-12) / 2, plane], -1)

    upper = terms(places) + STIFFNESS * np.eye(len(places), len(places) + 3)
    system = np.concatenate([upper, np.pad(upper[:, -3:].T, ((0, 0), (0, 3)))])
    weights = np.linalg.solve(system, np.pad(sources - places, (0, 3)))
    return lambda points: points + terms(points) @ weights


def warped(
    image: Image.Image, size: tuple[int, int], warp: Warp, cell: float, resample: Image.Resampling
) -> Image.Image:
    """An image of `size` that shows `image` through a warp in pixels, which is followed at every `cell` pixels."""
    xs, ys = ([*range(0, length, max(2, round(cell))), length] for length in size)
    at = warp(np.add.outer(1j * np.array(ys), xs))
    quads = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], -1).astype(complex).view(float).tolist()
    mesh = [((xs[j], ys[i], xs[j + 1], ys[i + 1]), quad) for i, row in enumerate(quads) for j, quad in enumerate(row)]
    return image.transform(size, Image.Transform.MESH, mesh, resample)


def warped_map(plane: Map, size: tuple[int, int], warp: Warp, across: float) -> Map:
    """As `warped`, for a square map and a warp that ends in shares of its side. It will lie `across` pixels wide."""
    side = max(2, round(across))
    source = Image.fromarray(stretched(plane, (side, side)))
    return np.asarray(warped(source, size, lambda at: warp(at) * side, across / 24, Image.Resampling.BILINEAR))
