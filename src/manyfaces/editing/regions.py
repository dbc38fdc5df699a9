"""Soft masks of the parts of a face, from its landmarks and its colour."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from manyfaces.editing import maps
from manyfaces.editing.maps import Map
from manyfaces.photo.frame import Points, Square
from manyfaces.photo.landmarks import MIRRORED

OUTLINE = [2, 20, 21, 22, 23, 24, 10, 38, 37, 36, 35, 34]
EYE, BROW = [11, 14, 12, 15], [16, 17, 18]
BROW_DEPTH = np.array([0.04j, 0.04j, 0.025j])  # the landmarks follow only its upper edge
DRAWN_AT = 128  # pixels to the face's width: masks are soft, so they are drawn small and enlarged


def rounded(corners: Points) -> Points:
    """A smooth closed curve through the corners (the four-point scheme of Dyn, Levin and Gregory, 1987)."""
    for _ in range(3):
        between = (9 * (corners + np.roll(corners, -1)) - np.roll(corners, 1) - np.roll(corners, -2)) / 16
        corners = np.stack([corners, between], 1).ravel()
    return corners


class Regions:
    """Masks for an image of `size` that holds a face in `square`. `points` are its landmarks, as shares of that."""

    def __init__(self, points: Points, square: Square, size: tuple[int, int]) -> None:
        self.points, self.square, self.size = points, square, size

    def _filled(self, shapes: Iterable[Points], grow: float, soft: float) -> Map:
        """The edge lies `grow` outside the shapes, and fades over `soft` either way."""
        small = [max(1, round(n * DRAWN_AT / abs(self.square.side))) for n in self.size]
        draw = ImageDraw.Draw(image := Image.new("F", (small[0], small[1])))
        for shape in shapes:
            curve = rounded(shape)
            along, turning = np.roll(curve, -1) - np.roll(curve, 1), (curve.conj() * np.roll(curve, -1)).imag.sum()
            at = self.square.pixels(curve - 1j * np.sign(turning) * grow * along / (abs(along) + 1e-9))
            corners = np.stack([at.real, at.imag], 1) * np.divide(small, self.size)
            draw.polygon(corners.ravel().tolist(), 1)
        return maps.stretched(
            maps.blur(np.asarray(image), soft * DRAWN_AT / 2), self.size, Image.Resampling.BILINEAR
        ).clip(0, 1)

    def _both(self, left: list[int]) -> list[Points]:
        return [self.points[left], self.points[MIRRORED[left]]]

    def face(self, grow: float = 0, soft: float = 0.04, brow: float = 0) -> Map:
        """From the chin to the usual hairline, or `brow` above it."""
        outline = self.points[OUTLINE]
        outline[[-1, 0, 1]] -= 1j * brow * np.array([0.7, 1, 0.7])
        return self._filled([outline], grow, soft)

    def eyes(self, grow: float = 0.008, soft: float = 0.016) -> Map:
        return self._filled(self._both(EYE), grow, soft)

    def brows(self) -> Map:
        return self._filled([np.r_[top, top[::-1] + BROW_DEPTH] for top in self._both(BROW)], 0.008, 0.02)

    def nostrils(self) -> Map:
        return self._filled([self.points[[19, 4, 33, 5]] + [0, -0.02j, 0, 0]], 0.02, 0.025)

    def nose(self) -> Map:
        return self._filled([self.points[[3, 19, 5, 33]]], 0.02, 0.04)

    def lips(self, grow: float = 0.008, soft: float = 0.016) -> Map:
        left, top, right, bottom = self.points[[13, 6, 27, 9]]
        return self._filled([np.array([left, top - 0.04, top + 0.04, right, bottom + 0.04, bottom - 0.04])], grow, soft)

    def cheeks(self) -> Map:
        """Skin that a beard, a fringe or a pair of glasses seldom covers."""
        under, wing, jaw = (np.array(self._both([n])).ravel() for n in (15, 19, 22))
        spots = [*(0.3 * under + 0.45 * wing + 0.25 * jaw), self.points[[3, 4]].mean(), self.points[3] - 0.06j]
        return self._filled([spot + 0.04 * 1j ** np.arange(4) for spot in spots], 0, 0.02)


def tint(rgb: Map) -> Map:
    """Two planes of colour that shade hardly changes: red against green, and both against blue."""
    red, green, blue = np.log(rgb + 0.08)
    return np.stack([red - green, (red + green) / 2 - blue])


def skin_like(rgb: Map, cheeks: Map) -> Map:
    """How near each pixel's colour is to that of the cheeks, whatever their tone."""
    usual = maps.mean_within(rgb, cheeks)
    apart = tint(rgb) - tint(usual)
    shade = np.log((maps.luma(rgb) + 0.05) / (maps.luma(usual) + 0.05))
    return maps.ramp(np.hypot(apart[0], 0.7 * apart[1]), 0.3, 0.15) * maps.ramp(shade, -1.0, -0.5)
