"""Square frames that put a face in a fixed place. Points are complex numbers, x + iy, in pixels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Points = NDArray[np.complexfloating[Any, Any]]


@dataclass(frozen=True)
class Frame:
    """Where the point between the eyes and the point between the mouth corners lie, as shares of the side."""

    eyes: complex
    mouth: complex

    def over(self, eyes: complex, mouth: complex) -> "Square":
        """The square of a photo that this frame covers, given the face's two points in that photo."""
        side = (mouth - eyes) / (self.mouth - self.eyes)
        return Square(eyes - side * self.eyes, side)


HEAD = Frame(0.5 + 0.481j, 0.5 + 0.702j)  # the whole head: what the matte and the view networks see
FACE = Frame(0.5 + 0.305j, 0.5 + 0.69j)  # hairline to chin: what the portrait generator draws


@dataclass(frozen=True)
class Square:
    """A square on a photo: its top-left corner, and its top edge as a vector."""

    corner: complex
    side: complex

    def corners(self) -> list[complex]:
        return [self.corner + self.side * c for c in (0, 1, 1 + 1j, 1j)]

    def shares(self, points: Points) -> Points:
        """Points of the photo, as shares of the side from the corner."""
        return (points - self.corner) / self.side

    def pixels(self, shares: Points) -> Points:
        return self.corner + self.side * shares

    def cut(self, photo: Image.Image, size: int, resample: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
        """The square, upright and `size` pixels wide, as RGBA. It is transparent where it runs past the photo."""
        corners, step = self.corners(), self.side / size
        margin = 2 * max(abs(step), 1)
        left, top = (max(0, math.floor(min(v) - margin)) for v in _axes(corners))
        right, bottom = (min(n, math.ceil(max(v) + margin)) for v, n in zip(_axes(corners), photo.size, strict=True))
        if left >= right or top >= bottom:
            return Image.new("RGBA", (size, size))
        # An affine transform does not filter, so a resize does the shrinking first.
        width, height = (math.ceil(n / max(abs(step), 1)) for n in (right - left, bottom - top))
        part = photo.resize((width, height), Image.Resampling.LANCZOS, (left, top, right, bottom), reducing_gap=2)
        x, y = width / (right - left), height / (bottom - top)
        start = self.corner - complex(left, top)
        matrix = (step.real * x, -step.imag * x, start.real * x, step.imag * y, step.real * y, start.imag * y)
        return part.convert("RGBA").transform((size, size), Image.Transform.AFFINE, matrix, resample)


def _axes(points: list[complex]) -> tuple[list[float], list[float]]:
    return [p.real for p in points], [p.imag for p in points]


def on_white(image: Image.Image) -> Image.Image:
    """An RGBA image laid over white, as RGB."""
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image)
    return flat
