"""Draws one sheet of the views of 32 fixed, hard inputs, to look at after each training run.

    python benchmarks/hard_views.py FFHQ FAIRFACE SHEET.png [MODEL]

FFHQ is a folder of that set's images, at any size, and FAIRFACE the folder that holds `val`. The view model trains on
none of these photos.
"""

import sys
from pathlib import Path

from PIL import Image

import manyfaces
from manyfaces.output import marking, sheets
from manyfaces.photo.reading import read
from manyfaces.turning import NAMES

TILE = 160
FFHQ = {
    "long hair": (59, 66, 110, 174, 93),
    "glasses": (69, 83, 25),
    "beard": (42, 142),
    "hat": (11, 98),
    "child": (13, 178),
    "old": (79, 132),
    "bald": (82,),
    "short hair": (103,),
}
FAIRFACE = {"child": (165,), "old": (202, 326), "glasses": (411,), "tight crop": (357, 818)}
PORTRAITS = [
    {"sex": "female", "age": 24, "race": "white"},
    {"sex": "male", "age": 24, "race": "black"},
    {"sex": "female", "age": 46, "race": "asian"},
    {"sex": "male", "age": 46, "race": "indian", "beard": 1},
    {"sex": "female", "age": 72, "race": "black"},
    {"sex": "male", "age": 72, "race": "white", "glasses": 1},
    {"sex": "female", "age": 8, "race": "indian"},
    {"sex": "male", "age": 8, "race": "asian"},
]


def main(ffhq: Path, fairface: Path, output: Path, model: Path | None = None) -> None:
    files = [next(ffhq.rglob(f"{number:05d}.*")) for numbers in FFHQ.values() for number in numbers]
    files += [fairface / "val" / f"{number}.jpg" for numbers in FAIRFACE.values() for number in numbers]
    photos = [read(file).pixels for file in files] + [manyfaces.portrait(i, **a) for i, a in enumerate(PORTRAITS)]
    strips: list[list[Image.Image]] = [
        [photo.resize((TILE, TILE)), *manyfaces.views(photo, size=TILE, model=model).values()] for photo in photos
    ]
    headings = [[sheets.title(name)] for name in ("input", *NAMES)] * 2
    rows = [left + right for left, right in zip(strips[:16], strips[16:], strict=True)]
    page = sheets.sheet(rows, headings, [], "Made by manyfaces. Every view is an estimate, not evidence.")
    marking.save({output: marking.mark(page, marking.FROM_PHOTO, {})}, force=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
