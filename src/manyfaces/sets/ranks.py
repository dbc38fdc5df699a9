"""The processes that `torchrun` starts. They share nothing but the set's folder."""

import os
import time
from collections.abc import Callable

from manyfaces.errors import OutputError, SettingError

PATIENCE = 1800  # seconds without a sign of life


def place() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    rank, world = os.environ.get("RANK", "0"), os.environ.get("WORLD_SIZE", "1")
    if not (rank.isdecimal() and world.isdecimal() and int(rank) < int(world)):
        raise SettingError(f"RANK must be a whole number below WORLD_SIZE, not {rank!r} of {world!r}")
    return int(rank), int(world)


def wait(left: Callable[[], int], what: str) -> None:
    """Returns once nothing is `left`. Gives up if that number stands still for too long."""
    last, since = None, 0.0
    while now := left():
        if now != last:
            last, since = now, time.monotonic()
        elif time.monotonic() - since > PATIENCE:
            raise OutputError(f"gave up waiting for {what}; all ranks must run, and see the same folder")
        time.sleep(0.05)
