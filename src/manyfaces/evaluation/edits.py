"""An editor on held-out adults: after 30 more years, are they the same people, and of the age that was asked for?"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from manyfaces.attributes import Scale
from manyfaces.editing.drawing import layout_of
from manyfaces.editing.subject import Subject
from manyfaces.errors import DataError
from manyfaces.evaluation import heads, intervals
from manyfaces.evaluation.bench import Bench, Columns, Figures, pick, squared_distances, stack
from manyfaces.evaluation.faces import Pixels, Vectors, locate
from manyfaces.evaluation.judge import Judge
from manyfaces.evaluation.real import ADULT, RealFaces
from manyfaces.evaluation.recognition import LEAST
from manyfaces.models.folder import Model
from manyfaces.photo.frame import FACE, HEAD
from manyfaces.photo.reading import Photo
from manyfaces.training.conditions import age_groups
from manyfaces.turning import face_problem

YEARS = 30
TARGETS = {"accepted": 0.9, "age_group": 0.85, "behind": 0.1}
STRANGERS_ACCEPTED = 0.001  # sets the recogniser's threshold
SHOWN = 8
RATES = ("accepted", "age_group", "both")


def threshold(vectors: Vectors, person: NDArray[np.intp]) -> float:
    """The distance within which STRANGERS_ACCEPTED of the pairs of different people lie."""
    strangers = squared_distances(vectors, vectors)[person[:, None] < person]
    return float(np.sqrt(np.quantile(strangers, STRANGERS_ACCEPTED))) if len(strangers) else np.nan


def _totals(scores: Columns) -> Figures:
    rates = {name: intervals.rate(scores[name], scores["person"]) for name in (*RATES, "unedited") if name in scores}
    means: Figures = {
        name: intervals.mean(scores[name], scores["person"]) for name in ("distance", "tone_shift") if name in scores
    }
    return {"faces": len(scores["person"]), **rates, **means}


def _by(scores: Columns, column: str, names: list[str]) -> Figures:
    parts = {name: scores[column] == name for name in names}
    return {name: _totals(pick(scores, rows)) for name, rows in parts.items() if rows.sum() >= LEAST}


def _skin_angle(face: Pixels) -> float:
    head = HEAD.over(FACE.eyes * len(face), FACE.mouth * len(face)).cut(Image.fromarray(face), len(face))
    return heads.skin_angle(np.asarray(head)[..., :3])


def _trial(pixels: Pixels, age: float, models: dict[str, Model]) -> tuple[Pixels, Columns] | None:
    """The face YEARS older than its label says, and what needs no judge. None for one that `edit` would refuse."""
    photo, face = Photo("the face", Image.fromarray(pixels)), locate(pixels, models["finder"])
    if face is None or face_problem(face, photo):
        return None
    subject = Subject(photo, face, models)
    aged, same = (np.asarray(subject.edited(years).image) for years in (age + YEARS, age))
    scores = {
        "age_error": abs(subject.age - age),
        "own_age": abs(same.astype(float) - pixels).mean(),
        "aged": abs(aged.astype(float) - pixels).mean(),
        "tone_shift": _skin_angle(aged) - _skin_angle(pixels),
        "angle": _skin_angle(pixels),
    }
    return aged, {name: np.array([score]) for name, score in scores.items()}


def evaluate(
    store: Path, models: dict[str, Model], judge: Judge, bench: Bench, most: int
) -> tuple[Figures, list[tuple[Pixels, Pixels]]]:
    """The figures, and faces before and after from the lightest skin to the darkest. As for a user who does not say
    how old the photo is, the editor starts from its own estimate."""
    real, scale = RealFaces(store, bench), layout_of(models["editor"]).conditions["age"]
    assert isinstance(scale, Scale)
    faces, ages, oldest = real.store.faces, real.store.face_labels["age"], scale.limits[1] - YEARS
    chosen = np.random.default_rng(0).permutation(real.held_out[ages[real.held_out] <= oldest])[:most]
    trials = {row: _trial(faces[row], ages[row], models) for row in bench.steps("Ageing faces", chosen.tolist())}
    done = {row: trial for row, trial in trials.items() if trial}
    if len(done) < LEAST:
        raise DataError(
            f"{store} holds {len(done)} usable held-out faces aged {ADULT} to {oldest:g}; this needs {LEAST}"
        )

    rows, aged = np.array(list(done)), np.stack([face for face, _ in done.values()])
    scores = stack([scores for _, scores in done.values()]) | {"person": real.all.person[rows]}
    scores["tone"] = np.array([heads.skin_tone(angle) for angle in scores["angle"]])
    scores["asked"] = age_groups(ages[rows] + YEARS)
    if "age" not in judge.groups:
        raise DataError(f"{judge.id} does not judge age")
    for name, shown in (("age_group", aged), ("unedited", faces[rows])):
        scores[name] = judge.agrees(shown, {"age": scores["asked"]})["age"] == 1
    own_group = judge.agrees(faces[rows], {"age": age_groups(ages[rows])})["age"] == 1
    limit = None
    if bench.recogniser:
        before, after = (bench.recogniser.embed(bench.steps("Recognising", list(x))) for x in (faces[rows], aged))
        scores["distance"], limit = np.linalg.norm(after - before, axis=1), threshold(before, scores["person"])
        scores["accepted"] = scores["distance"] < limit
        scores["both"] = scores["accepted"] & scores["age_group"]

    overall, tones = _totals(scores), _by(scores, "tone", list(heads.SKIN_TONES))
    rates = {name: [tone[name].value for tone in tones.values()] for name in RATES[:2] if name in overall and tones}
    figures = {
        "model": models["editor"].id,
        "judge": judge.id,
        "recogniser": bench.names()["recogniser"],
        "store": real.facts(),
        "years": YEARS,
        "ages": [ADULT, oldest],
        "refused": len(trials) - len(done),
        "threshold": limit,
        "targets": TARGETS,
        "overall": overall,
        "skin_tones": tones,
        "behind": {name: max(values) - min(values) for name, values in rates.items()},
        "groups": _by(scores, "asked", judge.groups["age"]),
        "judge_on_real": intervals.rate(own_group, scores["person"]),
        **{name: intervals.mean(scores[name], scores["person"]) for name in ("age_error", "own_age", "aged")},
    }
    by_tone = np.argsort(-scores["angle"])[np.linspace(0, len(rows) - 1, min(SHOWN, len(rows))).round().astype(int)]
    return figures, [(faces[rows[i]], aged[i]) for i in by_tone]
