"""A prepared store: raw pixels that are memory-mapped, so that a set may be larger than memory, and their tables."""

import csv
import hashlib
import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces.data.cutting import CutFace, CutHeads
from manyfaces.data.labels import WORN, LeftOut
from manyfaces.errors import DataError
from manyfaces.photo.landmarks import POINT_COUNT

FORMAT = 1
INDEX, LEFT_OUT = "store.json", "left-out.csv"
WORDS = ["name", "person", "split", "sex", "race"]
NUMBERS = ["age", *WORN, "yaw", "pitch", "smile", "sharpness", "natural", "padded", "spot"]
_COLUMNS = {"faces": WORDS + NUMBERS, "heads": ["name", "person", "split", "mirrored"], "left-out": ["name", "reason"]}


class StoreWriter:
    """Appends to a new store's files. Every name begins with its data set's kind, so no cell reads as a formula."""

    def __init__(self, folder: Path, size: int, stack: ExitStack) -> None:
        self.folder, self.size, self.digest = folder, size, hashlib.sha256()
        self.counts: Counter[str] = Counter()
        self.sources: Counter[str] = Counter()
        self.raw = {
            name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in ("faces", "points", "heads")
        }
        self.tables = {}
        for name, columns in _COLUMNS.items():
            file = (folder / f"{name}.csv").open("w", encoding="utf-8", errors="backslashreplace", newline="")
            self.tables[name] = csv.DictWriter(stack.enter_context(file), columns)
            self.tables[name].writeheader()

    def add(self, item: CutFace | CutHeads | LeftOut) -> None:
        if isinstance(item, LeftOut):
            self.tables["left-out"].writerow(vars(item))
            return
        if isinstance(item, CutFace):
            table, entry, raw = "faces", item.entry, {"faces": item.image.tobytes(), "points": item.points.tobytes()}
            row: dict[str, Any] = entry.labels | {name: round(value, 3) for name, value in item.measures.items()}
        else:
            table, entry, raw = "heads", item.front, {"heads": b"".join(image.tobytes() for image in item.images)}
            row = {"mirrored": item.mirrored}
        row |= {"name": entry.name, "person": entry.person, "split": entry.split}
        self.tables[table].writerow(row)
        self.digest.update(json.dumps(row, sort_keys=True).encode())
        for name, content in raw.items():
            self.raw[name].write(content)
            self.digest.update(content)
        self.counts[table] += 1
        self.sources[entry.name.split("/")[0]] += 1

    def finish(self) -> None:
        index = {
            "format": FORMAT,
            "id": self.digest.hexdigest()[:12],
            "size": self.size,
            "sources": sorted(self.sources),
        }
        counts = {name: self.counts[name] for name in ("faces", "heads")}
        (self.folder / INDEX).write_text(json.dumps(index | counts, indent=2) + "\n", "utf-8")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / INDEX).is_file():
            raise DataError(f"{folder} is not a store; make one with `manyfaces prepare`")
        try:
            index = json.loads((folder / INDEX).read_bytes())
            if index["format"] > FORMAT:
                raise DataError(f"{folder} was prepared by a newer manyfaces; upgrade to use it")
            self.id: str = index["id"]
            self.size: int = index["size"]
            self.sources: list[str] = index["sources"]
            self.faces = self._map("faces", np.uint8, index["faces"], self.size, self.size, 3)
            self.points = self._map("points", np.complex64, index["faces"], POINT_COUNT)
            self.heads = self._map("heads", np.uint8, index["heads"], 5, self.size, self.size, 4)
            self.face_labels, self.head_labels = (self._table(name, index[name]) for name in ("faces", "heads"))
        except (OSError, ValueError, KeyError) as error:
            raise DataError(f"{folder} is damaged ({error}); prepare it again") from error

    def _map(self, name: str, dtype: type[Any], *shape: int) -> NDArray[Any]:
        return np.memmap(self.folder / f"{name}.bin", dtype, "r", shape=shape) if shape[0] else np.zeros(shape, dtype)

    def _table(self, name: str, count: int) -> dict[str, NDArray[Any]]:
        """Columns: words are "" and numbers NaN where unknown."""
        with (self.folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        if len(rows) != count:
            raise ValueError(f"{name}.csv has {len(rows)} rows for {count} {name}")
        columns = {key: [row[i] for row in rows] for i, key in enumerate(header)}
        return {
            key: np.array(cells, object) if key in WORDS else np.array([float(cell or "nan") for cell in cells])
            for key, cells in columns.items()
        }

    def rows(self, table: str, *splits: str) -> NDArray[np.intp]:
        """The faces or heads of some splits."""
        labels = self.face_labels if table == "faces" else self.head_labels
        return np.flatnonzero(np.isin(labels["split"], splits))
