"""The enlarger's recipe: patches of sharp faces, from copies as soft as the crops that a generator learns from."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from manyfaces.data.store import Store
from manyfaces.models.folder import Model
from manyfaces.nets.critics import QualityCritic
from manyfaces.nets.enlarger import Enlarger
from manyfaces.nets.layers import resize
from manyfaces.training import contest, spoil
from manyfaces.training.faces import training_labels
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe, follow, one_cycle
from manyfaces.training.settings import Position, Settings

PATCH = 128
CRITIC = (96, 96, 64, 32, 16)  # widths, from 4 px up


def soften(rng: np.random.Generator, patch: Image.Image) -> Image.Image:
    """Half the size, by way of a size that is up to 1.7 times smaller still, and mostly of a JPEG."""
    half = patch.width // 2
    between = round(half / rng.uniform(1, 1.7))
    small = patch.resize((between, between), spoil.pick(rng, [Image.Resampling.BICUBIC, spoil.BILINEAR]))
    if rng.random() < 0.7:
        small = spoil.as_jpeg(small, int(rng.integers(70, 96)))
    return small.resize((half, half), Image.Resampling.BICUBIC)


class EnlargerRecipe(Recipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        debug, self.store = settings.recipe == "debug", Store(settings.store)
        self.batch, self.images = settings.batch or 8, 400 if debug else 100_000
        self.data_id, self.data_sources = self.store.id, self.store.sources
        training_labels(self.store)  # refuses a store without faces
        self.rows, self.patch = self.store.rows("faces", "train"), min(PATCH, self.store.size)
        fresh = Enlarger(self.store.size, 8, 16, 1) if debug else Enlarger(self.store.size)
        self.net = self.restore(Enlarger) if start else fresh
        self.learner = self.learn("generator", self.net, (0.8, 0.99), clip=1.0)
        self.product = self.average_of(self.net)
        self.perceiver = contest.Perceiver(self)
        self.quality = contest.Quality(self, QualityCritic(CRITIC, self.patch, 0), 0.002)

    def pairs(self, rng: np.random.Generator, count: int) -> tuple[Tensor, Tensor]:
        """Soft patches and their sharp originals, mostly from the middle of the face."""
        patches = []
        for row in rng.choice(self.rows, count):
            top, left = (rng.beta(1.5, 1.5, 2) * (self.store.size - self.patch)).astype(int)
            pixels = self.store.faces[row, top : top + self.patch, left : left + self.patch]
            gamma = np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.07, 3))
            patches.append(Image.fromarray(((pixels[:, :: rng.choice([1, -1])] / 255) ** gamma * 255).astype(np.uint8)))
        soft, sharp = spoil.to_tensor([soften(rng, patch) for patch in patches]), spoil.to_tensor(patches)
        return soft.to(self.machine.device), sharp.to(self.machine.device)

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        soft, sharp = self.pairs(rng, self.batch)
        with self.machine.autocast():
            image = self.net(soft)
        got, want = self.perceiver.features(image), self.perceiver.features(sharp)
        losses = {
            "generator/pixels": 4 * (image - sharp).abs().mean(),
            "generator/features": contest.distance(got, want, [1.0] * 4),
        }
        loss = torch.stack(list(losses.values())).sum()
        if at.done > 0.2:
            # The discriminator sees only the detail, where the difference lies.
            real, fake = contest.detail(sharp), contest.detail(image)
            none, penalise = sharp.new_zeros(self.batch, 0), contest.r1_due(at.step)
            losses["discriminator/quality"] = self.quality.learn(real, fake, none, penalise, 0.002)
            losses["generator/quality"] = self.quality.loss(fake, none)
            loss = loss + 0.02 * min(1, (at.done - 0.2) * 10) * losses["generator/quality"]
        self.learner.descend(loss, 1e-3 * one_cycle(at))
        follow(self.product, self.net, at.step, 0.005)
        return losses

    @torch.no_grad()
    def samples(self) -> Tensor:
        soft, sharp = self.pairs(np.random.default_rng(0), 10)
        return torch.stack([resize(soft, self.patch), self.product(soft), sharp])
