"""The long portrait recipe, for millions of images on a GPU.

After the fast recipe's warm-up the regression fades out altogether, and the discriminators alone decide how faces
look. What then holds an identity is that each latent is drawn twice, as twins of different groups, who must be alike.
"""

import math
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.models.folder import Model
from manyfaces.nets.layers import resize
from manyfaces.training import contest, spoil
from manyfaces.training.faces import Batch
from manyfaces.training.latents import EIGENFACE, Eigenfaces
from manyfaces.training.machine import Machine, send
from manyfaces.training.recipes.portraits import Scale
from manyfaces.training.recipes.portraits_fast import CPU, MEASURED, FastPortraits
from manyfaces.training.replay import Losses, Replay
from manyfaces.training.settings import Position, Settings

LONG = Scale(256, 32, 4_000_000, (256, 384, 384, 256, 128, 64, 32, 16), (384, 384, 384, 256, 128, 64, 32), 192, 0.02)
WARM_UP, FADE = 40_000, 100_000  # images, at most
RATE = 0.003
SHARED = ("yaw", "pitch", "smile")  # by twins
# The lengths of the gradients on an image, beside the auxiliary discriminator's 1; the weight of the attributes
# within that; and the weight of the twins' likeness, which counts only while it is below ALIKE.
QUALITY, ATTRIBUTES, LIKENESS, ALIKE = 0.3, 0.3, 1.5, 0.85


class LongPortraits(FastPortraits):
    replayed = True

    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start, LONG if machine.gpu else CPU._replace(batch=16))
        self.eigenfaces = self.keep("eigenfaces", Eigenfaces(self.layout.width))
        fitted = self.survey(EIGENFACE)
        self.eigenfaces.components.fit(self.eigenfaces.pixels(fitted.images), fitted.condition)
        self.shared = self.faces.values_of(SHARED)
        self.first_twin = torch.arange(self.batch, device=machine.device) // 2 * 2
        self.disguise, self.replay = self.compile(spoil.disguise), Replay(machine, self.learn_twins)

    def warmed_up(self, at: Position) -> bool:
        return at.images >= WARM_UP or at.done >= 0.35

    def memory(self) -> float:
        return 600 if self.contest_began[0] < 0 else 25_000

    def naming_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return self.faces.reading_loss(logits, batch)

    def contend(self, step: int, done: float, batch: Batch, measured: Tensor) -> Losses:
        left = 0 if self.teacher else max(0, 1 - max(step * self.batch / FADE, done * 4))
        rate = RATE * min(1, 2.5 * (1 - done) + 0.1)
        dials = [rate * min(1, (step + 1) / 200), rate, left]
        dial = send(np.array(dials, np.float32), self.machine.device)
        return self.replay(dial, measured, *batch, penalise=contest.r1_due(step))

    def learn_twins(self, dials: Tensor, measured: Tensor, *parts: Tensor, penalise: bool) -> Losses:
        """Twins lie side by side, so they never share a group of the minibatch standard deviation."""
        rate, critic_rate, left = dials.unbind()
        batch, (latent, noise) = Batch(*parts), self.random(self.batch)
        angle = (2 * left).clamp(max=1) * math.pi / 2  # from the real face's latent to a random one
        latent[:, :MEASURED] = measured * angle.sin() + latent[:, :MEASURED] * angle.cos()
        c = torch.where(self.shared, batch.condition[self.first_twin], batch.condition)
        with self.machine.autocast():
            image = self.generate(latent[self.first_twin], c, noise[self.first_twin])
        real, shown = self.disguise(batch.images), self.disguise(image)
        fake = shown.detach().requires_grad_()

        losses = {"discriminator/quality": self.quality.learn(real, fake, batch.condition, penalise, critic_rate, c)}
        losses["generator/quality"] = self.quality.loss(fake, c)
        pull = QUALITY * contest.pull(losses["generator/quality"], fake)
        if self.auxiliary:
            self.auxiliary.rate = critic_rate / 2
            got, want = self.perceiver.features(fake), self.perceiver.features(real)
            naming = partial(self.naming_loss, batch=batch)
            losses["discriminator/auxiliary"] = self.auxiliary.learn(want, got, batch.condition, naming, c)
            losses["generator/auxiliary"], logits = self.auxiliary.loss(got, c)
            losses["generator/attributes"] = self.naming_loss(logits, batch._replace(condition=c)).mean()
            loss = losses["generator/auxiliary"] + ATTRIBUTES * losses["generator/attributes"]
            pull = pull + contest.pull(loss, fake)

        traits = self.eigenfaces(image, c)
        traits = traits - traits.mean(0)  # or a flaw that all faces share would pass for likeness
        cosine = F.cosine_similarity(traits[:-1:2], traits[1::2])
        losses["generator/unlikeness"] = 1 - cosine.mean()
        error = resize(image - batch.images, self.size // 4).abs() * self.weights[2]
        losses["generator/regression"] = error[::2].mean()
        held = (2 * left - 1).clamp(min=0) * self.batch * losses["generator/regression"]
        held = held + LIKENESS * F.relu(ALIKE - cosine).sum() / EIGENFACE
        # The gradient of `held` shrinks as the side grows, while the discriminators' has a fixed length.
        self.learner.descend((shown * pull).sum() + held * self.size, rate, momentum=0.0)
        return losses
