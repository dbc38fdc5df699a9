"""Evaluates a portrait model: every latent in every cell of its grid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from manyfaces import seeds
from manyfaces.errors import ModelError
from manyfaces.evaluation import drift, identity, likeness, recognition
from manyfaces.evaluation.bench import Bench, Columns, Figures, Sample, stack
from manyfaces.evaluation.faces import Pixels, Vectors, locate
from manyfaces.evaluation.features import Features
from manyfaces.evaluation.judge import Judge
from manyfaces.evaluation.likeness import Likeness
from manyfaces.evaluation.real import MOST_FACES, RealFaces
from manyfaces.models import folder
from manyfaces.models.folder import Model
from manyfaces.photo.finding import Face
from manyfaces.portraits import Identity


def describe(model: Model, features: Features) -> Figures:
    """What a report says of the model that it measures."""
    facts = {"id": model.id, "size": model.size, "recipe": model.card.get("recipe", {})}
    return facts | {"trained_against_features": features.trained_against(model)}


class Grids:
    """The grids of consecutive seeds, from `first`'s own."""

    def __init__(self, first: Identity, latents: int) -> None:
        seeds.check(first.seed + latents - 1)
        self.first, self.latents, self.axes, self.cells = first, latents, first.layout.axes, list(first.layout.cells())
        if not self.axes:
            raise ModelError(f"{first.model.folder} draws no groups of sex, age or race, so it has no grid to evaluate")
        self.labels = {name: np.array([cell[name] for cell in self.cells]) for name in self.axes}

    def face(self, row: int) -> Image.Image:
        """The face in a row of the sample."""
        latent, cell = divmod(row, len(self.cells))
        person = self.first.with_seed(self.first.seed + latent)
        return next(person.draw([person.attributes() | self.cells[cell]]))

    def _measure(self, seed: int, judge: Judge, bench: Bench) -> Columns:
        """A grid is drawn only if the cache lacks one of its measures."""
        person, finder, recogniser = self.first.with_seed(seed), folder.load("finder"), bench.recogniser

        @cache
        def pixels() -> Pixels:
            return np.stack([np.asarray(face) for face in person.draw(person.cells().values())])

        @cache
        def located() -> list[tuple[Pixels, Face | None]]:
            return [(face, locate(face, finder)) for face in pixels()]

        def kept(name: str, measure: Callable[[], Vectors]) -> Vectors:
            key = f"{person.model.id} {person.variety} {person.layout.to_card()} {name}"
            return bench.cache.rows(key, np.array([seed]), lambda _: measure()[None]).reshape(len(self.cells), -1)

        measures = {
            "judge": kept(judge.id, lambda: np.stack(list(judge.agrees(pixels(), self.labels).values()), 1)),
            "features": kept(bench.features.id, lambda: bench.features.embed(pixels())),
            "thumbnails": kept("thumbnails", lambda: likeness.thumbnails(pixels())),
            "readings": kept(finder.id, lambda: np.stack([drift.readings(*face) for face in located()])),
        }
        if recogniser:
            measures["recogniser"] = kept(
                f"{recogniser.id} {finder.id}",
                lambda: recogniser.vectors(
                    [recogniser.chip(x, points=face.points if face else None) for x, face in located()]
                ),
            )
        return measures

    def measure(self, judge: Judge, bench: Bench) -> tuple[Sample, Vectors, Vectors]:
        """The sample, its thumbnails, and its readings for `drift`."""
        if not (judged := [name for name in judge.groups if name in self.axes]):
            raise ModelError(f"{judge.model.folder} judges none of this model's {', '.join(self.axes)}")
        wanted = range(self.first.seed, self.first.seed + self.latents)
        measures = stack([self._measure(seed, judge, bench) for seed in bench.steps("Drawing grids", wanted)])
        agreement = dict(zip(judged, measures.pop("judge").T, strict=True))
        small, readings = measures.pop("thumbnails"), measures.pop("readings")
        labels = {name: np.tile(column, self.latents) for name, column in self.labels.items()}
        sample = Sample(labels, np.arange(self.latents).repeat(len(self.cells)), measures, agreement)
        return sample, small, readings.reshape(self.latents, len(self.cells), -1)


@dataclass(frozen=True)
class Evaluated:
    figures: Figures
    grids: Grids
    real: RealFaces | None
    likeness: Likeness | None


def evaluate(grids: Grids, judge: Judge, bench: Bench, store: Path | None, most: int = MOST_FACES) -> Evaluated:
    """`most` is how many real faces it may compare with; a tenth as many get a closer look for copies."""
    real, axes = RealFaces(store, bench) if store else None, grids.axes
    sample, small, readings = grids.measure(judge, bench)
    held_out = real.recognised(judge, axes) if real else judge.own_figures()
    figures = {
        "model": describe(grids.first.model, bench.features),
        "judge": judge.id,
        **bench.names(),
        "store": real and real.facts(),
        "latents": grids.latents,
        "seed": grids.first.seed,
        "variety": grids.first.variety,
        "faces": len(sample),
        "recognition": recognition.totals(sample, axes, least=1) | {"real": held_out},
        "identity": identity.preserved(sample, axes),
        "drift": drift.drift(readings),
        **(real.compare(sample, axes, most) if real else {"quality": None, "distinct": None}),
    }
    copies = likeness.likeness(sample, small, real, max(most // 10, 2)) if real else None
    return Evaluated(figures | {"likeness": copies and copies.figures}, grids, real, copies)
