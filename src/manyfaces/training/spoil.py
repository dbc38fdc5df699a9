"""Random changes that make tidy training pictures look like ordinary photos."""

import cmath
import io
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch import Tensor

from manyfaces.data.labelled import Labelled
from manyfaces.photo.frame import Square

T = TypeVar("T")
BILINEAR = Image.Resampling.BILINEAR


def pick(rng: np.random.Generator, items: Sequence[T]) -> T:
    return items[int(rng.integers(len(items)))]


def to_tensor(images: Sequence[Image.Image]) -> Tensor:
    """[n, channels, height, width] in [-1, 1]."""
    return signed(torch.from_numpy(np.stack([np.atleast_3d(np.asarray(image)) for image in images])))


def signed(pixels: Tensor) -> Tensor:
    """Bytes with the channels last, as floats in [-1, 1] with the channels before the rows."""
    return pixels.movedim(-1, -3).float() / 127.5 - 1


def jiggle(rng: np.random.Generator, square: Square, shift: float, zoom: float, turn: float) -> Square:
    """The square, moved about its centre. Each amount is a standard deviation: in sides, log scale and radians."""
    side = square.side * cmath.exp(complex(rng.normal(0, zoom), rng.normal(0, turn)))
    centre = square.corner + square.side * (0.5 + 0.5j + complex(*rng.normal(0, shift, 2)))
    return Square(centre - side * (0.5 + 0.5j), side)


def backdrop(rng: np.random.Generator, scenes: Sequence[Labelled], size: int, plain: float = 0.15) -> Image.Image:
    """A part of a scene, or with chance `plain` a wall."""
    if rng.random() < plain:
        colour = rng.choice([0, 255, rng.uniform(0, 255), rng.uniform(140, 255)]) + rng.normal(0, 40, 3) * rng.integers(
            2
        )
        corners = colour + rng.normal(0, 14, (2, 2, 1)) * rng.integers(2)
        return Image.fromarray(corners.clip(0, 255).astype(np.uint8)).resize((size, size), BILINEAR)
    scene = pick(rng, scenes).image()
    side = min(scene.size) * rng.uniform(0.2, 1)
    left, top = (rng.uniform(0, n - side) for n in scene.size)
    return scene.resize((size, size), BILINEAR, (left, top, left + side, top + side)).convert("RGB")


def as_jpeg(image: Image.Image, quality: int) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file).convert("RGB")


def degrade(rng: np.random.Generator, image: Image.Image, blur: float) -> Image.Image:
    """Sometimes out of focus, by up to `blur` pixels, and sometimes a poor JPEG."""
    if rng.random() < 0.3:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.2, 1) * blur))
    if rng.random() < 0.3:
        image = as_jpeg(image, int(rng.integers(30, 90)))
    return image


def relight(images: Tensor, strength: float = 1.0) -> Tensor:
    """Another exposure, contrast, cast and saturation for each image; one in eight turns grey."""
    n, device = len(images), images.device
    gamma, gain, colour = (torch.randn(3, n, 1, 1, 1, device=device) * 0.25 * strength).exp()
    cast = (torch.randn(n, 3, 1, 1, device=device) * 0.07 * strength).exp()
    lift = torch.rand(n, 1, 1, 1, device=device) ** 4 * 0.25 * strength
    x = ((images + 1) / 2).clamp_(min=1e-3).log_().mul_(gamma).exp_().mul_(gain * cast * (1 - lift)).add_(lift)
    return (
        x.mean(1, True)
        .lerp(x, colour * (torch.rand(n, 1, 1, 1, device=device) > 0.125 * strength))
        .clamp_(0, 1)
        .mul_(2)
        .sub_(1)
    )


def grain(images: Tensor, most: float = 0.08) -> Tensor:
    return images + torch.randn_like(images[0]) * torch.rand_like(images[:, :1, :1, :1]) ** 3 * most


def disguise(images: Tensor) -> Tensor:
    """Shifted, tinted and sometimes partly hidden, so that a discriminator cannot learn the photos by heart. The
    gradient passes through (Zhao et al., 2020)."""
    n, _, size, _ = images.shape
    light, colour, contrast, down, across, top, left, hole = torch.rand(8, n, 1, 1, device=images.device) * 2 - 1
    axis = torch.arange(size, device=images.device)
    rows, columns = axis[:, None] + (down * size / 16).round().long(), axis + (across * size / 16).round().long()
    hidden = (((2 * rows / size - 1 - top).abs() < 0.35) & ((2 * columns / size - 1 - left).abs() < 0.35)) & (hole > 0)
    hidden = hidden | (rows < 0) | (rows >= size) | (columns < 0) | (columns >= size)
    each = torch.arange(n, device=images.device)[:, None, None]
    x = images.permute(0, 2, 3, 1)[each, rows.clamp(0, size - 1), columns.clamp(0, size - 1)]
    grey = x.mean(3, True)
    x = (grey + (x - grey) * (1 + 0.25 * colour[..., None])) * (1 + 0.15 * contrast[..., None]) + 0.12 * light[
        ..., None
    ]
    return (x * ~hidden[..., None]).contiguous().permute(0, 3, 1, 2)
