"""Carries the change of a face's shading onto the photo, and adds or smooths its lines."""

import numpy as np
from PIL import Image

from manyfaces.editing import maps, wrinkles
from manyfaces.editing.drawing import Drawn
from manyfaces.editing.patch import Patch
from manyfaces.editing.regions import OUTLINE, Regions, skin_like
from manyfaces.editing.warping import spline, warped_map
from manyfaces.photo.frame import Points, Square
from manyfaces.photo.pixels import Planes

FINEST = 448  # pixels to the face's width
BLACK = 0.04  # added before a logarithm, so that noise in the dark does not count as contrast
STRENGTH = 1.15


def _aligned(drawn: Drawn, points: Points) -> tuple[Planes, Planes, Planes]:
    """A drawn face, moved onto a photo's landmarks: its log brightness, its saturation, and where both can be trusted."""
    size, own = drawn.rgb.shape[-1], points if drawn.points is None else drawn.points
    regions, light = Regions(own, Square(0, size), (size, size)), maps.luma(drawn.rgb) + BLACK
    trusted = regions.face(-0.03) * (1 - regions.eyes()) * (1 - regions.lips()) * (1 - 0.8 * regions.nostrils())
    edge = maps.ramp(abs(np.linspace(-1, 1, size, dtype=np.float32)), 1, 0.88)
    fit = spline(points[2:], own[2:])
    light, saturation, trusted = (
        warped_map(plane, (size, size), lambda at: fit(at / size), 2 * size)
        for plane in (light, (drawn.rgb[0] - drawn.rgb[2]) / light, trusted * edge * edge[:, None])
    )
    return np.log(light.clip(BLACK)), saturation, trusted


def _shading(before: Drawn, after: Drawn, points: Points) -> Planes:
    """The log of the gain from one drawn face to the other, less any broad change, which would alter the skin's tone."""
    (old, _, first), (new, _, second) = _aligned(before, points), _aligned(after, points)
    change, trusted = new - old, first * second
    change -= maps.blur_within(change, trusted, 0.09 * len(change))
    return 0.4 * np.tanh(STRENGTH * change / 0.4) * trusted


def _creases(patch: Patch, light: Planes, skin: Planes) -> Planes:
    """What an edge-keeping blur takes out of the skin (the guided filter of He, Sun and Tang, 2010), but for pores."""
    reach = 0.02 * patch.unit
    mean, square = maps.blur_within(np.stack([light, light**2]), skin + 0.01, reach)
    kept = (spread := (square - mean**2).clip(0)) / (spread + 0.3**2)
    slope, level = maps.blur(np.stack([kept, mean * (1 - kept)]), reach / 2)
    return 0.75 * patch.blur(light, 0.002) + 0.25 * light - (slope * light + level)


def retouch(
    canvas: Image.Image, square: Square, points: Points, faces: tuple[Drawn, Drawn], ages: tuple[float, float]
) -> None:
    """Changes the skin in place. `faces` and `ages` are those of the photo, then those that are wanted."""
    outline = points[OUTLINE]
    patch = Patch(canvas, square, np.r_[0.5 + 0.5j + (outline - 0.5 - 0.5j) * 1.15, outline - 0.2j], FINEST)
    regions, light = Regions(points, patch.square, patch.size), np.log(patch.light + BLACK)
    face, features = regions.face(-0.015, brow=0.1), np.maximum(regions.eyes(), regions.lips())
    bare = face * (1 - features) * (1 - regions.brows()) * (1 - regions.nostrils())
    skin = bare * patch.blur(skin_like(patch.blur(patch.rgb, 0.008), regions.cheeks()), 0.012)

    was, will = (wrinkles.depths(age).mean() for age in ages)
    smoothing = max(0, 1 - (will + 0.12) / (was + 0.12)) * min(1, 0.5 + was) * skin
    change = -smoothing * _creases(patch, light, skin) if will < was else np.zeros_like(light)

    # A shadow that the drawn face loses is lifted only as far as the photo has one there, or it would leave a ghost.
    shading = patch.place(_shading(*faces, points)) * (1 - features)
    darker = maps.blur_within(light, skin + 0.01, 0.04 * patch.unit) - patch.blur(light + change, 0.006)
    change += np.minimum(shading, 0.35 * shading.clip(0) + darker.clip(0)) * (1 - 0.5 * smoothing)
    if will > was:
        change += wrinkles.gained(patch, points, *ages) * skin
    change -= maps.mean_within(change, skin) * face * (1 - features)

    # Skin glows from within, so its shadows are redder than its lights: a grey photo stays grey.
    usual = maps.mean_within(patch.rgb, skin) + BLACK
    edited = (patch.rgb + BLACK) * np.exp(change * (maps.luma(usual) / usual) ** 0.4) - BLACK
    pale = 0.28 * (will - was) * regions.lips(-0.004)
    edited += pale * (usual * (maps.luma(edited) + BLACK) / maps.luma(usual) - BLACK - edited)
    patch.apply(edited, 1 - 0.3 * smoothing)
