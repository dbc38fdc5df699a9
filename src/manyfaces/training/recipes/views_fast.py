"""The fast view recipe: one network that carries the photo's own pixels along a flow, and paints the rest."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.data.store import Store
from manyfaces.models.folder import Model
from manyfaces.nets.critics import FeatureCritic
from manyfaces.nets.layers import resize
from manyfaces.nets.turner import Turner
from manyfaces.training import contest, dressing
from manyfaces.training.heads import Crowd, Pair, Sittings
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe, follow
from manyfaces.training.settings import Position, Settings

WHITER = 1.06  # the background is asked to pass white, so that it is pure white once clipped


class FastViews(Recipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        debug = settings.recipe == "debug"
        self.batch = settings.batch or (32 if machine.gpu and not debug else 4)
        self.ungrafted = slice((self.batch + 1) // 2)  # the pairs whose targets have real faces and hair
        self.images = 200 if debug else 1_000_000 if machine.gpu else 30_000
        store = Store(settings.store)
        self.data_id, self.data_sources = store.id, store.sources
        if start:
            self.net = self.restore(Turner)
        else:
            self.net = (
                Turner((8, 16, 16, 16), settings.size or 32, 16, ()) if debug else Turner(size=settings.size or 256)
            )
        self.learner = self.learn("generator", self.net, (0.7, 0.99), clip=5.0)
        self.product = self.average = self.average_of(self.net)
        self.crowd = Crowd(Sittings(store, self.net.size, machine.device), self.average)
        # A profile's outline counts as much as the face. Hair behind the head is drawn only if it is likely there.
        face = self.crowd.visible.clone()
        face[1:2] += self.crowd.ellipse(0.22, 0.66, 0.12, 0.24, 4)
        self.heeded = 1 + 2 * (face > 0)
        self.behind = 1 + 1.5 * dressing.ramp(self.crowd.x - 0.7, 0.2) * dressing.ramp(self.crowd.y - 0.55, 0.2)
        self.turn = self.compile(self.net.forward)
        self.perceiver = contest.Perceiver(self)
        self.auxiliary = contest.Auxiliary(self, FeatureCritic(3, 16 if debug else 64)) if settings.auxiliary else None

    def compare(self, pair: Pair) -> tuple[dict[str, Tensor], Tensor, list[Tensor], list[Tensor]]:
        """The losses that need no discriminator, the views, their features and their targets' features."""
        with self.machine.autocast():
            turn = self.turn(pair.photo, pair.known, pair.view)
        image, visible = turn.image(pair.photo), self.crowd.visible[pair.view]
        wall = pair.target.amin(1, True) > 0.995
        error = torch.where(wall, F.relu(WHITER - image) * self.behind, (image - pair.target).abs())
        shown = image.clamp(-1, 1)
        got, want = self.perceiver.features(shown), self.perceiver.features(pair.target)
        bend = turn.flow - self.net.template[pair.view]
        rough = sum(x.diff(2, dim=d).square().mean() * k for x, k in ((bend, 3000), (turn.shade, 30)) for d in (2, 3))
        unused = (visible * (1 - turn.keep) * (pair.known > 0.99)).mean()
        losses = {
            "generator/pixels": 2 * (error * self.heeded[pair.view]).mean(),
            "generator/features": contest.distance(got, want, [1.0] * 4),
            "generator/prior": rough + 20 * bend[:, 1].square().mean() + 1.5 * unused,
        }
        return losses, shown, got, want

    def contend(self, pair: Pair, got: list[Tensor], want: list[Tensor], losses: dict[str, Tensor]) -> Tensor | float:
        """Trains the auxiliary discriminator, notes its losses, and returns the generator's."""
        if not self.auxiliary:
            return 0.0
        view, fake, real = F.one_hot(pair.view, 3).float(), *([f[self.ungrafted] for f in x] for x in (got, want))
        losses["discriminator/auxiliary"] = self.auxiliary.learn(real, fake, view[self.ungrafted])
        losses["generator/auxiliary"], _ = self.auxiliary.loss(got, view)
        return losses["generator/auxiliary"]

    def rate(self, at: Position) -> float:
        return 4e-4 * min(1, (at.step + 1) / 30, 2 * (1 - at.done) + 0.05) * (256 / self.net.size) ** 0.5

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        with self.machine.autocast():
            pair = self.crowd.draw(rng, self.batch, at.done)
        losses, _, got, want = self.compare(pair)
        loss = torch.stack(list(losses.values())).sum()
        if at.done > 0.1:
            loss = loss + 0.05 * min(1, (at.done - 0.1) * 10) * self.contend(pair, got, want, losses)
        self.learner.descend(loss, self.rate(at))
        follow(self.average, self.net, at.step, 0.005)
        return losses

    @torch.no_grad()
    def samples(self) -> Tensor:
        torch.manual_seed(0)
        with self.machine.autocast():
            pair = self.crowd.draw(np.random.default_rng(0), 8)
            turn = self.average(pair.photo, pair.known, pair.view)
        return torch.stack(
            [resize(x, min(self.net.size, 256)) for x in (pair.photo, turn.image(pair.photo), pair.target)]
        )
