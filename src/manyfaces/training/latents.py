"""Gives each real face a latent, for the warm-up to regress on.

The latent is the principal components of the face's shape and of its look, after all that its condition explains has
been taken out. So the latent cannot carry sex, age or race, and the condition must: that is what holds an identity
steady across a grid.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.layers import resize
from manyfaces.photo.landmarks import POINT_COUNT
from manyfaces.training.faces import Batch

THUMBNAIL, EIGENFACE = 32, 64


def face_weight(size: int) -> Tensor:
    """1 over the face, falling to a quarter in the corners."""
    axis = (torch.arange(size) + 0.5) / size - 0.5
    return ((1.15 - torch.hypot(axis / 0.4, axis[:, None] / 0.48)) * 4).clamp(0, 1) * 0.75 + 0.25


class Components(nn.Module):
    """Whitened principal components of what some known values leave unexplained."""

    explain: Tensor
    axes: Tensor

    def __init__(self, n_values: int, n_known: int, count: int) -> None:
        super().__init__()
        self.register_buffer("explain", torch.zeros(n_known + 1, n_values))
        self.register_buffer("axes", torch.zeros(n_values, count))

    def fit(self, values: Tensor, known: Tensor) -> Tensor:
        design = F.pad(known, (0, 1), value=1.0)
        ridge = torch.eye(design.shape[1], device=design.device) * 0.1
        self.explain.copy_(torch.linalg.solve(design.T @ design + ridge, design.T @ values))
        rest, count = values - design @ self.explain, self.axes.shape[1]
        axes = torch.svd_lowrank(rest, min(count + 16, *rest.shape), niter=4)[2][:, :count]
        spread = (rest @ axes).std(0)
        self.axes[:, : axes.shape[1]] = axes / spread.clamp(min=float(spread[0]) * 1e-3 + 1e-8)
        return self(values, known)

    def forward(self, values: Tensor, known: Tensor) -> Tensor:
        return (values - F.pad(known, (0, 1), value=1.0) @ self.explain) @ self.axes


class LatentCoder(nn.Module):
    """Linear, so it is fitted on a sample and applied batch by batch, however large the store."""

    weight: Tensor

    def __init__(self, condition: int, shape: int, look: int) -> None:
        super().__init__()
        self.register_buffer("weight", face_weight(THUMBNAIL), persistent=False)
        self.shape = Components(2 * POINT_COUNT, condition, shape)
        self.look = Components(3 * THUMBNAIL**2, condition + shape, look)

    def forward(self, batch: Batch, fit: bool = False) -> Tensor:
        pixels = (resize(batch.images, THUMBNAIL) * self.weight).flatten(1)
        shape = (self.shape.fit if fit else self.shape)(batch.points, batch.condition)
        look = (self.look.fit if fit else self.look)(pixels, torch.cat([batch.condition, shape], 1))
        return torch.cat([shape, look], 1)


class Eigenfaces(nn.Module):
    """How a face's features depart from those that its condition explains, whatever its colour and contrast.

    These are whitened principal components (Turk and Pentland, 1991), so their cosine is a simple measure of likeness.
    """

    inside: Tensor

    def __init__(self, condition: int, count: int = 128) -> None:
        super().__init__()
        axis = (torch.arange(EIGENFACE) + 0.5) / EIGENFACE - 0.5
        inside = ((1 - torch.hypot(axis / 0.36, axis[:, None] / 0.42)) * 5).clamp(0, 1)
        self.register_buffer("inside", inside.flatten(), persistent=False)
        self.components = Components(EIGENFACE**2, condition, count)

    def pixels(self, images: Tensor) -> Tensor:
        grey, share = resize(images, EIGENFACE).mean(1).flatten(1), self.inside / self.inside.sum()
        grey = grey - (grey @ share)[:, None]
        return grey * (grey.square() @ share + 1e-3).rsqrt()[:, None] * self.inside

    def forward(self, images: Tensor, condition: Tensor) -> Tensor:
        return self.components(self.pixels(images), condition)
