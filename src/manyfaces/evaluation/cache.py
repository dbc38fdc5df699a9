"""Keeps measured vectors between runs. It holds features of a store's faces and measures of generated ones, and
never what a judge or a recogniser made of a real person."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from manyfaces.evaluation.faces import Vectors

FILE = "features-1.sqlite"  # the number changes whenever a measure does


def usual_folder() -> Path:
    """MANYFACES_CACHE, or else `manyfaces` among the user's caches."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "manyfaces")
    return Path(os.environ.get("MANYFACES_CACHE") or caches).expanduser()


class Cache:
    """Without a folder it keeps nothing. One that cannot be read or written only costs time."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def _open(self) -> closing[sqlite3.Connection]:
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
        base = sqlite3.connect(self.folder / FILE if self.folder else ":memory:")
        try:
            base.execute("CREATE TABLE IF NOT EXISTS vectors (key, item, vector, PRIMARY KEY (key, item))")
        except sqlite3.Error:
            base.close()
            raise
        return closing(base)

    def rows(self, key: str, items: NDArray[np.intp], measure: Callable[[NDArray[np.intp]], Vectors]) -> Vectors:
        """A vector for each item. `key` names all that they depend on, and `measure` is given those that are new."""
        held: dict[int, bytes] = {}
        wanted = list(dict.fromkeys(items.tolist()))
        with suppress(OSError, sqlite3.Error), self._open() as base:
            query = "SELECT item, vector FROM vectors WHERE key = ? AND item = ?"
            held |= (row for item in wanted for row in base.execute(query, (key, item)))
        if new := [item for item in wanted if item not in held]:
            held |= zip(new, (row.astype("<f4").tobytes() for row in measure(np.array(new))), strict=True)
            with suppress(OSError, sqlite3.Error), self._open() as base, base:
                base.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", [(key, item, held[item]) for item in new])
        return np.stack([np.frombuffer(held[item], "<f4") for item in items.tolist()])
