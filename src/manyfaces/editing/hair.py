"""Greys hair, or gives grey hair a colour again. The generator draws too little of the head to say how."""

import numpy as np
from PIL import Image

from manyfaces import seeds
from manyfaces.editing import maps
from manyfaces.editing.maps import Map
from manyfaces.editing.patch import Change, Patch
from manyfaces.editing.regions import Regions, skin_like, tint
from manyfaces.photo.frame import FACE, HEAD, Points, Square

FINEST = 256  # pixels to the face's width
YEARS, GREY = [33, 45, 58, 70, 85], [0, 0.2, 0.62, 0.9, 1]
FRAME = HEAD.over(FACE.eyes, FACE.mouth)  # the head frame, in shares of the portrait frame


def grey_at(age: float) -> float:
    return float(np.interp(age, YEARS, GREY))


def _zone(patch: Patch, across: tuple[float, float], down: tuple[float, float]) -> Map:
    """A range of distances from the face's middle line, and of heights, in shares of the portrait frame."""
    x, y = abs(patch.shares.real - 0.5), patch.shares.imag
    return ((across[0] <= x) & (x < across[1]) & (down[0] <= y) & (y < down[1])).astype(np.float32)


def _scalp(patch: Patch, regions: Regions, matte: Map, colour: Map, cheeks: Map) -> Map:
    """The part of the person that is off the face, and more like the top of the head than like the forehead.

    It is empty where that cannot be told to be hair: on a bald head, above a covered forehead, or in a dye's colour.
    """
    edge = maps.ramp(abs(np.linspace(-1, 1, len(matte), dtype=np.float32)), 1, 0.88)
    person = patch.place(maps.ramp(matte, 0.3, 0.95) * edge * edge[:, None], FRAME.shares, abs(FRAME.side)).clip(0, 1)
    across, down, skin = abs(patch.shares.real - 0.5), patch.shares.imag, skin_like(colour, cheeks)
    face, away = regions.face(-0.01), 1 - regions.face(0.07, 0.06, brow=0.1)
    crown = person**2 * (1 - face) * (away + 0.5 * (1 - skin)) * maps.ramp(down, 0.3, 0.15)
    forehead = _zone(patch, (0, 0.24), (0.02, 0.12))

    looks = np.concatenate([np.log(maps.luma(colour) + 0.05)[None], 2.5 * tint(colour)])
    of_skin, of_hair = maps.mean_within(looks, forehead * skin + 0.1 * cheeks), maps.mean_within(looks, crown)
    apart = float(np.linalg.norm(of_hair - of_skin)) + 1e-3
    likeness = np.tensordot((of_hair - of_skin).ravel() / apart**2, looks - of_skin, 1)
    hair = maps.ramp(likeness + 0.9 * away * maps.ramp(down, 0.3, 0.15), 0.3, 0.8)
    rough = abs(looks[0] - patch.blur(looks[0], 0.012))
    hair *= np.maximum(
        maps.ramp(patch.blur(rough, 0.015), 0.02, 0.05),
        1 - maps.ramp(np.hypot(*(looks - of_skin)[1:]), 0.45, 0.25) * regions.face(0, 0.06, 0.16),
    )
    hair *= person * (1 - face * maps.ramp(down, 0.08, 0.16))
    hair *= maps.ramp(patch.blur(np.hypot(*(looks - of_hair)[1:]), 0.015), 1.3, 0.7)  # not a ribbon or a collar

    # Below the ears it goes on only if it hangs on both sides of them, and never over the neck.
    end = 0.5 + 0.5 * float(maps.ramp(maps.mean_within(hair, _zone(patch, (0.42, 0.56), (0.5, 0.68))), 0.2, 0.4).item())
    hair *= maps.ramp(down, end + 0.2, 0.6 * end) * (1 - maps.ramp(across, 0.46, 0.38) * maps.ramp(down, 0.55, 0.65))

    red, yellow = of_hair[1:] / 2.5
    natural = maps.ramp(red, -0.08, -0.03) * maps.ramp(red - yellow, 0.4, 0.25) * maps.ramp(yellow, -0.17, -0.09)
    roughness = maps.mean_within(rough, crown * maps.ramp(person, 0.98, 1))
    grown = np.maximum(maps.ramp(np.array(apart), 0.45, 0.8), maps.ramp(roughness, 0.03, 0.05))
    uncovered = maps.ramp(maps.mean_within(skin, _zone(patch, (0, 0.24), (-0.02, 0.06))), 0.25, 0.45)
    return hair * natural * grown * uncovered * maps.ramp(crown.sum() / patch.unit**2, 0.004, 0.012)


