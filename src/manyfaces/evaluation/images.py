"""Evaluates any labelled folder of faces, by totals alone. Nothing about one photo is reported or kept."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import numpy as np

from manyfaces.data import cutting
from manyfaces.data.cutting import CutFace
from manyfaces.data.labels import AGES, RACES, SEXES, Entry, LeftOut
from manyfaces.data.sources import Sources
from manyfaces.errors import DataError
from manyfaces.evaluation import identity, recognition
from manyfaces.evaluation.bench import Bench, Columns, Figures, Sample, stack
from manyfaces.evaluation.judge import Judge
from manyfaces.evaluation.real import MOST_FACES, RealFaces
from manyfaces.models import folder
from manyfaces.photo.frame import FACE
from manyfaces.photo.reading import SUFFIXES
from manyfaces.training.conditions import age_groups

AXES = {"sex": SEXES, "age": list(AGES), "race": RACES}
SIZE, BATCH = 160, 24
_GROUP = re.compile(rf"(?<![a-z])({'|'.join(group for groups in AXES.values() for group in groups)})(?![a-z])")


def _named(root: Path, path: Path) -> Entry | LeftOut:
    """The groups in a file's path are its labels, and the rest of the path is its identity."""
    name = path.relative_to(root).as_posix()
    text = re.sub(r"middle[ _]aged", "middle-aged", name.lower().removesuffix(path.suffix.lower()))
    named = {axis: set(_GROUP.findall(text)) & set(groups) for axis, groups in AXES.items()}
    if any(len(groups) > 1 for groups in named.values()):
        return LeftOut(name, "its path names two groups of one attribute")
    labels: dict[str, str | float] = {axis: AGES.get(g, g) for axis, groups in named.items() for g in groups}
    return Entry(name, path, _GROUP.sub("", text), "test", labels, frame=FACE)


def _listing(source: Path) -> list[Entry | LeftOut]:
    try:
        return list(Sources([source]))
    except DataError as error:
        if not source.is_dir() or "has no metadata.csv" not in str(error):
            raise
    files = sorted(path for path in source.rglob("[!.]*") if path.suffix.lower() in SUFFIXES)
    return [_named(source, path) for path in files]


def _usable(item: Entry | LeftOut) -> Entry | LeftOut:
    if isinstance(item, Entry) and not item.labels.keys() & AXES.keys():
        return LeftOut(item.name, "it has no label of sex, age or race")
    if isinstance(item, Entry) and item.angle not in ("", "front"):
        return LeftOut(item.name, "it is a side view")
    return item


def _labels(entries: list[Entry]) -> Columns:
    labels = {name: np.array([entry.labels.get(name, "") for entry in entries], object) for name in AXES}
    return labels | {"age": age_groups(np.array([entry.labels.get("age", np.nan) for entry in entries]))}


def _measure(entries: list[Entry], judge: Judge, bench: Bench, lost: list[LeftOut]) -> Sample:
    """Photos are aligned as `prepare` aligns them, a batch at a time."""
    models, seen, kept, vectors, agreement = {"finder": folder.load("finder")}, set(), [], [], []
    for start in bench.steps("Measuring photos", range(0, len(entries), BATCH)):
        faces: list[CutFace] = []
        for cut in (cut for entry in entries[start : start + BATCH] for cut in cutting.face(entry, models, SIZE)):
            if isinstance(cut, LeftOut):
                lost.append(cut)
            elif isinstance(cut, CutFace) and (digest := hashlib.sha256(cut.image.tobytes()).digest()) not in seen:
                seen.add(digest)
                faces.append(cut)
            elif isinstance(cut, CutFace):
                lost.append(LeftOut(cut.entry.name, "it is a copy of another photo"))
        if faces:
            pixels, batch = np.stack([np.asarray(face.image) for face in faces]), [face.entry for face in faces]
            kept += batch
            agreement.append(judge.agrees(pixels, _labels(batch)))
            vectors.append({"features": bench.features.embed(pixels)})
            if recogniser := bench.recogniser:
                chips = [recogniser.chip(x, points=face.points * SIZE) for x, face in zip(pixels, faces, strict=True)]
                vectors[-1]["recogniser"] = recogniser.vectors(chips)
    person = np.unique([entry.person for entry in kept], return_inverse=True)[1]
    return Sample(_labels(kept), person, stack(vectors), stack(agreement))


def _refusal(source: Path, usable: int, lost: list[LeftOut]) -> DataError:
    example = f"; {len(lost):,} left out, such as {lost[0].name}: {lost[0].reason}" if lost else ""
    return DataError(
        f"{source} has no label that {recognition.LEAST} different photos share ({usable:,} usable{example}); "
        "the judge scores labelled sets, never one photo"
    )


def evaluate(source: Path, judge: Judge, bench: Bench, store: Path | None, most: int = MOST_FACES) -> Figures:
    real, listing = RealFaces(store, bench) if store else None, [_usable(item) for item in _listing(source)]
    entries = [item for item in listing if isinstance(item, Entry)]
    lost = [item for item in listing if isinstance(item, LeftOut)]
    if len(entries) < recognition.LEAST:
        raise _refusal(source, len(entries), lost)
    sample = _measure(entries, judge, bench, lost)
    totals = recognition.totals(sample, AXES)
    if not any(totals["groups"].values()):
        raise _refusal(source, len(sample), lost)
    present = {name: list(totals["groups"].get(name) or groups) for name, groups in AXES.items()}
    return {
        "name": source.resolve().name,
        "judge": judge.id,
        **bench.names(),
        "store": real and real.facts(),
        "faces": len(sample),
        "left_out": Counter(re.sub(r"^.*?, line \d+: ", "", item.reason) for item in lost),
        "recognition": totals | {"real": real.recognised(judge, present) if real else None},
        "identity": identity.preserved(sample, AXES),
        **(real.compare(sample, AXES, most) if real else {"quality": None, "distinct": None}),
    }
