"""The portrait recipe with a learned prior.

Every real face gets a code. The generator redraws real faces from their codes, so each step has a target and no kind
of face is dropped. A prior learns which codes real faces have, and takes seeds there. It is blind to sex, age and race,
so a grid has one code, and the discriminators also judge faces that are drawn from it.
"""

import copy
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from manyfaces.errors import SettingError
from manyfaces.models.folder import Model
from manyfaces.nets.critics import KeenCritic, QualityCritic
from manyfaces.nets.layers import resize
from manyfaces.training import conditions, contest
from manyfaces.training.codebook import LENGTH, Codebook
from manyfaces.training.faces import Batch
from manyfaces.training.latents import face_weight
from manyfaces.training.leanings import Leanings
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import follow
from manyfaces.training.recipes.portraits import PortraitRecipe
from manyfaces.training.recipes.portraits_fast import CPU
from manyfaces.training.replay import Losses
from manyfaces.training.settings import Position, Settings

SCALE = CPU._replace(size=256, batch=16, images=130_000)
PRIOR, NOISE = 384, 0.04  # its width; its first strength
COARSE, PATCH = 128, 64  # the sizes at which whole faces, and finer detail, are judged
DETAIL_CRITIC = (64, 64, 48, 32, 16)  # widths, from 4 px up
CONTEST, FULL_SIZE = 0.05, 0.7  # the shares of the run after which these begin
RATE, PRIOR_RATE, PRIOR_BATCH = 0.003, 0.004, 256
# The weights of the auxiliary discriminator and of the attributes, beside the regression's 1; and the lengths of the
# other discriminators' gradients on an image, beside that sum's 1.
AUXILIARY, ATTRIBUTES, QUALITY, DETAIL = 0.03, 0.025, 0.25, 0.3


def shifted(images: Tensor, offset: NDArray[np.int64]) -> Tensor:
    """Moved by up to 4 pixels each way, so that no pattern can suit the grid of a network that judges them."""
    (top, left), size = offset, images.shape[-1]
    return F.pad(images, (4,) * 4, "reflect")[..., top : top + size, left : left + size]


class PriorPortraits(PortraitRecipe):
    variety = 1.0

    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        if start and not settings.afresh:
            raise SettingError("the prior recipe gives seeds new faces, so with --from it needs --afresh")
        shape: dict[str, Any] = {"channels": SCALE.generator, "latent": LENGTH, "mapping": 0, "prior": PRIOR}
        super().__init__(settings, machine, start, layout_for=conditions.full_layout, size=SCALE.size, **shape)
        self.batch, self.images = settings.batch or SCALE.batch, SCALE.images
        self.coarse = min(self.size, COARSE)
        self.choose_faces()
        if not start:
            self.net.quieten()
        for layer in self.net.convs[3:]:  # the warm-up gives no noise, or it would teach them to ignore it
            layer.get_parameter("noise_strength").data.fill_(NOISE)
        self.learner = self.learn("generator", self.net, (0.9, 0.99), muon=True)
        self.product = self.average_of(self.net)
        assert self.net.prior
        self.prior = copy.deepcopy(self.net.prior).requires_grad_()
        for name in self.layout.axes:
            self.prior.heeded[self.layout.slices[name]] = 0
        self.prior_learner = self.learn("prior", self.prior, (0.9, 0.99))
        self.synthesise = self.compile(self.net.synthesise)

        self.perceiver = contest.Perceiver(self)
        self.codebook = self.keep("codebook", Codebook(self.faces))
        critic = QualityCritic(SCALE.quality, self.coarse, self.layout.width)
        self.quality = contest.Quality(self, critic, SCALE.gamma * (self.coarse / 128) ** 2)
        critic = QualityCritic(DETAIL_CRITIC, PATCH, self.layout.width, halve=False)
        self.detail = contest.Quality(self, critic, 0.002, "detail")
        self.keen = KeenCritic(self.layout.width, SCALE.auxiliary, self.coarse // 16)
        self.auxiliary = contest.Auxiliary(self, self.keen, 0.005) if settings.auxiliary else None
        self.leanings = self.keep("leanings", Leanings(LENGTH, self.layout, machine))
        self.weights = [(face_weight(self.coarse >> i) * 0.8 + 0.2).to(machine.device) for i in (1, 2, 3)]

    def step(self, at: Position, rng: np.random.Generator) -> Losses:
        if at.step == 0:
            self.codebook.fill(self.perceiver, self.settings.seed)
        losses = self.learn_prior(at, rng)
        size = self.size if at.done >= FULL_SIZE else self.coarse
        contending = at.done >= CONTEST
        latent, noise = self.random(self.batch)
        redrawn = self.batch - self.batch // 4 * contending  # the rest are drawn as users draw them
        own, tidy = self.codebook.pick(rng, redrawn), self.codebook.pick(rng, self.batch - redrawn, tidy=True)
        batch = self.faces.take(np.r_[own[0], tidy[0]], np.r_[own[1], tidy[1]])
        with torch.no_grad():
            invented = self.prior(latent[redrawn:], batch.condition[redrawn:])
        code = torch.cat([self.codebook.codes_of(*own)[0], invented])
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

    def learn_prior(self, at: Position, rng: np.random.Generator) -> Losses:
        with self.machine.autocast():
            loss = self.prior.loss(*self.codebook.codes_of(*self.codebook.pick(rng, PRIOR_BATCH, tidy=True)))
        self.prior_learner.descend(loss, PRIOR_RATE * min((at.step + 1) / 100, 1 - at.done))
        return {"generator/prior": loss}

    def judge(self, at: Position, batch: Batch, fake: Tensor, code: Tensor, redrawn: int) -> tuple[Tensor, Losses]:
        """Trains the discriminators of whole faces, and gives the gradient on the fakes."""
        real, c, naming = batch.images, batch.condition, partial(self.faces.naming_loss, batch=batch)
        got, want = self.perceiver.features(fake), self.perceiver.features(real)
        counted = (torch.arange(self.batch, device=c.device) < redrawn)[:, None, None, None] * self.batch / redrawn
        weights = [weight * counted for weight in self.weights]
        pixels = 1.5 * (resize(fake - real, self.coarse // 2).abs() * weights[0]).mean()
        loss = pixels + contest.distance(got, want, weights)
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

    def finish(self) -> dict[str, Any]:
        assert self.average.prior
        self.average.prior.load_state_dict(self.prior.state_dict())
        self.average.prior.neutral.copy_(self.leanings.remover())
        return super().finish()
