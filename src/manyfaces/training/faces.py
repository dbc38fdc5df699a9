"""Draws batches of faces from a store, with their conditions, for the portrait, editor and judge recipes."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from manyfaces.attributes import Category, Layout, Number, Scale
from manyfaces.data.store import Store
from manyfaces.errors import DataError
from manyfaces.nets.layers import resize
from manyfaces.photo.landmarks import MIRRORED
from manyfaces.training import conditions, spoil
from manyfaces.training.machine import send


class Batch(NamedTuple):
    images: Tensor
    condition: Tensor
    known: Tensor  # 1 for each value of the condition that is a label
    points: Tensor


def training_labels(store: Store) -> conditions.Labels:
    rows = store.rows("faces", "train")
    if len(rows) < 2:
        raise DataError(f"{store.folder} holds {len(rows)} training faces; this needs at least 2")
    return {name: column[rows] for name, column in store.face_labels.items()}


def skin(images: Tensor) -> Tensor:
    """The logarithms of the mean red, green and blue in the middle of each face."""
    size = images.shape[-1]
    middle = images[:, :, size * 6 // 16 : size * 11 // 16, size * 5 // 16 : size * 11 // 16]
    return (middle.mean((2, 3)).clamp(min=-1) + 1.1).log()


class Faces:
    """The faces of one split. Only their labels are held in memory."""

    def __init__(self, store: Store, layout: Layout, size: int, device: torch.device, split: str = "train") -> None:
        self.store, self.layout, self.size, self.device = store, layout, size, device
        self.rows = store.rows("faces", split)
        self.labels = {name: column[self.rows] for name, column in store.face_labels.items()}
        self.vectors, self.known = conditions.encode(layout, self.labels)
        self.weigh(np.ones(len(self.rows)))
        self._numbers = self.values_of([n for n, c in layout.conditions.items() if isinstance(c, Number) and c.limits])

    def values_of(self, names: Container[str]) -> Tensor:
        """True for each value of a condition vector that belongs to one of these conditions."""
        parts = self.layout.slices.items()
        return send([name in names for name, part in parts for _ in range(part.start, part.stop)], self.device)

    def weigh(self, weights: NDArray[np.float64]) -> None:
        """Sets each face's chance: its weight, over the square root of its cell's total, to lift thin cells."""
        ages = conditions.age_groups(self.labels["age"]) + np.where(self.labels["age"] < 18, "child", "")
        cell = np.unique(self.labels["sex"] + ages + self.labels["race"], return_inverse=True)[1]
        self.chances = weights / np.sqrt(np.bincount(cell, weights)[cell] + 1e-9)
        self._cumulative = np.cumsum(self.chances)

    def conditions(self, picks: NDArray[np.intp], mirror: NDArray[np.bool_]) -> NDArray[np.float32]:
        vectors = self.vectors[picks]
        if "yaw" in self.layout.slices:
            vectors[mirror, self.layout.slices["yaw"]] *= -1
        return vectors

    def take(self, picks: NDArray[np.intp], mirror: NDArray[np.bool_]) -> Batch:
        images = resize(spoil.signed(send(self.store.faces[self.rows[picks]], self.device)), self.size)
        images = torch.where(send(mirror, self.device)[:, None, None, None], images.flip(3), images)
        points = self.store.points[self.rows[picks]] - (0.5 + 0.5j)
        points[mirror] = -points[mirror][:, MIRRORED].conj()
        rest = (self.conditions(picks, mirror), self.known[picks], points.view(np.float32))
        return Batch(images, *(send(x, self.device).float() for x in rest))

    def pick(self, rng: np.random.Generator, count: int) -> NDArray[np.intp]:
        return np.searchsorted(self._cumulative, rng.random(count) * self._cumulative[-1], "right")

    def draw(self, rng: np.random.Generator, count: int) -> Batch:
        return self.take(self.pick(rng, count), rng.random(count) < 0.5)

    def naming_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """The cross-entropy of each face's sex, age and race, summed, where they are known."""
        loss = logits.new_zeros(len(logits))
        for name, part in self.layout.slices.items():
            if isinstance(self.layout.conditions[name], Category | Scale):
                share = batch.condition[:, part].clamp(0, 1)
                loss = loss + F.cross_entropy(logits[:, part], share, reduction="none") * batch.known[:, part.start]
        return loss

    def reading_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """`naming_loss`, and the squared error of pose, smile and the other numbers that users can set."""
        error = (logits - batch.condition).square() * batch.known * self._numbers
        return self.naming_loss(logits, batch) + 3 * error.sum(1)
