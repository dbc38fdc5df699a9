"""How close a set of faces is to real ones, and how much of their variety it covers."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from manyfaces.evaluation import intervals
from manyfaces.evaluation.bench import Figures, Sample, squared_distances
from manyfaces.evaluation.faces import Vectors
from manyfaces.evaluation.intervals import NOTHING, Estimate

LEAST, NEIGHBOURS, BLOCKS = 10, 3, 10


def frechet(first: Vectors, second: Vectors) -> float:
    """Between Gaussians fitted to each (Heusel et al., 2017). The trace of the root of the covariances' product is
    the sum of the singular values of the product of their factors, which stays exact when they are singular."""
    means = [x.mean(0, dtype=float) for x in (first, second)]
    factors = ((x - m) / np.sqrt(len(x) - 1) for x, m in zip((first, second), means, strict=True))
    a, b = (linalg.qr(factor, mode="raw")[1] for factor in factors)
    spread = (a**2).sum() + (b**2).sum() - 2 * linalg.svdvals(a @ b.T).sum()
    return max(0.0, float(((means[0] - means[1]) ** 2).sum() + spread))


def _strangers(sample: Sample) -> NDArray[np.bool_]:
    """Which pairs of faces are different people. One person's faces are near each other, and say nothing of variety."""
    return sample.person[:, None] != sample.person


def _kernel(first: Sample, second: Sample) -> NDArray[np.float64]:
    a, b = first.vectors["features"], second.vectors["features"]
    return (a.astype(float) @ b.T / a.shape[1] + 1) ** 3


def _blocks(sample: Sample, count: int) -> list[Sample]:
    people = np.random.default_rng(0).permutation(np.unique(sample.person))
    return [sample.take(np.isin(sample.person, part)) for part in np.array_split(people, count)]


def kid(made: Sample, real: Sample) -> Estimate:
    """The unbiased MMD² under a cubic kernel (Bińkowski et al., 2018), averaged over blocks of different people."""
    if not (count := min(BLOCKS, *(len(set(sample.person)) // 2 for sample in (made, real)))):
        return NOTHING
    return intervals.mean(
        [
            sum(_kernel(x, x).mean(where=_strangers(x)) for x in (a, b)) - 2 * _kernel(a, b).mean()
            for a, b in zip(_blocks(made, count), _blocks(real, count), strict=True)
        ]
    )


def covered(sample: Sample, by: Sample) -> Estimate:
    """The share of a sample that lies in the other's nearest-neighbour balls (Kynkäänniemi et al., 2019)."""
    centres = by.vectors["features"]
    apart = np.where(_strangers(by), squared_distances(centres, centres), np.inf)
    if np.isinf(radii := np.partition(apart, NEIGHBOURS - 1, 1)[:, NEIGHBOURS - 1]).any():
        return NOTHING
    return intervals.rate((squared_distances(sample.vectors["features"], centres) <= radii).any(1), sample.person)


def _compare(made: Sample, real: Sample) -> Figures:
    distance = frechet(made.vectors["features"], real.vectors["features"])
    return {
        "faces": len(made),
        "frechet": distance,
        "kid": kid(made, real),
        "precision": covered(made, real),
        "recall": covered(real, made),
    }


def quality(made: Sample, real: Sample, axes: Mapping[str, Sequence[str]]) -> Figures | None:
    """For two samples with the same labels row by row. The Fréchet distance grows as samples shrink, so all the
    groups of an attribute are cut to one size."""
    if len(made) < LEAST:
        return None
    order, groups = np.random.default_rng(0).permutation(len(made)), {}
    for name in axes:
        members = {group: order[made.labels[name][order] == group] for group in axes[name]}
        if members := {group: rows for group, rows in members.items() if len(rows) >= LEAST}:
            size = min(map(len, members.values()))
            groups[name] = {g: _compare(made.take(rows[:size]), real.take(rows[:size])) for g, rows in members.items()}
    distances = {name: [part["frechet"] for part in parts.values()] for name, parts in groups.items()}
    gaps = {name: max(values) / min(values) for name, values in distances.items() if min(values) > 0}
    return _compare(made, real) | {"groups": groups, "worst_over_best": gaps}
