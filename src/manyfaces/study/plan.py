"""A study's folder, and the truth about each of its faces."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from manyfaces.errors import DataError

FORMAT = 1
INDEX, IMAGES, ANSWERS = "study.json", "images", "answers.sqlite"
REAL, GENERATED = ORIGINS = "real", "generated"


@dataclass(frozen=True)
class Face:
    name: str  # its place in a shuffle, which says nothing about it
    origin: str
    truth: dict[str, str]  # the right choice for each question
    source: dict[str, Any]  # all that redraws a generated face, or a real one's name and split in its store

    def path(self, folder: Path) -> Path:
        return folder / IMAGES / f"{self.name}.png"


@dataclass(frozen=True)
class Plan:
    id: str
    questions: dict[str, list[str]]  # the choices for each
    settings: dict[str, Any]  # what made the study
    faces: list[Face]

    def save(self, folder: Path) -> None:
        (folder / INDEX).write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n", "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        if not (folder / INDEX).is_file():
            raise DataError(f"{folder} is not a study; make one with `manyfaces study create`")
        try:
            index = json.loads((folder / INDEX).read_bytes())
            check_format(folder, index["format"])
            return cls(index["id"], index["questions"], index["settings"], [Face(**face) for face in index["faces"]])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise DataError(f"{folder / INDEX} is damaged ({error!r})") from error

    def order(self, key: str) -> list[Face]:
        """The faces as one participant sees them. Part of the format: a half-done study resumes under any release."""
        return sorted(self.faces, key=lambda face: hashlib.sha256(f"{key}/{face.name}".encode()).digest())


def check_format(path: Path, format: int) -> None:
    if format > FORMAT:
        raise DataError(f"{path} has format {format}, from a newer manyfaces; upgrade to use it")
