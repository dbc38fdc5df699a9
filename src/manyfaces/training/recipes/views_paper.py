"""The write-up's view recipe: four pix2pix models, one for each angle, trained side by side on the same batches."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.data.store import Store
from manyfaces.errors import SettingError
from manyfaces.models.folder import Model
from manyfaces.nets.critics import PatchCritic
from manyfaces.nets.pix2pix import Pix2Pix, initialise
from manyfaces.training.heads import Sittings
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe
from manyfaces.training.settings import Position, Settings

WIDTH, RATE, BETAS, L1_WEIGHT, EPOCHS = 64, 0.0002, (0.5, 0.999), 100, 200
ANGLES = {0: 0, 45: 1, 135: 3, 180: 4}  # the write-up's degrees, and their place among the five views


def fooled(scores: Tensor, real: bool) -> Tensor:
    return F.binary_cross_entropy_with_logits(scores.float(), torch.full_like(scores, float(real), dtype=torch.float32))


class PaperViews(Recipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        store, patch = Store(settings.store), settings.patch or 286
        self.data_id, self.data_sources = store.id, store.sources
        self.product = self.net = self.restore(Pix2Pix) if start else Pix2Pix(settings.size or 256, WIDTH)
        if patch == 286 and self.net.size < 128:
            raise SettingError(
                f"the 286 px PatchGAN needs images of 128 px or more; add --patch 70 for {self.net.size}"
            )
        self.sittings = Sittings(store, self.net.size, machine.device)
        self.batch, self.images = settings.batch or 16, EPOCHS * len(self.sittings.rows)
        if not start:
            initialise(self.net)
        for angle, generator in zip(ANGLES, self.net.nets, strict=True):
            initialise(critic := PatchCritic(patch, WIDTH))
            self.learn(f"generator{angle}", generator, BETAS)
            self.learn(f"discriminator{angle}", critic, BETAS)

    def picks(self, at: Position) -> np.typing.NDArray[np.intp]:
        """This process's next sittings. Each epoch shows every sitting once, in an order of its own."""
        count = len(self.sittings.rows)
        epochs, places = np.divmod(at.images + self.machine.rank * self.batch + np.arange(self.batch), count)
        orders = {e: np.random.default_rng([self.settings.seed, e]).permutation(count) for e in set(epochs.tolist())}
        return np.array([orders[epoch][place] for epoch, place in zip(epochs, places, strict=True)])

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        heads = self.sittings.take(self.picks(at), np.tile(np.arange(5), (self.batch, 1)))[:, :, :3]
        photo, losses = heads[:, 2], {}
        for angle, place in ANGLES.items():
            generator, critic = self.nets[f"generator{angle}"], self.nets[f"discriminator{angle}"]
            with self.machine.autocast():
                fake = generator(photo)
                real_pair, fake_pair = torch.cat([photo, heads[:, place]], 1), torch.cat([photo, fake], 1)
                loss = (fooled(critic(real_pair), True) + fooled(critic(fake_pair.detach()), False)) / 2
            self.learners[f"discriminator{angle}"].descend(loss, RATE)
            losses[f"discriminator/{angle} degrees"] = loss
            with self.machine.autocast():
                loss = fooled(critic(fake_pair), True) + L1_WEIGHT * F.l1_loss(fake, heads[:, place])
            self.learners[f"generator{angle}"].descend(loss, RATE)
            losses[f"generator/{angle} degrees"] = loss
        return losses

    @torch.no_grad()
    def samples(self) -> Tensor:
        count = min(3, len(self.sittings.rows))
        photo = self.sittings.take(np.arange(count), np.full((count, 1), 2))[:, 0, :3]
        turned = [net(photo) for net in self.net.eval().nets]
        self.net.train()
        return torch.stack([*turned[:2], photo, *turned[2:]], 1)
