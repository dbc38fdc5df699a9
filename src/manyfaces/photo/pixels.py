"""Between Pillow images and the networks' arrays, which are [channels, height, width] in [-1, 1]."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Planes = NDArray[np.float32]


def to_planes(image: Image.Image) -> Planes:
    planes = np.array([np.asarray(band) for band in image.split()], np.float32)
    planes /= 127.5
    planes -= 1
    return planes


def to_image(planes: Planes) -> Image.Image:
    levels = planes * 127.5
    levels += 128
    bands = levels.clip(0, 255, out=levels).astype(np.uint8)
    return Image.merge("RGBA" if len(bands) == 4 else "RGB", [Image.fromarray(band) for band in bands])


def resized(planes: Planes, size: int, resample: Image.Resampling = Image.Resampling.BILINEAR) -> Planes:
    if planes.shape[-1] == size:
        return planes
    return np.array([np.asarray(Image.fromarray(plane).resize((size, size), resample)) for plane in planes])
