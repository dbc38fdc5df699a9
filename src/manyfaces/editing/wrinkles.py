"""Lines and folds crisper than the generator can draw. They follow the skin's tension lines on an average face, and
are the same for everyone until landmarks fit them to a person."""

from functools import cache

import numpy as np

from manyfaces import seeds
from manyfaces.editing import maps
from manyfaces.editing.maps import Map
from manyfaces.editing.patch import Patch
from manyfaces.editing.warping import spline
from manyfaces.photo.frame import Points

# The average face's landmarks, as shares of the portrait frame: down the middle, on the left, and their mirror images.
_DOWN = np.array([0.306, 0.688, 0.001, 0.282, 0.544, 0.577, 0.655, 0.688, 0.728, 0.784, 0.968])
_LEFT = np.array([0.239, 0.397, 0.336, 0.306, 0.316, 0.168, 0.26, 0.415, 0.371, 0.152, 0.096, 0.137, 0.216, 0.316])
_LEVEL = np.array([0.3, 0.312, 0.688, 0.275, 0.323, 0.211, 0.163, 0.181, 0.518, 0.1, 0.4, 0.673, 0.812, 0.902])
AVERAGE = np.r_[0.5 + 1j * _DOWN, _LEFT + 1j * _LEVEL, 1 - _LEFT + 1j * _LEVEL]
CORNER, SPAN, SIDE = -0.1 - 0.15j, 1.2, 600  # the square that the maps cover, and its pixels

# Families of lines on the image's left. Each fills an oval (its middle and two radii), and runs around a pole or away
# from it. Then come the distance between its lines, their length and their depth.
AROUND, AWAY = True, False
LINES = [
    (0.5 + 0.035j, 0.36, 0.115, AROUND, 0.5 + 1.6j, 0.034, 0.17, 0.9),  # forehead
    (0.47 + 0.185j, 0.05, 0.075, AWAY, 0.5 + 0.7j, 0.036, 0.1, 0.55),  # between the brows
    (0.175 + 0.325j, 0.085, 0.1, AWAY, 0.29 + 0.3j, 0.024, 0.07, 1.0),  # crow's feet
    (0.3 + 0.375j, 0.125, 0.06, AROUND, 0.305 + 0.2j, 0.021, 0.08, 0.85),  # under the eye
    (0.235 + 0.69j, 0.085, 0.17, AROUND, 0.56 + 0.7j, 0.04, 0.13, 0.7),  # cheek
]
FINE_LINES = [
    (0.5 + 0.04j, 0.4, 0.15, AROUND, 0.5 + 1.6j, 0.013, 0.05, 0.3),
    (0.26 + 0.37j, 0.18, 0.13, AROUND, 0.29 + 0.18j, 0.011, 0.04, 0.45),
    (0.2 + 0.46j, 0.12, 0.14, AWAY, 0.32 + 0.24j, 0.019, 0.06, 0.4),
    (0.24 + 0.68j, 0.15, 0.24, AROUND, 0.6 + 0.72j, 0.016, 0.05, 0.4),
    (0.5 + 0.63j, 0.17, 0.05, AWAY, 0.5 + 0.9j, 0.017, 0.05, 0.55),  # upper lip
    (0.5 + 0.86j, 0.22, 0.09, AROUND, 0.5 + 1.02j, 0.017, 0.04, 0.35),  # chin
]
# Folds on the image's left, where flesh above hangs over skin below: three points along each, its width and its depth.
FOLDS = [
    ((0.365 + 0.485j, 0.29 + 0.6j, 0.275 + 0.75j), 0.022, 0.2),  # from the nose past the mouth
    ((0.33 + 0.69j, 0.3 + 0.78j, 0.31 + 0.9j), 0.018, 0.13),  # from the mouth to the jaw
    ((0.42 + 0.32j, 0.335 + 0.4j, 0.2 + 0.395j), 0.016, 0.19),  # the bag under the eye
]
YEARS = [20, 32, 45, 60, 72, 85]
DEPTHS = [
    [0, 0.12, 0.55, 0.95, 1.15, 1.3],
    [0, 0.04, 0.28, 0.68, 1.0, 1.2],
]  # of lines, and of fine lines, at those ages

