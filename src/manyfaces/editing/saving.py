"""Edits a photo's file into new files: all of them, or none if one exists."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from manyfaces.editing.asking import Order
from manyfaces.editing.subject import Edited
from manyfaces.output import marking
from manyfaces.output.files import refuse_existing
from manyfaces.turning import NAMES, Views


@dataclass(frozen=True)
class Saved:
    path: Path
    views: Path | None
    from_age: float
    faces: int


def file_name(photo: Path, order: Order) -> str:
    """Such as me-age-70.jpg. It keeps the photo's format where that can be written."""
    age = None if order.strip else order.ages[0]
    changes = [f"{name}-{value:g}" for name, value in {"age": age, "smile": order.smile}.items() if value is not None]
    face = [f"face-{order.face}"] if order.face > 1 else []
    suffix = photo.suffix.lower() if photo.suffix.lower() in marking.FORMATS and not order.strip else ".png"
    return "-".join([photo.stem, *face, *(["ages"] if order.strip else []), *changes]) + suffix


def edit_file(photo: Path, output: Path, order: Order, views: bool, force: bool) -> Saved:
    """`output` is a file, or a folder that exists. Views go into a folder beside the file."""
    path = output / file_name(photo, order) if (output := output.expanduser()).is_dir() else output
    marking.format_of(path)
    home = path.with_name(f"{path.stem}-views")
    folders = [home / f"age-{age:g}" if order.strip else home for age in order.ages] if views else []
    refuse_existing([path, *(file for folder in folders for file in Views.paths(folder, NAMES))], force)
    subject, faces = order.subject(photo)
    files: dict[Path, Image.Image] = {}

    def turned(index: int, result: Edited) -> Edited:
        files.update(order.views(result).files(folders[index]) if views else {})
        return result

    picture = order.picture(subject, (turned(*numbered) for numbered in enumerate(order.results(subject))))
    marking.save({path: picture} | files, force)
    return Saved(path, home if views else None, subject.age, faces)
