"""Builds a study: as many generated faces as real ones, in files that do not say which is which."""

import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from manyfaces import seeds
from manyfaces.data.store import Store
from manyfaces.errors import OutputError
from manyfaces.output import files, marking
from manyfaces.portraits import Identity
from manyfaces.study import choosing
from manyfaces.study.answers import Answers
from manyfaces.study.plan import GENERATED, IMAGES, INDEX, REAL, Face, Plan

NOTE = "One of a blind set of real photographs and generated faces. This file does not say which it is."


def create(
    store: Path,
    folder: Path,
    *,
    per_cell: int = 5,
    participants: int = 20,
    same_people: bool = False,
    seed: int | None = None,
    variety: float | None = None,
    model: Path | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Plan:
    """Writes the study whole or not at all."""
    _check_free(folder, force)
    first, real = Identity(seed, variety, model), Store(store)
    study, size = secrets.token_hex(6), min(real.size, first.model.size)
    total = 2 * per_cell * len([*first.layout.cells()])
    names = (f"{number + 1:0{len(str(total))}}" for number in seeds.stream(first.seed, "names").permutation(total))
    made = []
    for name, (image, origin, truth, source) in zip(names, _faces(real, first, per_cell, same_people), strict=True):
        # Not compressed: a generated face is smoother than a photo, and would make a shorter file.
        content = marking.encode(masked(image, size, study), compress_level=0)
        made.append((Face(name, origin, truth, source), content))
        progress(len(made), total)
    made.sort(key=lambda pair: pair[0].name)  # only now are they written, so files' times follow their names
    settings = {
        "seed": first.seed,
        "per_cell": per_cell,
        "same_people": same_people,
        "size": size,
        "model": first.model.id,
        "variety": first.variety,
        "store": real.id,
        "sources": real.sources,
    }
    plan = Plan(study, first.layout.axes, settings, [face for face, _ in made])

    with files.replacing_folder(folder) as new:
        new.chmod(0o700)  # it holds the truth and the links
        (new / IMAGES).mkdir()
        for face, content in made:
            face.path(new).write_bytes(content)
        plan.save(new)
        Answers.begin(new).invite(unnamed=participants)
        _check_free(folder, force)  # a first answer may have come meanwhile
    return plan


def masked(image: Image.Image, size: int, study: str) -> Image.Image:
    """A face in the portrait frame, at the study's size and with the one mark that all of its images share."""
    pixels = image.convert("RGB").resize((size, size), Image.Resampling.LANCZOS)
    return marking.mark(pixels, marking.MIXED, {"study": study, "note": NOTE})


def _faces(
    store: Store, first: Identity, per_cell: int, same_people: bool
) -> Iterator[tuple[Image.Image, str, dict[str, str], dict[str, Any]]]:
    """Each face's pixels, origin, truth and source."""
    cells = list(choosing.real_faces(store, first.layout, per_cell, first.seed))  # a thin cell fails before any drawing
    for number, (cell, rows) in enumerate(cells):
        for place, row in enumerate(rows):
            source = {column: store.face_labels[column][row] for column in ("name", "split")}
            yield Image.fromarray(store.faces[row]), REAL, cell, source
            step = place if same_people else number * per_cell + place
            identity = first.with_seed((first.seed + step) % (seeds.LARGEST + 1))
            attributes = identity.attributes(**cell, **choosing.likeness(store, first.layout, row))
            yield next(identity.draw([attributes])), GENERATED, cell, identity.record(attributes)


def _check_free(folder: Path, force: bool) -> None:
    if (folder / INDEX).exists():
        if any(participant.done for participant in Answers(folder).participants()):
            raise OutputError(f"{folder} holds answers, which even --force does not replace; choose another folder")
        files.refuse_existing([folder], force)
    elif folder.is_file() or any(folder.glob("*")):
        raise OutputError(f"{folder} holds other files; a study needs a folder of its own")
