"""What an evaluation measures with, and a labelled set of faces once it has been measured."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from manyfaces.evaluation.cache import Cache
from manyfaces.evaluation.faces import Vectors
from manyfaces.evaluation.features import Features
from manyfaces.evaluation.recogniser import Recogniser

T = TypeVar("T")
Columns = dict[str, NDArray[Any]]
Figures = dict[str, Any]
Progress = Callable[[str, int, int], object]  # a stage's name, its steps done, and its steps in all


@dataclass(frozen=True)
class Bench:
    features: Features
    recogniser: Recogniser | None = None
    cache: Cache = field(default_factory=lambda: Cache(None))
    progress: Progress = lambda stage, done, total: None

    def steps(self, stage: str, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            self.progress(stage, done, len(items))
            yield item
        self.progress(stage, len(items), len(items))

    def names(self) -> Figures:
        return {"features": self.features.id, "recogniser": self.recogniser and self.recogniser.id}


@dataclass(frozen=True)
class Sample:
    """Every array has a row for each face."""

    labels: Columns  # a group of each attribute, or "" where it is unknown
    person: NDArray[np.intp]  # faces of one latent or one person share a number
    vectors: dict[str, Vectors] = field(default_factory=dict)  # "features", and with a recogniser "recogniser"
    agreement: Columns = field(default_factory=dict)  # as `Judge.agrees` gives it

    def __len__(self) -> int:
        return len(self.person)

    def take(self, rows: NDArray[Any]) -> "Sample":
        labels, vectors, agreement = (pick(table, rows) for table in (self.labels, self.vectors, self.agreement))
        return Sample(labels, self.person[rows], vectors, agreement)

    def cells(self, names: Sequence[str] | None = None) -> dict[tuple[str, ...], NDArray[np.intp]]:
        """The rows that have each combination of labels, of all attributes or only of `names`."""
        columns = [self.labels[name].tolist() for name in (self.labels if names is None else names)]
        rows: dict[tuple[str, ...], list[int]] = {}
        for row in range(len(self)):
            rows.setdefault(tuple(column[row] for column in columns), []).append(row)
        return {cell: np.array(members) for cell, members in rows.items()}


def pick(table: Mapping[str, NDArray[Any]], rows: NDArray[Any]) -> Columns:
    return {name: column[rows] for name, column in table.items()}


def stack(tables: Sequence[Mapping[str, NDArray[Any]]]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in (tables[0] if tables else ())}


def squared_distances(first: Vectors, second: Vectors) -> NDArray[np.float64]:
    a, b = first.astype(float), second.astype(float)
    return ((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T).clip(0)
