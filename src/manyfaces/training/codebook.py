"""A code for every training face and its mirror image, for the generator to redraw it from and the prior to imitate.

It extends the warm-up's latent of shape and look with the principal components of ResNet features, which hold hair,
texture and the form of each part. All that the condition explains is taken out of these too.
"""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from manyfaces.nets.layers import resize
from manyfaces.training.contest import Perceiver, detail
from manyfaces.training.faces import Batch, Faces, skin
from manyfaces.training.latents import THUMBNAIL, Components, LatentCoder, face_weight
from manyfaces.training.machine import send

SHAPE, LOOK, FEATURES = 24, 56, 128
LENGTH = SHAPE + LOOK + FEATURES
SEEN, FITTED = 128, 12_000  # the size at which features are read; the most faces that components are fitted on
ODD = 0.08  # the share of faces with the longest codes (hands, microphones, second faces), which is left out

Picks = tuple[NDArray[np.intp], NDArray[np.bool_]]  # faces, and whether each is mirrored


def chunks(count: int, faces: Faces) -> list[slice]:
    """Runs of as many faces as their device reads fastest."""
    length = 200 if faces.device.type == "cuda" else 16
    return [slice(start, start + length) for start in range(0, count, length)]


def tidiness(faces: Faces, picks: NDArray[np.intp]) -> Tensor:
    """Near 1 for the faces with the plainest background beside the neck, and the least cast for their condition."""
    measures = torch.empty(len(picks), 3, device=faces.device)
    for rows in chunks(len(picks), faces):
        part = picks[rows]
        images = resize(faces.take(part, np.zeros(len(part), bool)).images, 64)
        edges = detail(images).abs()[:, :, 40:]
        red, green, blue = skin(images).unbind(1)
        clutter = edges[..., :10].mean((1, 2, 3)) + edges[..., -10:].mean((1, 2, 3))
        measures[rows] = torch.stack([clutter, red - green, blue - green], 1)
    condition = send(faces.vectors[picks], faces.device)
    cast = Components(2, condition.shape[1], 2).to(faces.device).fit(measures[:, 1:], condition).norm(dim=1)
    cluttered, tinted = (x.argsort().argsort() / len(x) for x in (measures[:, 0], cast))
    return (1 - cluttered) * (1 - tinted**2)


class Codebook(nn.Module):
    codes: Tensor  # [face, mirrored, value]; 0 for a face that is left out
    tidy: Tensor  # 0 to 1 for each face

    def __init__(self, faces: Faces) -> None:
        super().__init__()
        self.faces = faces
        self.register_buffer("codes", torch.zeros(len(faces.rows), 2, LENGTH, dtype=torch.float16))
        self.register_buffer("tidy", torch.zeros(len(faces.rows)))
        self._chances: dict[bool, NDArray[np.float64]] = {}

    def _read(self, perceiver: Perceiver, picks: NDArray[np.intp], mirror: NDArray[np.bool_]) -> tuple[Batch, Tensor]:
        """Thumbnails, and features that count most in the middle of the face."""
        kept: list[Tensor] = []
        for rows in chunks(len(picks), self.faces):
            batch = self.faces.take(picks[rows], mirror[rows])
            *_, finer, coarser = perceiver.uncompiled(resize(batch.images, min(SEEN, self.faces.size)))
            maps = torch.cat([1.5 * F.avg_pool2d(finer, 2), coarser], 1)
            features = (maps * face_weight(maps.shape[-1]).to(maps.device)).flatten(1).float()
            parts = features, *batch._replace(images=resize(batch.images, THUMBNAIL))
            # Small results kept between large, passing ones would fragment the heap.
            kept = kept or [part.new_empty(len(picks), *part.shape[1:]) for part in parts]
            for whole, part in zip(kept, parts, strict=True):
                whole[rows] = part
        return Batch(*kept[1:]), kept[0]

    @torch.no_grad()
    def fill(self, perceiver: Perceiver, seed: int) -> None:
        """Alike in every process."""
        torch.manual_seed(seed)
        rng, chances = np.random.default_rng(seed), self.faces.chances
        usable = np.flatnonzero(chances > 0.01 * chances.mean())
        order = rng.choice(usable, len(usable), replace=False, p=chances[usable] / chances[usable].sum())
        first = rng.random(len(order)) < 0.5
        picks, mirror = np.tile(order, 2), np.r_[first, ~first]
        batch, features = self._read(perceiver, picks[:FITTED], mirror[:FITTED])
        width = batch.condition.shape[1]
        coder = LatentCoder(width, SHAPE, LOOK).to(features.device)
        components = Components(features.shape[1], width + SHAPE + LOOK, FEATURES).to(features.device)

        def code(batch: Batch, features: Tensor, fit: bool = False) -> Tensor:
            latent = coder(batch, fit)
            known = torch.cat([batch.condition, latent], 1)
            return torch.cat([latent, (components.fit if fit else components)(features, known)], 1)

        later = (slice(start, start + FITTED) for start in range(FITTED, len(picks), FITTED))
        rest = (code(*self._read(perceiver, picks[part], mirror[part])) for part in later)
        self.codes[picks, mirror.astype(int)] = torch.cat([code(batch, features, fit=True), *rest]).half()
        lengths = self.codes.float().square().sum((1, 2))
        self.codes[lengths > lengths[usable].quantile(1 - ODD)] = 0
        self.tidy[usable] = tidiness(self.faces, usable)

    def pick(self, rng: np.random.Generator, count: int, tidy: bool = False) -> Picks:
        """With `tidy`, tidy faces are the likelier."""
        if tidy not in self._chances:
            chances = self.faces.chances * (self.codes.any(2).any(1) * self.tidy ** int(tidy)).cpu().numpy()
            self._chances[tidy] = chances / chances.sum()
        return rng.choice(len(self.codes), count, p=self._chances[tidy]), rng.random(count) < 0.5

    def codes_of(self, picks: NDArray[np.intp], mirror: NDArray[np.bool_]) -> tuple[Tensor, Tensor]:
        """Codes and their conditions."""
        parts = picks, mirror.astype(int), self.faces.conditions(picks, mirror)
        face, side, condition = (send(part, self.codes.device) for part in parts)
        return self.codes[face, side].float(), condition
