"""Statistics of ratings, in which every rater sees every face."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces.evaluation import intervals
from manyfaces.evaluation.intervals import NOTHING, Estimate


class Hits:
    """Right and wrong answers. Those that share a face, a rater or anything else in `clusterings` (faces first) go
    together. How strongly is estimated once, from all of them: a cell's five faces could not tell."""

    def __init__(self, hits: NDArray[np.bool_], clusterings: Sequence[NDArray[Any]]) -> None:
        self._hits, self._clusterings = hits, [np.unique(labels, return_inverse=True)[1] for labels in clusterings]
        if 0 < hits.sum() < len(hits):
            self._correlations = [_correlation(hits, clusters) for clusters in self._clusterings]
        else:  # nothing to go by, so each face counts once
            self._correlations = [1.0] + [0.0] * (len(clusterings) - 1)

    def rate(self, chosen: NDArray[np.bool_]) -> Estimate:
        """The share that is right among the chosen answers, with Wilson's interval at Kish's effective sample size."""
        if not (count := int(chosen.sum())):
            return NOTHING
        sizes = (np.bincount(clusters[chosen]) for clusters in self._clusterings)
        effect = 1 + sum(rho * (size @ size / count - 1) for rho, size in zip(self._correlations, sizes, strict=True))
        share = float(self._hits[chosen].mean())
        spread = intervals.rate(np.full(max(1, round(count / effect)), share))
        return replace(spread, value=share, n=count)


def _correlation(hits: NDArray[np.bool_], clusters: NDArray[np.intp]) -> float:
    """The correlation between two answers of one cluster, by the method of moments."""
    scaled = (hits - hits.mean()) / hits.std()
    sizes, sums = np.bincount(clusters), np.bincount(clusters, scaled)
    if len(sizes) in (1, len(hits)):
        return 0.0
    products = sums @ sums * len(sizes) / (len(sizes) - 1) - len(hits)
    return float(np.clip(products / (sizes @ sizes - len(hits)), 0, 1))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The first rate less the second, with Newcombe's (1998) interval."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above, first.n + second.n)


def agreement(votes: NDArray[np.intp]) -> dict[str, Estimate]:
    """From each face's count of each choice: how often two raters agree, and Fleiss's kappa."""
    votes = votes[votes.sum(1) > 1]
    raters = votes.sum(1)
    agreeing, shares = (votes * (votes - 1)).sum(1) / (raters * (raters - 1)), votes / raters[:, None]

    def kappa(faces: NDArray[np.intp]) -> float:
        chance = float(np.square(shares[faces].mean(0)).sum())
        return (agreeing[faces].mean() - chance) / (1 - chance) if chance < 1 else math.nan

    varied = np.count_nonzero(votes.sum(0)) > 1
    return {
        "pairs": intervals.rate(agreeing),
        "kappa": intervals.bootstrap(kappa, len(votes)) if varied else NOTHING,
    }
