"""Carries the change of a face's shading onto the photo, and adds or smooths its lines."""

import math

import numpy as np
from PIL import Image

from manyfaces.editing import maps, wrinkles
from manyfaces.editing.drawing import Drawn
from manyfaces.editing.maps import Map
from manyfaces.editing.patch import Change, Patch
from manyfaces.editing.regions import OUTLINE, Regions, skin_like
from manyfaces.editing.warping import spline, warped_map
from manyfaces.photo.frame import Points, Square

FINEST = 448  # pixels to the face's width
DEEPEST = 1.4  # of new lines, where 1 is their usual depth in old age
BLACK = 0.04  # added before a logarithm, so that noise in the dark does not count as contrast
# Generators differ in how boldly they draw age, so a faint change is raised to this contrast, within limits.
YEARS, CONTRAST, STRENGTH = [5, 22, 50, 72, 85], [0, 0.02, 0.065, 0.1, 0.11], (1, 4)


def _aligned(drawn: Drawn, points: Points) -> tuple[Map, Map]:
    """A drawn face, moved onto a photo's landmarks: its log brightness, and where that can be trusted."""
    size, own = drawn.rgb.shape[-1], points if drawn.points is None else drawn.points
    regions, light = Regions(own, Square(0, size), (size, size)), maps.luma(drawn.rgb) + BLACK
    trusted = regions.face(-0.03) * (1 - regions.eyes()) * (1 - regions.lips()) * (1 - 0.8 * regions.nostrils())
    edge = maps.ramp(abs(np.linspace(-1, 1, size, dtype=np.float32)), 1, 0.88)
    fit = spline(points[2:], own[2:])
    moved, trust = (
        warped_map(plane, (size, size), lambda at: fit(at / size), 2 * size)
        for plane in (light, trusted * edge * edge[:, None])
    )
    return np.log(moved.clip(BLACK)), trust


def _shading(before: Drawn, after: Drawn, points: Points, least: float) -> Map:
    """The log of the gain from one drawn face to the other, less any broad change of the skin's tone. It is raised
    towards the `least` contrast."""
    (old, first), (new, second) = _aligned(before, points), _aligned(after, points)
    change, trusted = new - old, first * second
    change -= maps.blur_within(change, trusted, 0.09 * len(change))
    below_brows = trusted * (np.arange(len(change)) > 0.3 * len(change))[:, None]
    contrast = math.sqrt(maps.mean_within(change**2, below_brows).item()) + 1e-4
    strength = float(np.clip(least / contrast, *STRENGTH))
    return 0.42 * np.tanh(strength * change / 0.42) * trusted


def _creased(patch: Patch, shading: Map) -> Map:
    """A thin line along the bottom of each fold, which the generator draws only as a soft shadow."""
    valley = (patch.blur(shading, 0.014) - shading).clip(0)
    return 0.9 * valley * maps.ramp(valley / (patch.blur(valley, 0.008) + 0.004), 1.0, 1.7)


def _lines(patch: Patch, light: Map, skin: Map, eyes: Map) -> Map:
    """What an edge-keeping blur takes out of the skin (the guided filter of He, Sun and Tang, 2010), but for pores.
    It keeps more about the `eyes`, where glasses are."""
    reach = 0.025 * patch.unit
    mean, square = maps.blur_within(np.stack([light, light**2]), skin + 0.01, reach)
    kept = (spread := (square - mean**2).clip(0)) / (spread + (0.7 - 0.45 * eyes) ** 2)
    slope, level = maps.blur(np.stack([kept, mean * (1 - kept)]), reach / 2)
    return 0.85 * patch.blur(light, 0.003) + 0.15 * light - (slope * light + level)


