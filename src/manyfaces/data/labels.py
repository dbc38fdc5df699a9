"""One photo of a data set with its labels, and how labels are read as people and spreadsheets write them."""

import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from manyfaces.errors import DataError
from manyfaces.photo.frame import Frame

SEXES = ["male", "female"]
RACES = ["white", "black", "asian", "indian"]
AGES = {"young": 24.0, "middle-aged": 46.0, "old": 72.0}  # the years that stand for each group
WORN = ["glasses", "beard"]  # each from 0 to 1
SPLITS = ["train", "validation", "test"]

_WORDS = {
    "sex": {"m": "male", "man": "male", "f": "female", "woman": "female"} | {sex: sex for sex in SEXES},
    "race": {"east asian": "asian", "southeast asian": "asian", "latino hispanic": "other", "middle eastern": "other"}
    | {race: race for race in [*RACES, "other"]},
    "split": {"val": "validation", "valid": "validation"} | {split: split for split in SPLITS},
    "view": {"front": "front", "frontal": "front"}
    | {f"{side} profile": "profile" for side in ("left", "right")}
    | {f"{side} three quarter": "three-quarter" for side in ("left", "right")},
}
_MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "oct": 10, "okt": 10}  # those that an age bin can turn into


@dataclass(frozen=True)
class Entry:
    name: str  # the data set's kind, then the file's place in it
    path: Path
    person: str
    split: str
    labels: dict[str, str | float] = field(default_factory=dict)  # any of sex, age, race and WORN
    shot: str = ""  # in a view set: shared by the views of one sitting
    angle: str = ""  # in a view set: front, three-quarter or profile; the side is read from the image
    frame: Frame | None = None  # where the face probably is, as shares of the width and height


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


def split_of(person: str) -> str:
    """A tenth of all people are held out, whatever else is prepared with them."""
    return "test" if zlib.crc32(person.encode("utf-8", "surrogateescape")) % 10 == 0 else "train"


def word(column: str, text: str) -> str:
    """The standard spelling of a label."""
    key = re.sub(r"(?<=\w)[\s_-]+", " ", text.strip().lower())
    if key not in _WORDS[column]:
        raise DataError(f"its {column} is {text!r}, which is none of: {', '.join(_WORDS[column])}")
    return _WORDS[column][key]


def amount(column: str, text: str) -> float:
    """A label from 0 to 1, or yes or no."""
    key = text.strip().lower().replace(",", ".")
    key = {"yes": "1", "true": "1", "no": "0", "false": "0", "-1": "0"}.get(key, key)
    if not re.fullmatch(r"0(\.\d*)?|1(\.0*)?", key):
        raise DataError(f"its {column} is {text!r}, which is not yes, no or a number from 0 to 1")
    return float(key)


def years(text: str) -> float:
    """An age from a number, a group's name or a bin such as 20-29, even after a spreadsheet took that for a date."""
    key = re.sub(r"\s*[-\N{EN DASH}_]\s*", "-", text.strip().lower()).replace("middle aged", "middle-aged")
    age = None
    if key in AGES:
        age = AGES[key]
    elif re.fullmatch(r"\d+([.,]\d{1,2})?", key):
        age = float(key.replace(",", "."))
    elif match := re.fullmatch(r"more than (\d+)|(\d+) ?\+", key):
        age = float(match[1] or match[2]) + 6
    elif (match := re.fullmatch(r"(\d{1,3})-(\d{1,3})", key)) and int(match[1]) <= int(match[2]):
        age = (int(match[1]) + int(match[2])) / 2
    else:
        parts = {int(n) % 2000 for n in re.findall(r"\d+", key)} | {n for m, n in _MONTHS.items() if m in key}
        age = next(((low + high) / 2 for low, high in ((3, 9), (10, 19)) if {low, high} <= parts), None)
    if age is None or age > 120:
        raise DataError(f"its age is {text!r}, which is not years up to 120, a bin such as 20-29, or a group")
    return age
