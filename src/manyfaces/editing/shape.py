"""Carries the change of a face's shape onto the photo, as a warp that fades to nothing around the head."""

import numpy as np
from PIL import Image

from manyfaces.editing import maps
from manyfaces.editing.drawing import Drawn
from manyfaces.editing.patch import Box, box_around, repaint
from manyfaces.editing.warping import spline, warped
from manyfaces.photo.frame import Points, Square
from manyfaces.photo.landmarks import MIRRORED, POINT_COUNT

MIDDLE, REACH = 0.5 + 0.52j, 0.78  # of the circle outside which nothing moves, in shares of the portrait frame
RING = MIDDLE + REACH * np.exp(2j * np.pi * np.arange(16) / 16)
FARTHEST = 0.07  # that any landmark moves
UPPER_LIP, LOWER_LIP = [6, 7], [8, 9]


# Landmarks found at the generator's size miss most of how flesh settles and a child's bones grow. These add it, for
# the middle and the left of the face, in thousandths of its width: from young to old, and from a child to an adult.
SAG = {4: 8j, 5: 5j, 6: 14j, 7: 8j, 8: 8j, 9: -1j, 10: 6j, 11: 4 + 5j, 13: -3 + 7j, 14: 10j, 15: -3j, 16: 8j, 17: 4j}
SAG |= {19: -7 + 5j, 22: -8 + 10j, 23: -20 + 22j, 24: -6 + 10j}
GROWTH = {4: 10j, 5: 10j, 6: 14j, 7: 14j, 8: 14j, 9: 14j, 10: 42j, 11: 12, 13: -9 + 14j, 14: 5 + 8j, 15: 4 - 6j}
GROWTH |= {16: 5 + 8j, 17: 10j, 18: 10j, 19: -10 + 8j, 20: 12, 21: 14, 22: 8 + 16j, 23: -10 + 32j, 24: -12 + 40j}
STAGES = [(SAG, [28, 50, 75, 90], [0, 0.55, 1.35, 1.6]), (GROWTH, [2, 8, 14, 20], [-0.4, 0, 0.65, 1])]


def _ageing(now: float, age: float) -> Points:
    shift = np.zeros(POINT_COUNT, complex)
    for table, years, amounts in STAGES:
        shift[list(table)] += np.array([*table.values()]) / 1000 * np.diff(np.interp([now, age], years, amounts))
    return np.where(shift == 0, -shift[MIRRORED].conj(), shift)


def moves(points: Points, faces: tuple[Drawn, Drawn], ages: tuple[float, float]) -> Points:
    """How far each of a photo's landmarks moves. `faces` and `ages` are those of the photo, then those wanted."""
    shift, (before, after) = _ageing(*ages), (face.points for face in faces)
    if before is not None and after is not None:
        shift += after - before
    shift -= np.polyval(np.polyfit(points, shift, 1), points)  # the head as a whole stays where it is
    shift *= FARTHEST / abs(shift).clip(FARTHEST)
    # A photo has no teeth to show behind closed lips, so the gap between them can only be scaled.
    gap, opening = max(0, (points[8] - points[7]).imag - 0.008), (shift[8] - shift[7]).imag
    excess = opening - np.clip(opening, -0.7 * gap, 0.25 * gap)
    shift[UPPER_LIP] += 0.2j * excess
    shift[LOWER_LIP] -= 0.8j * excess
    shift[[10, 24, 38]] -= np.array([0.5j, 0.3j, 0.3j]) * excess
    return shift


def reshape(canvas: Image.Image, square: Square, points: Points, shift: Points) -> None:
    """Moves the landmarks of the face in `square`, in place. `points` and `shift` are in shares of that square."""
    back = spline(np.r_[(points + shift)[2:], RING], np.r_[points[2:], RING])
    box = box_around(square.pixels(MIDDLE + (RING - MIDDLE) * 1.02), canvas.size)

    def moved(band: Box) -> Image.Image:
        def source(at: Points) -> Points:
            shares = square.shares(at := at + complex(*band[:2]))
            at = at + (back(shares) - shares) * square.side * maps.ramp(abs(shares - MIDDLE), REACH, 0.75 * REACH)
            return at.real.clip(0, canvas.width - 0.001) + 1j * at.imag.clip(0, canvas.height - 0.001)

        size = band[2] - band[0], band[3] - band[1]
        return warped(canvas, size, source, abs(square.side) / 32, Image.Resampling.BICUBIC)

    repaint(canvas, box, moved)