_LATTICE = seeds.stream(0, "wrinkles").uniform(-1, 1, (128, 128)).astype(np.float32)


def _noise(x: Map, y: Map) -> Map:
    """Smooth noise from -1 to 1, which changes over a distance of 1."""
    i, j = np.floor(x).astype(int), np.floor(y).astype(int)
    s, t = maps.ramp(x - np.floor(x), 0, 1), maps.ramp(y - np.floor(y), 0, 1)
    low, high = (_LATTICE[i % 128, k % 128] * (1 - s) + _LATTICE[(i + 1) % 128, k % 128] * s for k in (j, j + 1))
    return low + (high - low) * t


def _grooves(across: Map, along: Map) -> Map:
    """The depth of a groove at about each whole number `across`. Grooves wander, and come and go."""
    across = across + 0.55 * _noise(across / 2, along * 1.1) + 0.13 * _noise(across * 1.3, along * 5)
    nearest = np.round(across)
    return (1 - 2 * abs(across - nearest)) ** 3 * maps.ramp(_noise(nearest * 3, along + nearest * 0.37), -0.7, 0.7)


def _fold(at: Points, through: tuple[complex, ...], width: float) -> Map:
    """A shadow that deepens towards a curve and ends there, with a little light beyond. Both taper to its ends."""
    shade, shape = np.zeros(at.shape, np.float32), np.polyfit([-1, 0, 1], through, 2)
    near = abs(at - through[1]) < abs(through[2] - through[0])
    chord = (through[2] - through[0]) / 2
    along = ((at[near] - through[1]) / chord).real.clip(-1, 1)
    tangent = np.polyval(np.polyder(shape), along)
    beyond = -((at[near] - np.polyval(shape, along)) * abs(tangent) / tangent).imag / width
    profile = 0.45 * np.exp(-((beyond - 0.7) ** 2) * 2) - np.exp(np.where(beyond < 0, beyond, -4 * beyond))
    shade[near] = profile * (1 - along**2)
    return shade


@cache
def _layers() -> Map:
    """The shading of the lines and of the fine lines, lit from above, as logarithms of a gain."""
    shares = CORNER + maps.grid(SIDE, SIDE) * (SPAN / SIDE)
    depths = np.zeros((2, SIDE, SIDE), np.float32)
    for depth, families in zip(depths, (LINES, FINE_LINES), strict=True):
        for number, (middle, wide, high, around, pole, gap, length, deep) in enumerate(families):
            for side, at in enumerate([shares] if middle.real == 0.5 else [shares, 1 - shares.conj()]):
                inside = (far := np.hypot((at.real - middle.real) / wide, (at.imag - middle.imag) / high)) < 1
                seen = (at[inside] - pole) / (middle - pole)
                radius, arc = (x * abs(middle - pole) for x in (abs(seen), np.angle(seen)))
                across, along = (radius, arc) if around else (arc, radius)
                grooves = _grooves(across / gap + 11 * number, along / length + 40 * side)
                depth[inside] += deep * maps.ramp(far[inside], 1, 0.35) * grooves
    depths[1] += 0.1 * _noise(shares.real * 130, shares.imag * 130) + 0.07 * _noise(shares.imag * 45, shares.real * 45)
    depths = maps.blur(depths, 0.7)
    shading = 0.33 * (maps.blur(depths, 7) - depths) - 0.3 * np.array(np.gradient(depths, axis=1))
    folds = np.sum([deep * _fold(shares, through, width) for through, width, deep in FOLDS], 0)
    shading[0] += folds + 0.85 * folds[:, ::-1]
    return shading


def depths(age: float) -> Map:
    """How marked each layer is at an age: 1 for the old."""
    return np.array([np.interp(age, YEARS, layer) for layer in DEPTHS], np.float32)


def gained(patch: Patch, points: Points, now: float, age: float) -> Map:
    """The shading of the lines that a face with these landmarks gains between two ages."""
    fit = spline(points[2:], AVERAGE[2:])
    shading = np.tensordot((depths(age) - depths(now)).clip(0), _layers(), 1)
    return patch.place(shading, lambda shares: (fit(shares) - CORNER) / SPAN, SPAN)
