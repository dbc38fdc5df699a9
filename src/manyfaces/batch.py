"""Turns many photos, each into a folder of its own. One bad photo does not stop the rest."""

import itertools
import os
import unicodedata
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from manyfaces.errors import ManyfacesError, OutputError, PhotoError
from manyfaces.models.folder import Models, choose
from manyfaces.output.files import refuse_existing
from manyfaces.photo.reading import SUFFIXES
from manyfaces.turning import KINDS, NAMES, Views, check_options, views


@dataclass(frozen=True)
class Turned:
    photo: Path
    folder: Path
    faces: int


def photos_in(folder: Path) -> list[Path]:
    """The images directly inside a folder, by name, without hidden files."""
    try:
        found = [p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != "." and not p.is_dir()]
    except OSError as error:
        raise PhotoError(f"{folder}: {error.strerror}") from error
    if not found:
        raise PhotoError(f"{folder}: no photos lie directly in this folder")
    return sorted(found)


def folder_names(photos: Iterable[Path]) -> list[str]:
    """Each photo's stem, with -2, -3, ... where an earlier photo has it too, even on a disk that ignores case."""

    def key(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    stems = [photo.stem.rstrip(". ") or "photo" for photo in photos]
    reserved, used, names = set(map(key, stems)), set(), []
    for stem in stems:
        numbered = (f"{stem}-{n}" for n in itertools.count(2))
        names.append(next(n for n in numbered if key(n) not in reserved) if key(stem) in used else stem)
        used.add(key(stem))
        reserved.add(key(names[-1]))
    return names


def turn_files(
    sources: Iterable[Path], output: Path, *, face: int, size: int | None, model: Models, force: bool
) -> Iterator[Turned | ManyfacesError]:
    """The outcome for each photo, in order. A source may be a folder of photos."""
    check_options(face, size)
    choose(KINDS, model)  # so that a bad folder is reported once
    photos: dict[str, Path] = {}
    for source in sources:
        try:
            for photo in photos_in(source) if os.path.isdir(source) else [source]:
                photos.setdefault(os.path.abspath(photo), photo)
        except PhotoError as error:
            yield error

    def turn(photo: Path, name: str) -> Turned | ManyfacesError:
        try:
            refuse_existing(Views.paths(output / name, NAMES), force)
            result = views(photo, face=face, size=size, model=model)
            result.save(output / name, force=force)
        except PhotoError as error:
            return error
        except OutputError as error:
            return OutputError(f"{photo}: {error}")
        return Turned(photo, output / name, result.faces)

    with ThreadPoolExecutor(2) as pool:  # one photo is read or written while another is in the networks
        try:
            yield from pool.map(turn, photos.values(), folder_names(photos.values()))
        finally:
            pool.shutdown(cancel_futures=True)
