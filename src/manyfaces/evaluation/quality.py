"""How close a set of faces is to real ones, and how much of their variety it covers."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import linalg

from manyfaces.evaluation import intervals
from manyfaces.evaluation.bench import Figures, Sample, squared_distances
from manyfaces.evaluation.faces import Vectors
from manyfaces.evaluation.intervals import Estimate

LEAST, NEIGHBOURS, BLOCKS = 10, 3, 10


def frechet(first: Vectors, second: Vectors) -> float:
    """Between Gaussians fitted to each (Heusel et al., 2017). The trace of the root of the covariances' product is
    the sum of the singular values of the product of their factors, which stays exact when they are singular."""
    means = [x.mean(0, dtype=float) for x in (first, second)]
    a, b = (np.linalg.qr((x - m) / np.sqrt(len(x) - 1), "r") for x, m in zip((first, second), means, strict=True))
    spread = (a**2).sum() + (b**2).sum() - 2 * linalg.svdvals(a @ b.T).sum()
    return max(0.0, float(((means[0] - means[1]) ** 2).sum() + spread))


def _mmd(first: Vectors, second: Vectors) -> float:
    def kernel(a: Vectors, b: Vectors) -> float:
        values = (a.astype(float) @ b.T / a.shape[1] + 1) ** 3
        return values.mean(where=~np.eye(len(a), dtype=bool)) if a is b else values.mean()

    return kernel(first, first) + kernel(second, second) - 2 * kernel(first, second)


def kid(first: Vectors, second: Vectors) -> Estimate:
    """The unbiased MMD² under a cubic kernel (Bińkowski et al., 2018), averaged over disjoint blocks."""
    rng, count = np.random.default_rng(0), min(BLOCKS, len(first) // 2, len(second) // 2)
    blocks = (np.array_split(rng.permutation(x), count) for x in (first, second))
    return intervals.mean([_mmd(a, b) for a, b in zip(*blocks, strict=True)])


def covered(sample: Sample, by: Sample) -> Estimate:
    """The share of a sample that lies in the other's nearest-neighbour balls (Kynkäänniemi et al., 2019)."""
    centres = by.vectors["features"]
    radii = np.partition(squared_distances(centres, centres), NEIGHBOURS, 1)[:, NEIGHBOURS]
    return intervals.rate((squared_distances(sample.vectors["features"], centres) <= radii).any(1), sample.person)


def _compare(made: Sample, real: Sample) -> Figures:
    ours, theirs = made.vectors["features"], real.vectors["features"]
    figures = {"faces": len(made), "frechet": frechet(ours, theirs), "kid": kid(ours, theirs)}
    return figures | {"precision": covered(made, real), "recall": covered(real, made)}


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
