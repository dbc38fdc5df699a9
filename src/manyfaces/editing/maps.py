"""Arithmetic on maps: arrays with a value for each pixel, their last two axes being rows and columns."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from manyfaces.photo.frame import Points

Map = NDArray[np.floating[Any]]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # as Pillow makes a grey image


def luma(rgb: Map) -> Map:
    return np.tensordot(LUMA, rgb, 1)


def ramp(x: Map, zero: float, one: float) -> Map:
    """A smooth step, from 0 where x is `zero` to 1 where it is `one`."""
    t = ((x - float(zero)) / float(one - zero)).clip(0, 1)
    return t * t * (3 - 2 * t)


def grid(width: int, height: int) -> Points:
    """The middle of each pixel."""
    return (np.arange(0.5, width) + 1j * np.arange(0.5, height)[:, None]).astype(np.complex64)


def stretched(plane: Map, size: tuple[int, int], resample: Image.Resampling = Image.Resampling.BICUBIC) -> Map:
    return np.asarray(Image.fromarray(plane.astype(np.float32, copy=False)).resize(size, resample))


@lru_cache(maxsize=32)
def _halves(length: int, sigma: float) -> tuple[Map, Map]:
    """Two matrices whose product is a Gaussian blur. The wider it is, the fewer samples lie between them."""
    samples = np.linspace(0, length - 1, min(length, int(length / sigma) + 2), dtype=np.float32)
    distance = ((samples[:, None] - np.arange(length, dtype=np.float32)) / sigma) ** 2
    weights = np.exp(-distance.clip(max=12)) * (distance < 12)
    return weights / weights.sum(1, keepdims=True), (weights / weights.sum(0)).T


def blur(x: Map, sigma: float) -> Map:
    (down, up), (narrow, widen) = (_halves(length, max(float(sigma), 0.3)) for length in x.shape[-2:])
    return up @ (down @ x @ narrow.T) @ widen.T


def blur_within(x: Map, mask: Map, sigma: float) -> Map:
    """The local mean of x over a mask."""
    return blur(x * mask, sigma) / (blur(mask, sigma) + 1e-4)


def mean_within(x: Map, mask: Map) -> Map:
    """The mean of each plane over a mask, shaped to broadcast against x."""
    return (x * mask).sum((-2, -1), keepdims=True) / (mask.sum() + 1e-6)