def _boldness(patch: Patch, brightness: float, relief: float, lined: float) -> float:
    """A factor on the depth of new lines. They take a larger share of the light from dark skin, and in a hard light
    that shows the face's `relief`. A small photo averages them away, and so does a face that is `lined` already."""
    light = max(np.clip(0.65 / brightness, 1, 2.2), np.clip(relief / 0.055, 1, 2.2)) ** 0.5
    return min(2.1, float(light * np.clip(300 / patch.unit, 1, 2) ** 0.5 * (1 + 0.8 * min(lined, 0.5))))


def change(
    canvas: Image.Image, square: Square, points: Points, faces: tuple[Drawn, Drawn], ages: tuple[float, float]
) -> Change:
    """`faces` and `ages` are those of the photo, then those that are wanted."""
    outline = points[OUTLINE]
    patch = Patch(canvas, square, np.r_[0.5 + 0.5j + (outline - 0.5 - 0.5j) * 1.15, outline - 0.2j], FINEST)
    regions, light = Regions(points, patch.square, patch.size), np.log(patch.light + BLACK)
    face, features = regions.face(-0.015, brow=0.1), np.maximum(regions.eyes(), regions.lips())
    bare = face * (1 - features) * (1 - regions.brows()) * (1 - regions.nostrils())
    skin = bare * patch.blur(skin_like(patch.blur(patch.rgb, 0.018), regions.cheeks()), 0.008)

    was, will = (wrinkles.depths(age).mean() for age in ages)
    smoothing = max(0, 1 - (will + 0.12) / (was + 0.12)) * min(0.85, 0.45 + was) * skin * (1 - 0.5 * regions.nose())
    gain = -smoothing * _lines(patch, light, skin, regions.eyes(0.09, 0.06)) if will < was else np.zeros_like(light)

    usual = maps.mean_within(patch.rgb, skin) + BLACK
    darker = maps.blur_within(light, skin + 0.01, 0.04 * patch.unit) - patch.blur(light + gain, 0.006)
    bold = _boldness(patch, maps.luma(usual).item(), math.sqrt(maps.mean_within(darker**2, skin).item()), was)
    bold = min(bold, DEEPEST / max(will - was, 0.01) ** 0.5)

    # A shadow that the drawn face loses is lifted only as far as the photo has one there, or it would leave a ghost.
    least = bold * np.diff(np.interp(ages, YEARS, CONTRAST)).item()
    shading = patch.place(_shading(*faces, points, least)) * (1 - features)
    shading *= 1 - 0.6 * maps.ramp(patch.shares.imag, 0.34, 0.26)  # drawn brows and lids never quite match real ones
    shading -= _creased(patch, shading) * skin * maps.ramp(patch.shares.imag, 0.3, 0.36)
    gain += np.minimum(shading, 0.35 * shading.clip(0) + darker.clip(0)) * (1 - 0.5 * smoothing)
    if will > was:
        own = 0.5 * (will - was) * -darker.clip(0, 0.2) * (1 - regions.eyes(0.05, 0.05))  # the face's own lines deepen
        lines = patch.blur(wrinkles.gained(patch, points, *ages), patch.softness(regions.eyes(0.03)))
        gain += (bold * lines + own) * skin

    # Skin glows from within, so its shadows are more of its own colour: a grey photo stays grey.
    gain = gain + gain.clip(max=0) * ((maps.luma(usual) / usual) ** 0.6 - 1)
    gain -= maps.blur_within(gain, skin, 0.09 * patch.unit) * skin  # the tone stays, on each part of the face
    edited = (patch.rgb + BLACK) * np.exp(gain) - BLACK
    pale = 0.36 * (will - was) * regions.lips(-0.004)
    edited += pale * (usual * (maps.luma(edited) + BLACK) / maps.luma(usual) - BLACK - edited)
    faded = 0.28 * max(0, will - was) * regions.eyes(0.012, 0.025)  # lashes thin, and whites dull
    edited += faded * (patch.blur(edited, 0.03) - edited)
    return patch.change(edited, 1 - 0.15 * smoothing - faded)
