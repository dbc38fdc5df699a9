"""24-GAN as published: StyleGAN2, one-hot conditions, and a VGG-style classifier as the auxiliary discriminator.
docs/training.md lists what was chosen where the paper is unclear."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.errors import SettingError
from manyfaces.models.folder import Model
from manyfaces.nets.classifiers import VGG
from manyfaces.nets.critics import QualityCritic
from manyfaces.training import conditions, contest
from manyfaces.training.faces import Batch
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import follow
from manyfaces.training.recipes.portraits import PortraitRecipe
from manyfaces.training.settings import Position, Settings

CHANNELS = (512, 512, 512, 512, 512, 256, 128, 64)  # StyleGAN2's configuration F, from 4 px up
VGG_WIDTH, VGG_SIZE = 64, 224
RATE, ITERATIONS = 0.0002, 70_000
PATH_EVERY, MIXING = 4, 0.9


class PaperPortraits(PortraitRecipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        layout_for = conditions.one_hot_layout
        super().__init__(
            settings, machine, start, layout_for=layout_for, size=512, channels=CHANNELS, latent=512, mapping=8
        )
        self.batch = settings.batch or 8
        self.images = ITERATIONS * self.batch * machine.processes
        grouped = [self.layout.slices[name].start for name in self.layout.axes]
        if not (labelled := self.faces.known[:, grouped].all(1)).any():
            raise SettingError(f"the paper recipe needs faces with all of: {', '.join(self.layout.axes)}")
        self.faces.weigh(labelled.astype(float))
        self.learner = self.learn("generator", self.net, (0.0, 0.99))
        self.product = self.average_of(self.net)
        self.usual_path = self.remember("path", torch.zeros((), device=machine.device))
        critic = QualityCritic(CHANNELS, self.size, self.layout.width, halve=False)
        self.quality = contest.Quality(self, critic, gamma=10.0)
        self.widths = [len(range(self.layout.width)[self.layout.slices[name]]) for name in self.layout.axes]
        self.classifier = VGG(math.prod(self.widths), VGG_WIDTH) if settings.auxiliary else None
        if self.classifier:
            self.learn("auxiliary", self.classifier, (0.9, 0.99))

    def cell_loss(self, images: Tensor, batch: Batch) -> Tensor:
        """The cross-entropy of the 24 cells."""
        assert self.classifier
        cell = torch.zeros(len(images), dtype=torch.long, device=images.device)
        for name, width in zip(self.layout.axes, self.widths, strict=True):
            cell = cell * width + batch.condition[:, self.layout.slices[name]].argmax(1)
        with self.machine.autocast():
            return F.cross_entropy(
                self.classifier(F.interpolate(images, min(self.size, VGG_SIZE), mode="area")).float(), cell
            )

    def path_length(self, condition: Tensor) -> Tensor:
        """StyleGAN2's equation 4: a step in w should change the image by the same amount in every direction."""
        latent, noise = self.random(len(condition))
        ws = self.net.map(latent).expand(len(self.net.convs), -1, -1).clone().requires_grad_()
        image = self.net.synthesise(ws.unbind(), condition, noise)
        (slope,) = torch.autograd.grad((image * torch.randn_like(image)).sum() / self.size, ws, create_graph=True)
        lengths = (slope.square().sum(2).mean(0) + 1e-12).sqrt()
        self.usual_path.lerp_(self.machine.mean(lengths.detach().mean()), 0.01)
        return (lengths - self.usual_path).square().mean()

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        batch, layers = self.faces.draw(rng, self.batch), len(self.net.convs)
        (first, noise), (second, _) = self.random(self.batch), self.random(self.batch)
        cut = int(rng.integers(1, layers)) if rng.random() < MIXING else layers
        with self.machine.autocast():
            ws = [self.net.map(first)] * cut + [self.net.map(second)] * (layers - cut)
            fake = self.net.synthesise(ws, batch.condition, noise)
        penalise = contest.r1_due(at.step)
        losses = {"discriminator/quality": self.quality.learn(batch.images, fake, batch.condition, penalise, RATE)}
        losses["generator/quality"] = self.quality.loss(fake, batch.condition)
        if self.classifier:
            losses["discriminator/auxiliary"] = self.cell_loss(batch.images, batch)
            self.learners["auxiliary"].descend(losses["discriminator/auxiliary"], RATE)
            losses["generator/auxiliary"] = self.cell_loss(fake, batch)
        loss = losses["generator/quality"] + losses.get("generator/auxiliary", 0)
        if at.step % PATH_EVERY == 0:
            loss = loss + 2 * PATH_EVERY * self.path_length(batch.condition[: (self.batch + 1) // 2])
        self.learner.descend(loss, RATE)
        follow(self.average, self.net, at.step, 1 - 0.5 ** (self.batch * self.machine.processes / 10_000))
        return losses
