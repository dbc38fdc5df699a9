"""What the portrait recipes share: the generator, its conditions, its samples and its card."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from manyfaces.attributes import Layout
from manyfaces.data.store import Store
from manyfaces.errors import DataError, SettingError
from manyfaces.models.folder import Model
from manyfaces.nets.generator import Generator
from manyfaces.nets.layers import resize
from manyfaces.training.conditions import Labels, translation
from manyfaces.training.faces import Faces, training_labels
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe
from manyfaces.training.settings import Settings

IDENTITIES_SHOWN = 4
COLLAPSED = 0.1  # of the spread of real faces


class Scale(NamedTuple):
    size: int
    batch: int
    images: int
    generator: tuple[int, ...]  # widths, from 4 px up
    quality: tuple[int, ...]  # the same
    auxiliary: int
    gamma: float  # R1's weight at 128 px


class PortraitRecipe(Recipe):
    variety = 0.7  # the default that its card gives

    def __init__(
        self,
        settings: Settings,
        machine: Machine,
        start: Model | None,
        *,
        layout_for: Callable[[Labels], Layout],
        size: int,
        channels: Sequence[int],
        latent: int,
        mapping: int,
        prior: int = 0,
    ) -> None:
        """`channels` runs from 4 px to 512 px. A `start` model keeps its widths and, unless afresh, its conditions."""
        super().__init__(settings, machine, start)
        store = Store(settings.store)
        self.data_id, self.data_sources = store.id, store.sources
        labels = training_labels(store)
        inherited = Layout.from_card(start.card["conditions"]) if start else None
        self.layout = inherited if inherited and not settings.afresh else layout_for(labels)
        if start and not settings.afresh:
            self.variety = start.card["variety"]
        if not self.layout.axes:
            raise DataError(f"{store.folder} has no labels of sex, age or race to learn")
        self.size = settings.size or (start.size if start else size)
        channels = channels[: self.size.bit_length() - 2]
        if start and self.size < start.size:
            raise SettingError(f"--size {self.size} is smaller than the {start.size} px of the model to start from")
        self.net = (
            self.restore(Generator).grown(channels)
            if start
            else Generator(channels, latent, self.layout.width, mapping, prior)
        )
        if inherited and settings.afresh:
            matrix, offset = map(torch.from_numpy, translation(self.layout, inherited))
            self.net = self.net.reconditioned(latent, matrix, offset, prior)
        self.faces = Faces(store, self.layout, self.size, machine.device)
        self.generate = self.compile(self.net.forward)

    def choose_faces(self) -> None:
        """Blurred, oddly lit, far-turned and unlabelled faces, and infants, are all but left out."""
        labels = self.faces.labels
        poor = (labels["sharpness"] < -0.8) | (labels["natural"] == 0) | (labels["age"] < 7)
        poor |= (abs(labels["yaw"]) > 36) | (abs(labels["pitch"]) > 21)
        grouped = [self.layout.slices[name].start for name in self.layout.axes]
        poor |= ~self.faces.known[:, grouped].all(1)
        lesser = np.where(labels["age"] < 18, 0.3, 1) * np.where(labels["race"] == "other", 0.25, 1)
        lesser *= np.where(labels["glasses"] > 0.2, 0.4, 1)
        self.faces.weigh(np.where(poor, 1e-4, lesser * (1 + 0.5 * labels["sharpness"].clip(-1, 1))))

    def random(self, count: int, generator: torch.Generator | None = None) -> tuple[Tensor, Tensor]:
        """Latents and noise."""
        lengths = self.net.shape["latent"], self.net.noise_length
        latent, noise = (torch.randn(count, n, generator=generator, device=self.machine.device) for n in lengths)
        return latent, noise

    @property
    def average(self) -> Generator:
        assert isinstance(self.product, Generator)
        return self.product

    @torch.no_grad()
    def samples(self) -> Tensor:
        latents, noise = self.random(IDENTITIES_SHOWN, torch.Generator(self.machine.device).manual_seed(0))
        cells = torch.from_numpy(
            np.stack([self.layout.encode(self.layout.complete(0, c)) for c in self.layout.cells()])
        )
        self.finish()
        with self.machine.autocast():
            rows = [
                torch.cat([self.average(z, part, n, self.variety) for part in cells.to(z.device).split(6)])
                for z, n in zip(latents[:, None], noise[:, None], strict=True)
            ]
        faces = resize(torch.cat(rows), min(self.size, 256))
        return faces.unflatten(0, (-1, 12 if len(cells) % 12 == 0 else len(cells)))

    def warnings(self, samples: Tensor) -> list[str]:
        def spread(faces: Tensor) -> Tensor:
            return resize(faces.flatten(0, 1).float(), 16).unflatten(0, faces.shape[:2]).std(0).flatten(1).mean(1)

        real = spread(self.faces.draw(np.random.default_rng(0), 32).images[:, None])
        drawn = spread(samples.flatten(0, 1).unflatten(0, (IDENTITIES_SHOWN, -1)))
        alike = [" ".join(c.values()) for c, s in zip(self.layout.cells(), drawn, strict=True) if s < COLLAPSED * real]
        return [f"different seeds give nearly the same face (collapse) for: {', '.join(alike)}"] if alike else []

    @torch.no_grad()
    def finish(self) -> dict[str, Any]:
        if len(self.average.mapping):
            generator = torch.Generator(self.machine.device).manual_seed(0)
            latents = torch.randn(4096, self.net.shape["latent"], generator=generator, device=self.machine.device)
            self.average.w_mean.copy_(self.average.map(latents).mean(0))
        return {"conditions": self.layout.to_card(), "variety": self.variety}
