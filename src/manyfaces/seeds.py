"""Seeds, and the random numbers that follow from them."""

import numbers
import secrets
import statistics
import zlib

import numpy as np
from numpy.typing import NDArray

from manyfaces.errors import SettingError

LARGEST = 2**32 - 1
_QUANTILES = np.array([statistics.NormalDist().inv_cdf((i + 0.5) / 256) for i in range(256)], np.float32)


def check(seed: object) -> int:
    """The seed as a plain integer; for None, a new one that is short enough to note down."""
    if seed is None:
        return secrets.randbelow(1_000_000)
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or not 0 <= int(seed) <= LARGEST:
        raise SettingError(f"seed must be a whole number from 0 to {LARGEST}, not {seed!r}")
    return int(seed)


def stream(seed: int, purpose: str) -> np.random.RandomState:
    """A seed's random numbers for one purpose. NumPy has frozen RandomState's output, and not Generator's."""
    return np.random.RandomState([seed, zlib.crc32(purpose.encode())])


def noise(seed: int, length: int) -> NDArray[np.float32]:
    """Normal noise in 256 levels, which is ten times as quick to draw as the exact kind."""
    return _QUANTILES.take(np.frombuffer(stream(seed, "noise").bytes(length), np.uint8))
