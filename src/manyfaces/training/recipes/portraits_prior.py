"""The portrait recipe with a learned prior, for a CPU: whole faces are judged small, and fine detail in patches."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from manyfaces.models.folder import Model
from manyfaces.nets.critics import QualityCritic
from manyfaces.nets.layers import resize
from manyfaces.training import contest
from manyfaces.training.faces import Batch
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import follow
from manyfaces.training.recipes import portraits_coded
from manyfaces.training.recipes.portraits_fast import CPU
from manyfaces.training.replay import Losses
from manyfaces.training.settings import Position, Settings

SCALE = CPU._replace(size=256, batch=16, images=130_000)
PATCH = 64  # the size at which fine detail is judged
DETAIL_CRITIC = (64, 64, 48, 32, 16)  # widths, from 4 px up
CONTEST, FULL_SIZE = 0.05, 0.7  # the shares of the run after which these begin
RATE = 0.003
# The weights of the auxiliary discriminator and of the attributes, beside the regression's 1; and the lengths of the
# other discriminators' gradients on an image, beside that sum's 1.
AUXILIARY, ATTRIBUTES, QUALITY, DETAIL = 0.03, 0.025, 0.25, 0.3


def shifted(images: Tensor, offset: NDArray[np.int64]) -> Tensor:
    """Moved by up to 4 pixels each way, so that no pattern can suit the grid of a network that judges them."""
    (top, left), size = offset, images.shape[-1]
    return F.pad(images, (4,) * 4, "reflect")[..., top : top + size, left : left + size]


class PriorPortraits(portraits_coded.CodedPortraits):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start, SCALE, judged=portraits_coded.COARSE)
        critic = QualityCritic(DETAIL_CRITIC, PATCH, self.layout.width, halve=False)
        self.detail = contest.Quality(self, critic, 0.002, "detail")

    def step(self, at: Position, rng: np.random.Generator) -> Losses:
        if at.step == 0:
            self.codebook.fill(self.perceiver, self.settings.seed)
        losses = self.learn_prior(at, rng)
        size = self.size if at.done >= FULL_SIZE else self.coarse
        contending = at.done >= CONTEST
        latent, noise = self.random(self.batch)
        redrawn = self.batch - self.batch // 4 * contending
        batch, code = self.examples(rng, latent, redrawn)
        with self.machine.autocast():
            image = self.synthesise([code] * len(self.net.convs), batch.condition, noise * contending, size)
        offset = rng.integers(9, size=2)
        real, shown = (shifted(resize(x, self.coarse), offset) for x in (batch.images, image))
        pull, judged = self.judge(at, batch._replace(images=real), shown.detach().requires_grad_(), code, redrawn)
        loss = (shown * pull).sum()
        if size > self.coarse:
            loss = loss + self.judge_detail(at, batch, image, rng, judged)
        rate = (RATE if contending else 2 * RATE) * min(1, (at.step + 1) / 30, 2 * (1 - at.done) + 0.05)
        self.learner.descend(loss, rate, momentum=0.7 if contending else 0.9)
        follow(self.average, self.net, at.step, self.batch / 4000)
        return losses | judged

    def judge(self, at: Position, batch: Batch, fake: Tensor, code: Tensor, redrawn: int) -> tuple[Tensor, Losses]:
        """Trains the discriminators of whole faces, and gives the gradient on the fakes."""
        real, c, naming = batch.images, batch.condition, partial(self.faces.naming_loss, batch=batch)
        got, want = self.perceiver.features(fake), self.perceiver.features(real)
        loss = self.regression(fake - real, got, want, redrawn)
        losses = {"generator/regression": loss}
        if at.done < CONTEST:
            if self.auxiliary:
                self.keen.observe(want)
                losses["discriminator/attributes"] = self.auxiliary.learn_names(want, naming)
            return contest.pull(loss, fake), losses
        ramp = min(1, (at.done - CONTEST) * 50)
        losses["discriminator/quality"] = self.quality.learn(real, fake, c, contest.r1_due(at.step), 0.003)
        losses["generator/quality"] = self.quality.loss(fake, c)
        if self.auxiliary:
            losses["discriminator/auxiliary"] = self.auxiliary.learn(want, got, c, naming)
            losses["generator/auxiliary"], logits = self.auxiliary.loss(got, c)
            self.leanings.observe(code, c, fake, logits)
            losses["generator/attributes"] = naming(logits).mean()
            loss = loss + ramp * (
                AUXILIARY * losses["generator/auxiliary"] + ATTRIBUTES * losses["generator/attributes"]
            )
        return contest.pull(loss, fake) + ramp * QUALITY * contest.pull(losses["generator/quality"], fake), losses

    def judge_detail(
        self, at: Position, batch: Batch, image: Tensor, rng: np.random.Generator, losses: Losses
    ) -> Tensor:
        """Trains the discriminator of fine detail on a patch of each face, and gives the generator's loss."""
        corners = (rng.beta(2, 2, (self.batch, 2)) * (self.size - PATCH)).astype(int)
        real, shown = (
            contest.detail(
                torch.stack([x[:, t : t + PATCH, s : s + PATCH] for x, (t, s) in zip(xs, corners, strict=True)])
            )
            for xs in (batch.images, image)
        )
        fake, c = shown.detach().requires_grad_(), batch.condition
        losses["discriminator/detail"] = self.detail.learn(real, fake, c, contest.r1_due(at.step), 0.003)
        losses["generator/detail"] = self.detail.loss(fake, c)
        return (shown * contest.pull(losses["generator/detail"], fake)).sum() * DETAIL / contest.DETAIL_GAIN
