"""The portrait recipe with a learned prior, for a GPU: a wide generator, judged at its full size from the start.

Its three teachers are the regression and the two discriminators. Each gives a gradient on the image, and these are
mixed by length, so the regression can fade by a schedule whatever scale the discriminators' scores reach.
"""

from functools import partial

import numpy as np
from torch import Tensor

from manyfaces.models.folder import Model
from manyfaces.nets.layers import resize
from manyfaces.training import contest, spoil
from manyfaces.training.faces import Batch
from manyfaces.training.machine import Machine, send
from manyfaces.training.recipe import follow
from manyfaces.training.recipes.portraits import Scale
from manyfaces.training.recipes.portraits_coded import CodedPortraits
from manyfaces.training.replay import Losses, Replay
from manyfaces.training.settings import Position, Settings

SCALE = Scale(256, 32, 1_500_000, (256, 320, 320, 256, 128, 64, 32, 16), (384, 384, 384, 256, 128, 64, 32), 192, 0.05)
CONTEST = 0.03  # the share of the run after which it begins
MEMORY, PRIOR_EVERY = 20_000, 4  # the images in the moving average; steps
# Each value moves in straight lines between these, by the share of the run.
SCHEDULE: dict[str, dict[float, float]] = {
    "generator's rate": {0: 0.006, 0.025: 0.006, CONTEST: 0.003, 0.6: 0.003, 1: 0.0002},
    "discriminators' rate": {0.6: 0.003, 1: 0.001},
    "regression": {0.05: 1.0, 0.3: 0.5, 1: 0.3},
    "auxiliary": {CONTEST: 0.0, 0.05: 0.6, 0.3: 1.0},
    "quality": {CONTEST: 0.0, 0.05: 0.4, 0.3: 0.8},
    "attributes": {0: 1.0},  # their weight within the auxiliary discriminator's loss
}


class FullPortraits(CodedPortraits):
    replayed = True

    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start, SCALE, judged=512)
        self.disguise, self.replay = self.compile(spoil.disguise), Replay(machine, self.learn_batch)

    def redrawn(self, contending: bool) -> int:
        return self.batch - self.batch // 2 * contending

    def begin(self) -> None:
        """Codes the faces, and shows the auxiliary discriminator how features vary, alike in every process."""
        self.codebook.fill(self.perceiver, self.settings.seed)
        rng = np.random.default_rng(self.settings.seed)
        for _ in range(16):
            shown = spoil.disguise(self.faces.take(*self.codebook.pick(rng, self.batch)).images)
            self.keen.observe(self.perceiver.uncompiled(resize(shown, self.coarse)))

    def step(self, at: Position, rng: np.random.Generator) -> Losses:
        if at.step == 0:
            self.begin()
        losses = self.learn_prior(at, rng) if at.step % PRIOR_EVERY == 0 else {}
        contending = at.done >= CONTEST
        latent, noise = self.random(self.batch)
        batch, code = self.examples(rng, latent, self.redrawn(contending))
        dials = np.array([np.interp(at.done, list(line), list(line.values())) for line in SCHEDULE.values()], "f")
        dials[0] *= min(1, (at.step + 1) / 30)
        tensors = send(dials, self.machine.device), code, noise * contending, *batch
        losses |= self.replay(*tensors, contending=contending, penalise=contending and contest.r1_due(at.step))
        follow(self.average, self.net, at.step, self.batch / MEMORY)
        return losses

    def learn_batch(
        self, dials: Tensor, code: Tensor, noise: Tensor, *parts: Tensor, contending: bool, penalise: bool
    ) -> Losses:
        batch, (rate, critic_rate, regression, auxiliary, quality, attributes) = Batch(*parts), dials.unbind()
        c, redrawn = batch.condition, self.redrawn(contending)
        with self.machine.autocast():
            image = self.synthesise([code] * len(self.net.convs), c, noise)
        fake = image.detach().requires_grad_()
        error = self.regression(fake - batch.images, self.features(fake), self.features(batch.images), redrawn)
        losses = {"generator/regression": error}
        loss = (image * contest.pull(error, fake)).sum() * regression * (redrawn / self.batch)
        if contending:
            real, shown = self.disguise(batch.images), self.disguise(image)
            fake = shown.detach().requires_grad_()
            losses["discriminator/quality"] = self.quality.learn(real, fake, c, penalise, critic_rate)
            losses["generator/quality"] = self.quality.loss(fake, c)
            pull = quality * contest.pull(losses["generator/quality"], fake)
            if self.auxiliary:
                self.auxiliary.rate = critic_rate
                got, naming = self.features(fake), partial(self.faces.reading_loss, batch=batch)
                losses["discriminator/auxiliary"] = self.auxiliary.learn(self.features(real), got, c, naming)
                losses["generator/auxiliary"], logits = self.auxiliary.loss(got, c)
                losses["generator/attributes"] = naming(logits).mean()
                self.leanings.observe(code, c, image, logits)
                judged = losses["generator/auxiliary"] + attributes * losses["generator/attributes"]
                pull = pull + auxiliary * contest.pull(judged, fake)
            loss = loss + (shown * pull).sum()
        self.learner.descend(loss, rate, momentum=0.5 if contending else 0.9)
        return losses

    def features(self, images: Tensor) -> list[Tensor]:
        return self.perceiver.features(resize(images, self.coarse))