def _beard(patch: Patch, regions: Regions, colour: Map, cheeks: Map, shade: Map | float) -> Map:
    """What is rough and not red about the jaw, as a shadow is not, and has the `shade` that is looked for."""
    light = np.log(patch.light + 0.05)
    rough = maps.ramp(patch.blur(abs(light - patch.blur(light, 0.008)).clip(max=0.1), 0.02), 0.02, 0.045)
    dull = maps.ramp(patch.blur(tint(colour)[0], 0.015) - tint(maps.mean_within(colour, cheeks))[0], 0.02, -0.04)
    jaw = maps.ramp(patch.shares.imag + 0.3 * abs(patch.shares.real - 0.5), 0.58, 0.64)
    jaw *= regions.face(0.01) * (1 - regions.lips()) * (1 - regions.nostrils())
    beard = shade * rough * dull * jaw
    moustache = maps.mean_within(beard, jaw * _zone(patch, (0.03, 0.15), (0.58, 0.68)))
    return beard * maps.ramp(np.maximum(maps.mean_within(beard, jaw), moustache / 2), 0.1, 0.2)


def _strands(patch: Patch, hair: Map) -> Map:
    """Noise of unit spread, combed along the hair (line integral convolution; Cabral and Leedom, 1993)."""
    down, across = np.gradient(np.log(patch.blur(patch.light, 0.002) + 0.03))
    doubled = (across + 1j * down) ** 2 / (across**2 + down**2 + 1e-3)
    real, imaginary, strength = patch.blur(np.stack([doubled.real, doubled.imag, abs(doubled)]) * hair, 0.035)
    straight = maps.ramp(np.hypot(real, imaginary) / (strength + 1e-4), 0, 0.35)  # curls and stubble get specks
    noise = seeds.noise(0, hair.size).reshape(hair.shape)
    noise = noise + patch.blur(noise, 0.009) * max(1, 0.006 * patch.unit)
    inside = hair > 0.02
    step = (1j * np.exp(0.5j * np.arctan2(imaginary, real)) * (0.15 + 0.85 * straight) * patch.unit / 170)[inside]
    start, combed = maps.grid(*patch.size)[inside], np.zeros_like(hair)
    for at in (start + n * step for n in range(-7, 8)):
        combed[inside] += noise.take(at.imag.astype(np.int32) * hair.shape[1] + at.real.astype(np.int32), mode="wrap")
    return combed / np.sqrt(maps.blur_within(combed**2, inside.astype(np.float32), 0.04 * patch.unit) + 1e-6)


def _warmth(patch: Patch, cheeks: Map) -> Map:
    """The skin's colour at a brightness of 1. Hair takes a little of it, to suit the light or a grey photo."""
    usual = maps.mean_within(patch.rgb, cheeks) + 0.02
    return usual / maps.luma(usual)


def _outline(patch: Patch, hair: Map, inside: Map, soft: float) -> tuple[Map, Map]:
    """Where hair as bright as `inside` meets something brighter, and how much of each pixel it covers there. Such a
    pixel must lighten by just that share, or the hair gets a rim."""
    reach = 0.014 + 1.5 * soft
    near = patch.blur(maps.ramp(hair, 0.3, 0.7), reach)
    outside = maps.blur_within(patch.light, (1 - near).clip(0) ** 4 + 1e-3, 2 * reach * patch.unit)
    edge = maps.ramp(near, 0.98, 0.85) * maps.ramp(near, 0.02, 0.25) * maps.ramp(outside - inside, 0.04, 0.15)
    most = maps.blur_within(hair, hair**2, reach * patch.unit)
    return edge, most * ((outside - patch.light) / (outside - inside).clip(0.04)).clip(0, 1)


