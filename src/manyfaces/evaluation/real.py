"""A store's faces, as the real ones that a sample is measured against."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from manyfaces.data.store import Store
from manyfaces.errors import DataError
from manyfaces.evaluation import identity, quality, recognition
from manyfaces.evaluation.bench import Bench, Figures, Sample, stack
from manyfaces.evaluation.faces import Vectors, batches
from manyfaces.evaluation.judge import Judge
from manyfaces.training.conditions import age_groups

ADULT = 18  # the youngest group is drawn at 24 years, so children would be no fair reference
MOST_FACES = 2400


class RealFaces:
    def __init__(self, folder: Path, bench: Bench) -> None:
        self.store, self.bench = Store(folder), bench
        if not len(self.store.faces):
            raise DataError(f"{folder} holds no faces")
        known = self.store.face_labels
        labels = {"sex": known["sex"], "age": age_groups(known["age"]), "race": known["race"]}
        self.all = Sample(labels, np.unique(known["person"], return_inverse=True)[1])
        self.adults = np.flatnonzero(~(known["age"] < ADULT))
        self.held_out = np.intersect1d(self.adults, self.store.rows("faces", "test"))

    def facts(self) -> Figures:
        return {"id": self.store.id, "sources": self.store.sources, "size": self.store.size}

    def vectors(self, space: str, rows: NDArray[np.intp]) -> Vectors:
        store, features, recogniser = self.store, self.bench.features, self.bench.recogniser
        if space == "recogniser" and recogniser:
            chips = [recogniser.chip(store.faces[row], points=store.points[row] * store.size) for row in rows]
            return recogniser.vectors(chips)
        return self.bench.cache.rows(f"{store.id} {features.id}", rows, lambda new: features.embed(store.faces[new]))

    def recognised(self, judge: Judge, axes: Mapping[str, Sequence[str]]) -> Figures | None:
        """The judge's totals on the held-out adults."""
        if len(self.held_out) < recognition.LEAST:
            return None
        parts = self.bench.steps("Judging real faces", list(batches(self.held_out, 96)))
        agreement = stack([judge.agrees(self.store.faces[rows], self.all.take(rows).labels) for rows in parts])
        held = self.all.take(self.held_out)
        return recognition.totals(
            Sample(held.labels, held.person, {}, {n: agreement[n] for n in agreement if n in axes}), axes
        )

    def _partners(self, sample: Sample, most: int) -> list[tuple[int, int]]:
        """Rows of the sample and of the store, in pairs with the same labels. The cells get equal shares of `most`,
        and the sample's people take turns."""
        cells, free = sample.cells(), np.random.default_rng(0).permutation(self.adults)
        turns = np.zeros(sample.person.max() + 1, int)
        pairs: list[tuple[int, int]] = []
        for cell, rows in cells.items():
            fits = np.ones(len(free), bool)
            for name, group in zip(sample.labels, cell, strict=True):
                fits &= (self.all.labels[name][free] == group) | (not group)
            count = min(max(most // len(cells), 1), len(rows), int(fits.sum()))
            ours = rows[turns[sample.person[rows]].argsort(kind="stable")[:count]]
            np.add.at(turns, sample.person[ours], 1)
            pairs += zip(ours, free[fits][:count], strict=True)
            free = np.delete(free, np.flatnonzero(fits)[:count])
        return pairs

    def compare(self, sample: Sample, axes: Mapping[str, Sequence[str]], most: int = MOST_FACES) -> Figures:
        """Quality and distinctness, against real adults in the sample's own mix of labels."""
        if not (pairs := self._partners(sample, most)):
            return {"quality": None, "distinct": None}
        ours, theirs = np.array(pairs).T
        parts = self.bench.steps("Measuring real faces", list(batches(theirs, 48)))
        vectors = stack([{space: self.vectors(space, rows) for space in sample.vectors} for rows in parts])
        made = sample.take(ours)
        real = Sample(made.labels, self.all.person[theirs], vectors)
        return {"quality": quality.quality(made, real, axes), "distinct": identity.distinct(made, real) or None}
