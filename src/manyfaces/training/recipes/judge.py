"""The judge's recipe: it learns the sex, age group and race labels of real faces, to score labelled sets."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from manyfaces.attributes import Layout
from manyfaces.data.store import Store
from manyfaces.errors import DataError
from manyfaces.models.folder import Model
from manyfaces.nets.classifiers import Judge, MobileNet
from manyfaces.training import conditions, spoil
from manyfaces.training.faces import Faces, training_labels
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe, follow, one_cycle
from manyfaces.training.settings import Position, Settings

# The size, the VGG's width (or none, for a MobileNet), the budget and the learning rate.
RECIPES = {"fast": (128, None, 100_000, 1e-3), "paper": (256, 64, 1_000_000, 2e-4), "debug": (32, 8, 1600, 1e-3)}


class JudgeRecipe(Recipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        size, width, self.images, self.rate = RECIPES[settings.recipe]
        self.batch, self.store = settings.batch or 32, Store(settings.store)
        self.data_id, self.data_sources = self.store.id, self.store.sources
        labels = training_labels(self.store)
        self.layout = Layout.from_card(start.card["conditions"]) if start else conditions.one_hot_layout(labels)
        if not self.layout.axes:
            raise DataError(f"{settings.store} has no labels of sex, age or race to learn")
        self.net = self.restore(Judge) if start else Judge(self.layout.width, settings.size or size, width)
        if isinstance(self.net.body, MobileNet) and not start:
            self.net.body.load_imagenet()
        self.faces = Faces(self.store, self.layout, self.net.size, machine.device)
        self.faces.weigh(np.where(self.faces.labels["age"] < 18, 0.1, 1.0))
        self.learner = self.learn("judge", self.net, (0.9, 0.99), clip=5.0)
        self.product = self.average_of(self.net)

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        batch = self.faces.draw(rng, self.batch)
        shift = rng.integers(-self.net.size // 32, self.net.size // 32 + 1, 2).tolist()
        with self.machine.autocast():
            logits = self.net(spoil.grain(spoil.relight(batch.images.roll(shift, (2, 3)), 0.3)))
        loss = self.faces.naming_loss(logits, batch).mean()
        self.learner.descend(loss, self.rate * one_cycle(at))
        follow(self.product, self.net, at.step, 0.02)
        return {"judge/attributes": loss}

    def samples(self) -> Tensor:
        return self.faces.draw(np.random.default_rng(0), 16).images.unflatten(0, (2, 8))

    @torch.no_grad()
    def finish(self) -> dict[str, Any]:
        """Its card gets the share of each group's held-out adults that it names correctly."""
        held, figures = Faces(self.store, self.layout, self.net.size, self.machine.device, "test"), {}
        adults = np.flatnonzero(~(held.labels["age"] < 18))
        if len(adults):
            parts = np.array_split(adults, -(-len(adults) // 64))
            logits = torch.cat([self.product(held.take(p, np.zeros(len(p), bool)).images) for p in parts]).cpu().numpy()
            for name, part in self.layout.slices.items():
                truth, known = held.vectors[adults, part].argmax(1), held.known[adults, part.start]
                right = logits[:, part].argmax(1) == truth
                members = {group: known & (truth == i) for i, group in enumerate(self.layout.axes[name])}
                figures[name] = {group: round(float(right[m].mean()), 3) for group, m in members.items() if m.any()}
        return {"conditions": self.layout.to_card(), "figures": {"held-out adults": len(adults), "recognised": figures}}
