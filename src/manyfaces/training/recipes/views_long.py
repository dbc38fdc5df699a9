"""The long view recipe, for a GPU: the fast one, with a discriminator on the pixels to clear haze from hair."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.models.folder import Model
from manyfaces.nets.critics import QualityCritic
from manyfaces.training import contest
from manyfaces.training.heads import Pair
from manyfaces.training.machine import Function, Machine, send
from manyfaces.training.recipe import follow
from manyfaces.training.recipes.views_fast import FastViews
from manyfaces.training.replay import Losses, Replay
from manyfaces.training.settings import Position, Settings

CRITIC = (192, 192, 192, 128, 64, 32, 16)  # widths, from 4 px up
QUALITY, AUXILIARY = 0.06, 0.08  # the weights of the adversarial losses


class LongViews(FastViews):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        self.images = 200_000
        critic = QualityCritic(CRITIC, self.net.size, 3)
        self.quality = contest.Quality(self, critic, gamma=0.1 * (self.net.size / 128) ** 2)
        self.replay = Replay(machine, self.learn_pair)

    def compile(self, function: Function) -> Function:
        """A run is too short to repay compiling."""
        return function

    def step(self, at: Position, rng: np.random.Generator) -> Losses:
        with self.machine.autocast():
            pair = self.crowd.draw(rng, self.batch, at.done)
        ramp = np.clip((at.done - 0.05) * 10, 0, 1)
        dials = send(np.array([self.rate(at), QUALITY * ramp, AUXILIARY * ramp], np.float32), self.machine.device)
        losses = self.replay(dials, *pair, penalise=contest.r1_due(at.step))
        follow(self.average, self.net, at.step, 0.003)
        return losses

    def learn_pair(self, dials: Tensor, *parts: Tensor, penalise: bool) -> Losses:
        (rate, quality, auxiliary), pair = dials.unbind(), Pair(*parts)
        losses, shown, got, want = self.compare(pair)
        loss = torch.stack(list(losses.values())).sum()
        view, half = F.one_hot(pair.view, 3).float(), self.ungrafted
        losses["discriminator/quality"] = self.quality.learn(
            pair.target[half], shown[half], view[half], penalise, 0.002
        )
        losses["generator/quality"] = self.quality.loss(shown, view)
        loss = loss + quality * losses["generator/quality"] + auxiliary * self.contend(pair, got, want, losses)
        self.learner.descend(loss, rate)
        return losses
