"""A small working copy of part of a photo. An edit is worked out on it, then laid on the photo's own pixels."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from PIL import Image

from manyfaces.editing import maps
from manyfaces.editing.maps import Map
from manyfaces.editing.warping import Warp, warped_map
from manyfaces.models import runtime
from manyfaces.photo.frame import Points, Square

Box = tuple[int, int, int, int]
BAND = 128  # rows of the photo that are changed at a time, to stay in the cache and to share the work


def box_around(points: Points, size: tuple[int, int]) -> Box:
    """The part of an image of `size` that holds the points."""
    left, top = (max(0, math.floor(axis.min())) for axis in (points.real, points.imag))
    return left, top, min(size[0], math.ceil(points.real.max())), min(size[1], math.ceil(points.imag.max()))


def shrunk(image: Image.Image, box: Box, scale: float) -> tuple[Image.Image, Square]:
    """A part of an image, never enlarged, and where its first pixel lies in that image."""
    left, top, right, bottom = box
    width, height = (max(1, round(length * min(1, scale))) for length in (right - left, bottom - top))
    return image.resize((width, height), Image.Resampling.HAMMING, box), Square(complex(left, top), max(1, 1 / scale))


def repaint(canvas: Image.Image, box: Box, paint: Callable[[Box], Image.Image]) -> None:
    """Replaces a box of the canvas, band by band. `paint` sees the canvas as it was."""
    left, top, right, bottom = box
    bands = [(left, y, right, min(y + BAND, bottom)) for y in range(top, bottom, BAND)]
    with ThreadPoolExecutor(runtime.cores()) as pool:
        parts = list(pool.map(paint, bands))
    for band, part in zip(bands, parts, strict=True):
        canvas.paste(part, band)


@dataclass(frozen=True)
class Change:
    """Small planes that stretch over a box of a photo: a share of each pixel's brightness to add to it, then levels
    to add to its red, green and blue. Where all are zero, the pixel stays exactly as it is."""

    box: Box
    planes: list[Image.Image]

    def apply(self, canvas: Image.Image) -> None:
        (width, height), (_, top, _, bottom) = self.planes[0].size, self.box

        def paint(band: Box) -> Image.Image:
            part = canvas.crop(band)
            source = 0, (band[1] - top) * height / (bottom - top), width, (band[3] - top) * height / (bottom - top)
            gain, *added = (np.asarray(x.resize(part.size, Image.Resampling.BILINEAR, source)) for x in self.planes)
            shared = gain * np.asarray(part.convert("L")) + 0.5
            levels = (shared + offset + np.asarray(own) for offset, own in zip(added, part.split(), strict=True))
            return Image.merge("RGB", [Image.fromarray(x.clip(0, 255, out=x).astype(np.uint8)) for x in levels])

        repaint(canvas, self.box, paint)


class Patch:
    """The part of `canvas` around `outline`, which is in shares of a face's `square`, with that square at most
    `finest` pixels wide. It is not turned, so that its pixels line up with the photo's."""

    def __init__(self, canvas: Image.Image, square: Square, outline: Points, finest: int) -> None:
        self.box = box_around(square.pixels(outline), canvas.size)
        small, pixel = shrunk(canvas, self.box, finest / abs(square.side))
        self.size, self.square = (
            small.size,
            Square((square.corner - pixel.corner) / pixel.side, square.side / pixel.side),
        )
        self.unit = abs(self.square.side)  # pixels to the face's width
        self.rgb: Map = np.array([np.asarray(band) for band in small.split()], np.float32) / 255
        self.light = maps.luma(self.rgb)
        self.shares = self.square.shares(maps.grid(*self.size))

    def blur(self, x: Map, share: float) -> Map:
        return maps.blur(x, share * self.unit)

    def softness(self, edges: Map) -> float:
        """How far the photo is blurred, as a share of the face, by how little more blur flattens a mask of `edges`."""
        sharp, soft = (
            maps.mean_within(np.square(np.gradient(x)).sum(0), edges).item() + 1e-12
            for x in (self.light, self.blur(self.light, 0.012))
        )
        spread = 0.012 / math.sqrt(max((sharp / soft) ** 2 - 1, 0.5))
        return math.sqrt(max(0, spread**2 - (0.7 / self.unit) ** 2))  # even a sharp edge takes most of a pixel

    def place(self, plane: Map, warp: Warp = lambda shares: shares, span: float = 1) -> Map:
        """A square map laid on the patch. `warp` leads from shares of the face to shares of the map, which is `span`
        faces wide."""
        return warped_map(plane, self.size, lambda at: warp(self.square.shares(at)), self.unit * span)

    def change(self, edited: Map, detail: Map) -> Change:
        """How `edited` differs from the patch. `detail` scales what is too fine for the patch."""
        offsets = (edited - self.rgb - (detail - 1) * self.light) * 255
        return Change(self.box, [Image.fromarray(plane.astype(np.float32)) for plane in (detail - 1, *offsets)])