def _greyed(patch: Patch, hair: Map, cheeks: Map, share: float, soft: float) -> Change:
    """A `share` of the strands turn white, and keep their light and shade. `soft` is the photo's blur."""
    white = min(0.66 * np.quantile(patch.light[::4, ::4], 0.99), 0.25 + 1.2 * maps.mean_within(patch.light, cheeks))
    light = np.log(patch.light + 0.03)
    broad = maps.blur_within(light, hair**2 / (patch.light + 0.1) + 0.003, (0.02 + 2 * soft) * patch.unit)
    shade = (0.55 * (broad - maps.mean_within(light, hair**2))).clip(max=0.15)
    strands = patch.blur(_strands(patch, hair), soft) * min(1, patch.unit / 220)  # a small photo shows no strands
    own = 0.4 * np.tanh((light - broad) / 0.35 + 0.3) - 0.2
    edge, covered = _outline(patch, hair, np.exp(broad) - 0.03, soft)
    grey = white * np.exp(shade + own * (1 - edge) - 0.12 * edge + 0.1 * strands)
    lift = (1 - edge) * hair * (grey - patch.light).clip(0) + edge * covered * (grey + 0.03 - np.exp(broad)).clip(0)
    lit = patch.light + lift * (share * (1 + 0.55 * (1 - share) * strands)).clip(0, 1)
    colour = (patch.rgb - patch.light) * (1 - hair * share**0.7)
    edited = lit * (1 + hair * (_warmth(patch, cheeks) ** (0.15 * share) - 1)) + colour
    finer = 0.6 * hair * (1 - edge) * share * (white * np.exp(shade - broad) - 1).clip(0, 2.5)
    return patch.change(edited, 1 + finer)


def _coloured(patch: Patch, hair: Map, cheeks: Map, share: float) -> Change:
    """Grey moves by `share` towards a brown, since a photo cannot say what colour it once was. Grey hair lets skin and
    wall show through, so only the grey in it darkens, gently, and its highlights least."""
    colour, usual = patch.blur(patch.rgb, 0.012), maps.mean_within(patch.rgb, cheeks)
    skin = np.hypot(*tint(usual)).item()
    grey = maps.ramp(np.hypot(*tint(colour)), 0.85 * skin + 0.05, 0.4 * skin) * maps.ramp(maps.luma(colour), 0.1, 0.3)
    amount = share * patch.blur(hair, 0.02) * hair**0.5 * patch.blur(grey, 0.015)
    light = np.log(patch.light + 0.05)
    strands = (light - patch.blur(light, 0.02)).clip(-0.3, 0.3)
    gain = np.exp(amount * (1.2 * strands - 1.0 + 0.5 * maps.ramp(patch.light, 0.7, 1)))
    return patch.change(patch.rgb * gain * _warmth(patch, cheeks) ** (0.35 * amount), gain)


def change(canvas: Image.Image, square: Square, points: Points, matte: Map, ages: tuple[float, float]) -> Change:
    """Of the hair, brows and beard. `matte` covers FRAME; `ages` are the photo's and the wanted one."""
    was, will = map(grey_at, ages)
    patch = Patch(canvas, square, np.array(FRAME.corners()), FINEST)
    regions, colour = Regions(points, patch.square, patch.size), patch.blur(patch.rgb, 0.005)
    cheeks = regions.cheeks()
    hair = _scalp(patch, regions, matte, colour, cheeks)
    if will > was:
        light = maps.luma(colour) + 0.05
        dark = maps.ramp(light / maps.mean_within(light, cheeks), 0.85, 0.5)
        hair = np.maximum(hair, 0.7 * _beard(patch, regions, colour, cheeks, dark) + 0.2 * dark * regions.brows())
        return _greyed(patch, hair, cheeks, (will - was) / (1.05 - was), patch.softness(regions.eyes(0.03)))
    hair = np.maximum(hair * (1 - regions.face(0, 0.1, 0.04)), 0.8 * _beard(patch, regions, colour, cheeks, 1))
    return _coloured(patch, hair, cheeks, (was - will) / (was + 0.15))
