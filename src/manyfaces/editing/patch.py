"""A small working copy of part of a photo. An edit is worked out on it, then laid on the photo's own pixels."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from manyfaces.editing import maps
from manyfaces.editing.warping import Warp, warped_map
from manyfaces.models import runtime
from manyfaces.photo.frame import Points, Square
from manyfaces.photo.pixels import Planes

Box = tuple[int, int, int, int]
BAND = 128  # rows of the photo that are changed at a time, which bounds the memory and shares the work


def box_around(points: Points, size: tuple[int, int]) -> Box:
    """The part of an image of `size` that holds the points."""
    left, top = (max(0, math.floor(axis.min())) for axis in (points.real, points.imag))
    return left, top, min(size[0], math.ceil(points.real.max())), min(size[1], math.ceil(points.imag.max()))


def bands(box: Box) -> list[Box]:
    left, top, right, bottom = box
    return [(left, y, right, min(y + BAND, bottom)) for y in range(top, bottom, BAND)]


class Patch:
    """The part of `canvas` around `outline`, which is in shares of a face's `square`, with that square at most
    `finest` pixels wide. It is not turned, so that its pixels line up with the photo's."""

    def __init__(self, canvas: Image.Image, square: Square, outline: Points, finest: int) -> None:
        self.canvas, self.box = canvas, box_around(square.pixels(outline), canvas.size)
        left, top, right, bottom = self.box
        scale = min(1, finest / abs(square.side))
        self.size = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
        self.square = Square((square.corner - complex(left, top)) * scale, square.side * scale)
        self.unit = abs(self.square.side)  # pixels to the face's width
        small = canvas.resize(self.size, Image.Resampling.HAMMING, self.box)
        self.rgb: Planes = np.array([np.asarray(band) for band in small.split()], np.float32) / 255
        self.light = maps.luma(self.rgb)
        self.shares = self.square.shares(maps.grid(*self.size))

    def blur(self, x: Planes, share: float) -> Planes:
        return maps.blur(x, share * self.unit)

    def place(self, plane: Planes, warp: Warp = lambda shares: shares, span: float = 1) -> Planes:
        """A square map laid on the patch. `warp` leads from shares of the face to shares of the map, which is `span`
        faces wide."""
        return warped_map(plane, self.size, lambda at: warp(self.square.shares(at)), self.unit * span)

    def apply(self, edited: Planes, detail: Planes) -> None:
        """Changes the canvas as `edited` differs from the patch. Detail too fine for the patch is scaled by `detail`."""
        more = (detail - 1).astype(np.float32)
        offsets = ((edited - self.rgb - more * self.light) * 255).astype(np.float32)
        small = [Image.fromarray(plane) for plane in (more, *offsets)]
        _, top, _, bottom = self.box
        rows = self.size[1] / (bottom - top)

        def changed(band: Box) -> Image.Image:
            part = self.canvas.crop(band)
            source = 0, (band[1] - top) * rows, self.size[0], min(self.size[1], (band[3] - top) * rows)
            gain, *added = (np.asarray(plane.resize(part.size, Image.Resampling.BILINEAR, source)) for plane in small)
            shared = gain * np.asarray(part.convert("L")) + 0.5
            levels = (shared + offset + np.asarray(own) for offset, own in zip(added, part.split(), strict=True))
            return Image.merge("RGB", [Image.fromarray(x.clip(0, 255, out=x).astype(np.uint8)) for x in levels])

        with ThreadPoolExecutor(runtime.cores()) as pool:
            for band, part in zip(bands(self.box), pool.map(changed, bands(self.box)), strict=True):
                self.canvas.paste(part, band)
