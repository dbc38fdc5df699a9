"""What the portrait recipes with a learned prior share.

Every real face gets a code. The generator redraws real faces from their codes, so each step has a target and no kind
of face is dropped. A prior learns which codes real faces have, and takes seeds there. It is blind to sex, age and race,
so a grid has one code, and the discriminators also judge faces that are drawn from it.
"""

import copy
from typing import Any

import numpy as np
import torch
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
from manyfaces.training.recipes.portraits import PortraitRecipe, Scale
from manyfaces.training.replay import Losses
from manyfaces.training.settings import Position, Settings

PRIOR, NOISE = 384, 0.04  # its width; its first strength
PRIOR_RATE, PRIOR_BATCH = 0.004, 256
COARSE = 128  # the size at which ResNet sees faces


class CodedPortraits(PortraitRecipe):
    variety = 1.0

    def __init__(self, settings: Settings, machine: Machine, start: Model | None, scale: Scale, judged: int) -> None:
        """The quality discriminator sees faces at the size `judged`, at most."""
        if start and not settings.afresh:
            raise SettingError(f"the {settings.recipe} recipe gives seeds new faces, so with --from it needs --afresh")
        shape: dict[str, Any] = {"channels": scale.generator, "latent": LENGTH, "mapping": 0, "prior": PRIOR}
        super().__init__(settings, machine, start, layout_for=conditions.full_layout, size=scale.size, **shape)
        self.batch, self.images = settings.batch or scale.batch, scale.images
        self.coarse, judged = min(self.size, COARSE), min(self.size, judged)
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
        critic = QualityCritic(scale.quality, judged, self.layout.width)
        self.quality = contest.Quality(self, critic, scale.gamma * (judged / 128) ** 2)
        self.keen = KeenCritic(self.layout.width, scale.auxiliary, self.coarse // 16)
        self.auxiliary = contest.Auxiliary(self, self.keen, 0.005) if settings.auxiliary else None
        self.leanings = self.keep("leanings", Leanings(LENGTH, self.layout, machine))
        self.weights = [(face_weight(self.coarse >> i) * 0.8 + 0.2).to(machine.device) for i in (1, 2, 3)]

    def examples(self, rng: np.random.Generator, latent: Tensor, redrawn: int) -> tuple[Batch, Tensor]:
        """Real faces, and codes: their own for the first `redrawn`, and for the rest the prior's, as users get them."""
        own, tidy = self.codebook.pick(rng, redrawn), self.codebook.pick(rng, self.batch - redrawn, tidy=True)
        batch = self.faces.take(np.r_[own[0], tidy[0]], np.r_[own[1], tidy[1]])
        codes = [self.codebook.codes_of(*own)[0]]
        if redrawn < self.batch:
            with torch.no_grad():
                codes.append(self.prior(latent[redrawn:], batch.condition[redrawn:]))
        return batch, torch.cat(codes)

    def regression(self, error: Tensor, got: list[Tensor], want: list[Tensor], redrawn: int) -> Tensor:
        """How far the first `redrawn` faces are from the real ones, in pixels and in features."""
        counted = (torch.arange(self.batch, device=error.device) < redrawn)[:, None, None, None] * self.batch / redrawn
        weights = [weight * counted for weight in self.weights]
        return 1.5 * (resize(error, self.coarse // 2).abs() * weights[0]).mean() + contest.distance(got, want, weights)

    def learn_prior(self, at: Position, rng: np.random.Generator) -> Losses:
        with self.machine.autocast():
            loss = self.prior.loss(*self.codebook.codes_of(*self.codebook.pick(rng, PRIOR_BATCH, tidy=True)))
        self.prior_learner.descend(loss, PRIOR_RATE * min((at.step + 1) / 100, 1 - at.done))
        return {"generator/prior": loss}

    def finish(self) -> dict[str, Any]:
        assert self.average.prior
        self.average.prior.load_state_dict(self.prior.state_dict())
        self.average.prior.neutral.copy_(self.leanings.remover())
        return super().finish()
