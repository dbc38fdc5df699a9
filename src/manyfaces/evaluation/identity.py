"""Whether a face stays one person as an attribute changes (24-GAN 5.1), and whether two seeds are two people."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces.evaluation import intervals
from manyfaces.evaluation.bench import Figures, Sample, squared_distances
from manyfaces.evaluation.faces import Vectors

PAPER_LATENTS = 20
MOST_PEOPLE = 1000  # each is compared with every other


def distances(space: str, first: Vectors, second: Vectors) -> NDArray[np.float64]:
    """The Fréchet distance between two single images is their squared distance; a recogniser has its own unit."""
    squared = squared_distances(first, second)
    return np.sqrt(squared) if space == "recogniser" else squared


def _trials(sample: Sample, name: str, pair: tuple[str, str]) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """For each setting of the other attributes, one face of each person in the first group, and one in the second."""
    for rows in sample.cells([other for other in sample.labels if other != name]).values():
        first, second = (rows[sample.labels[name][rows] == group] for group in pair)
        people, a, b = np.intersect1d(sample.person[first], sample.person[second], return_indices=True)
        if len(people) > 1:
            yield first[a[:MOST_PEOPLE]], second[b[:MOST_PEOPLE]]


def _separation(tables: list[NDArray[np.float64]]) -> Figures:
    """The paper's test in each setting, and the means of its two figures."""
    homo = np.array([table.diagonal().max() for table in tables])
    hetero = np.array([table[~np.eye(len(table), dtype=bool)].min() for table in tables])
    return {
        "l_homo": float(homo.mean()),
        "l_hetero": float(hetero.mean()),
        "holds": bool(homo.mean() < hetero.mean()),
        "settings_holding": int((homo < hetero).sum()),
    }


def _matching(tables: list[NDArray[np.float64]]) -> tuple[NDArray[np.float64], ...]:
    """For each pair of one person's faces: its distance, the share of its two faces that find the other first, and
    the share of pairs of different people that lie further apart."""
    same, first, above = [], [], []
    for table in tables:
        own, others = table.diagonal(), np.where(np.eye(len(table), dtype=bool), np.inf, table)
        apart = np.sort(others, None)[: -len(table)]
        same.append(own)
        first.append(np.mean([own < others.min(0), own < others.min(1)], 0))
        above.append(1 - (apart.searchsorted(own, "left") + apart.searchsorted(own, "right")) / (2 * len(apart)))
    return tuple(np.concatenate(values) for values in (same, first, above))


def _summary(person: NDArray[np.intp], same: Vectors, first: Vectors, above: Vectors) -> Figures:
    return {
        "same": intervals.mean(same, person),
        "rank1": intervals.rate(first, person),
        "auc": intervals.mean(above, person).within(0, 1),
    }


def _preserved(sample: Sample, axes: Mapping[str, Sequence[str]], space: str) -> Figures | None:
    vectors = sample.vectors[space]
    pairs: list[Figures] = []
    pooled: list[tuple[NDArray[Any], ...]] = []
    for name, groups in axes.items():
        for pair in itertools.combinations(groups, 2):
            if not (trials := list(_trials(sample, name, pair))):
                continue
            tables = [distances(space, vectors[first], vectors[second]) for first, second in trials]
            pooled.append((np.concatenate([sample.person[first] for first, _ in trials]), *_matching(tables)))
            few = _separation([table[:PAPER_LATENTS, :PAPER_LATENTS] for table in tables])
            facts = {"pair": pair, "settings": len(tables), "people": max(map(len, tables))}
            pairs.append(facts | {"first_20": few, "all": _separation(tables)} | _summary(*pooled[-1]))
    if not pairs:
        return None
    holding = {key: sum(pair[key]["holds"] for pair in pairs) for key in ("first_20", "all")}
    return {"holding": holding, **_summary(*map(np.concatenate, zip(*pooled, strict=True))), "pairs": pairs}


def preserved(sample: Sample, axes: Mapping[str, Sequence[str]]) -> Figures:
    """For each kind of vector, unless no two people appear in two groups."""
    return {space: figures for space in sample.vectors if (figures := _preserved(sample, axes, space))}


def _apart(sample: Sample, space: str) -> dict[str, tuple[NDArray[np.float64], NDArray[np.intp]]]:
    """For each cell, a jackknife value of the mean distance between people for each face, and whose face it is."""
    cells = {}
    for cell, rows in sample.cells().items():
        person, vectors = sample.person[rows], sample.vectors[space][rows]
        if len(set(person)) > 2:
            table = np.sqrt(squared_distances(vectors, vectors))
            means = table.mean(1, where=person[:, None] != person)
            cells["_".join(filter(None, cell))] = 2 * means - means.mean(), person
    return cells


def distinct(made: Sample, real: Sample) -> Figures:
    """The mean Euclidean distance between people of one cell, in two samples with the same mix of cells."""
    figures = {}
    for space in made.vectors:
        ours, theirs = _apart(made, space), _apart(real, space)
        if shared := [cell for cell in ours if cell in theirs]:
            sample, people = (
                intervals.mean(*map(np.concatenate, zip(*(side[cell] for cell in shared), strict=True)))
                for side in (ours, theirs)
            )
            cells = {c: intervals.ratio(intervals.mean(*ours[c]), intervals.mean(*theirs[c])) for c in shared}
            figures[space] = {
                "sample": sample,
                "real": people,
                "ratio": intervals.ratio(sample, people),
                "cells": cells,
            }
    return figures
