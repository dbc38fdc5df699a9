"""Measures of a face's picture, by which recipes choose photos and keep their flaws out of what a model draws."""

import numpy as np
from PIL import Image, ImageFilter, ImageStat

from manyfaces.photo.frame import Points, Square
from manyfaces.photo.landmarks import BRIDGE
from manyfaces.photo.reading import Photo


def quality(photo: Photo, square: Square) -> dict[str, float]:
    """Sharpness, 0 for an ordinary crop and about 1 for a crisp one; and how natural the skin's colour is, 0 or 1."""
    middle = photo.cut(Square(square.corner + square.side * (0.25 + 0.27j), square.side / 2), 100).convert("RGB")
    grey = middle.convert("L")
    fine, mid, coarse = (np.asarray(grey.filter(ImageFilter.GaussianBlur(r)), np.float32) for r in (0.6, 1.2, 4))
    sharpness = (np.log(((fine - mid).std() + 0.01) / ((mid - coarse).std() + 0.01)) + 1.35) / 0.35
    red, green, blue = ImageStat.Stat(middle).mean
    natural = 15 < red - blue < 130 and blue - 6 < green < red - 5 and 100 < np.percentile(fine, 97) < 248
    return {"sharpness": float(sharpness), "natural": float(natural)}


def padded(size: tuple[int, int], square: Square) -> float:
    """How far the square runs past a photo of this size: 0 for a sliver or less, and 1 for a fifth of its area."""
    axis = (np.arange(64) + 0.5) / 64
    at = square.pixels(axis + 1j * axis[:, None])
    outside = (at.real < 0) | (at.real > size[0]) | (at.imag < 0) | (at.imag > size[1])
    return float(np.clip((outside.mean() - 0.04) / 0.16, 0, 1))


def spot(face: Image.Image, points: Points) -> float:
    """How plainly a dark or red spot, such as a bindi, sits between or above the brows: 0 to 1."""
    x, y = points[BRIDGE].real * face.width, points[BRIDGE].imag * face.width
    reach = face.width / 128
    box = [round(v) for v in (x - 9 * reach, y - 35 * reach, x + 9 * reach, y + 3 * reach)]
    green = np.log(np.asarray(face.crop(tuple(box)).resize((18, 38)).filter(ImageFilter.BoxBlur(1)))[..., 1] + 8.0)
    darker = []
    for r in (4, 7):  # than all that lies this far to each side, above and below
        ring = [np.roll(green, step, (0, 1)) for step in ((r, 0), (-r, 0), (0, r), (0, -r))]
        darker.append((np.min(ring, 0) - green)[5:31, 7:11].max())
    return float(np.clip((max(darker) - 0.08) / 0.2, 0, 1))
