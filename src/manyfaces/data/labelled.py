"""Photos with a teacher's labels, as `tools/label_with_teachers.py` writes them: the finder's and matte's data."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from manyfaces.errors import DataError
from manyfaces.photo.landmarks import POINT_COUNT


@lru_cache(maxsize=24_000)
def _decoded(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGBA" if image.has_transparency_data else "RGB")


@dataclass(frozen=True)
class Labelled:
    file: Path
    points: NDArray[np.complex128]  # of the main face; NaN where unknown, and all NaN in a scene
    pose: tuple[float, float, float]  # yaw, pitch and smile; NaN where unknown
    others: list[tuple[complex, complex]]  # eyes and mouth of every other face
    mask: Path | None

    @property
    def is_scene(self) -> bool:
        return bool(np.isnan(self.points[0]))

    def image(self) -> Image.Image:
        return _decoded(self.file)

    def person(self) -> Image.Image | None:
        """The teacher's mask of the person."""
        return _decoded(self.mask).getchannel(0) if self.mask else None


def _parse(row: dict[str, Any], folder: Path) -> Labelled:
    points = np.full(POINT_COUNT, np.nan, complex)
    known = [complex(*p) for p in row.get("anchors", []) + row.get("points", [])]
    points[: len(known)] = known
    yaw, pitch, smile = (row.get(name, np.nan) for name in ("yaw", "pitch", "smile"))
    others = [(complex(*eyes), complex(*mouth)) for eyes, mouth in row["others"]]
    mask = folder / row["mask"] if "mask" in row else None
    return Labelled(folder / row["file"], points, (yaw, pitch, smile), others, mask)


class LabelledPhotos:
    """Every row of every `.jsonl` file in a folder."""

    def __init__(self, folder: Path) -> None:
        lines = [line for file in sorted(folder.glob("*.jsonl")) for line in file.read_text("utf-8").splitlines()]
        try:
            rows = [_parse(json.loads(line), folder) for line in lines]
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{folder}: a label line is not as docs/training.md describes ({error!r})") from error
        self.id = hashlib.sha256("".join(lines).encode()).hexdigest()[:12]
        self.sources = sorted(file.stem for file in folder.glob("*.jsonl"))
        self.faces = [row for row in rows if not row.is_scene]
        self.scenes = [row for row in rows if row.is_scene and not row.others]
        self.crowds = [row for row in rows if row.is_scene and row.others]
        if not self.faces or not self.scenes:
            raise DataError(f"{folder} needs .jsonl labels of faces, and of scenes without faces")
