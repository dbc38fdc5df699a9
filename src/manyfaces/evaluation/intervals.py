"""Figures with their 95% confidence intervals.

Observations often come in `clusters`: the 24 faces of one latent, the photos of one person, the answers of one
rater. They then say less than as many independent ones would, and each interval widens to match.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

LEVEL = 0.95
_UPPER = (1 + LEVEL) / 2


@dataclass(frozen=True)
class Estimate:
    """A figure from `n` observations. Whatever they cannot give is NaN, and null in a report."""

    value: float
    low: float
    high: float
    n: int

    def within(self, least: float, most: float) -> "Estimate":
        """With its interval cut to the values that the figure can take."""
        low, high = np.clip([self.low, self.high], least, most).tolist()
        return Estimate(self.value, low, high, self.n)


NOTHING = Estimate(np.nan, np.nan, np.nan, 0)


def _variance_of_mean(values: NDArray[np.float64], clusters: ArrayLike | None) -> tuple[float, int]:
    """The cluster-robust variance, and the number of clusters."""
    index = np.arange(len(values)) if clusters is None else np.unique(np.ravel(clusters), return_inverse=True)[1]
    sums = np.bincount(index, values - values.mean())
    count = len(sums)
    return (float(sums @ sums) / len(values) ** 2 * count / (count - 1) if count > 1 else np.nan), count


def rate(hits: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """The share of true values, with Wilson's interval at the effective sample size (Kish, 1965)."""
    values = np.ravel(hits).astype(float)
    if not len(values):
        return NOTHING
    share, size = float(values.mean()), float(len(values))
    if clusters is not None:
        variance, count = _variance_of_mean(values, clusters)
        if count == 1 or share in (0, 1):  # with no spread to go by, each cluster counts as one observation
            size = count
        else:
            size = float(np.clip(share * (1 - share) / max(variance, 1e-12), count, size))
    weight = stats.norm.ppf(_UPPER) ** 2 / size
    centre = (share + weight / 2) / (1 + weight)
    half = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    low, high = float(np.clip(centre - half, 0, share)), float(np.clip(centre + half, share, 1))
    return Estimate(share, low, high, len(values))


def mean(values: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """The mean of the values that are not NaN, with Student's interval."""
    numbers = np.ravel(values).astype(float)
    known = ~np.isnan(numbers)
    if not known.any():
        return NOTHING
    variance, count = _variance_of_mean(numbers[known], None if clusters is None else np.ravel(clusters)[known])
    centre, half = float(numbers[known].mean()), float(stats.t.ppf(_UPPER, count - 1) * np.sqrt(variance))
    return Estimate(centre, centre - half, centre + half, int(known.sum()))


def bootstrap(statistic: Callable[[NDArray[np.intp]], Any], count: int, rounds: int = 500) -> Estimate:
    """Any statistic of `count` independent units, with the percentile interval. It is given the units' numbers."""
    if not count:
        return NOTHING
    value, rng = float(statistic(np.arange(count))), np.random.default_rng(0)
    if count == 1:
        return Estimate(value, np.nan, np.nan, 1)
    low, high = np.nanquantile(
        [statistic(rng.integers(count, size=count)) for _ in range(rounds)], [1 - _UPPER, _UPPER]
    )
    return Estimate(value, float(low), float(high), count)


def average(parts: Sequence[Estimate]) -> Estimate:
    """The plain mean of independent estimates, however many observations each has (Zou and Donner, 2008)."""
    if not (known := [part for part in parts if part.n]):
        return NOTHING
    value, low, high = np.array([(part.value, part.low, part.high) for part in known]).T / len(known)
    centre, below, above = float(value.sum()), float(np.linalg.norm(value - low)), float(np.linalg.norm(high - value))
    return Estimate(centre, centre - below, centre + above, sum(part.n for part in known))


def ratio(top: Estimate, bottom: Estimate) -> Estimate:
    """The ratio of two independent means, by the delta method."""
    if not (top.value > 0 and bottom.value > 0):
        return NOTHING
    value = top.value / bottom.value
    half = value * float(np.hypot(top.high / top.value - 1, bottom.high / bottom.value - 1))
    return Estimate(value, value - half, value + half, top.n)
