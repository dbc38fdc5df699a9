"""Writes a study's report, and every answer as a line of CSV."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from manyfaces.errors import DataError, SettingError
from manyfaces.evaluation import report
from manyfaces.output import files
from manyfaces.study import scoring, sections
from manyfaces.study.answers import Answer, Answers
from manyfaces.study.plan import ORIGINS, Plan

TABLE = "answers.csv"


def write(folder: Path, output: Path, finished: bool, without: Sequence[str], force: bool) -> list[str]:
    """Returns a summary. `finished` counts only those who answered every face, and `without` names others to omit."""
    study = Answers(folder)
    report.claim(output, force)
    files.refuse_existing([output / TABLE], force)
    for name in set(without) - {participant.name for participant in study.participants()}:
        raise SettingError(f"there is no participant called {name!r}")
    plan, stored = study.plan, study.all()
    done = {answer.participant: answer.place for answer in stored}
    left_out = [name for name, count in done.items() if name in without or (finished and count < len(plan.faces))]
    if not (answers := [answer for answer in stored if answer.participant not in left_out]):
        raise DataError(f"{folder} has no answers {'but those that were left out' if stored else 'yet'}")

    figures = scoring.figures(plan, answers)
    figures["left_out"] = left_out
    path = report.write(output, "study", figures, sections.document(folder, plan, figures), force)
    files.write(output / TABLE, _table(plan, answers))
    lines = [f"answers: {len(answers):,}, participants: {len(done) - len(left_out)}, finished: {figures['finished']}"]
    for name, score in figures["overall"].items():
        for origin in ORIGINS:
            if (rate := score[origin]).n:
                ours = f"{rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})"
                lines.append(f"{name}, {origin}: {ours}; the paper has {score['paper'][origin]:.1%}")
    return [*lines, f"wrote {path}, with {report.FIGURES} and {TABLE} beside it"]


def _table(plan: Plan, answers: Sequence[Answer]) -> bytes:
    faces = {face.name: face for face in plan.faces}
    table = csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    labels = (f"{kind}_{name}" for kind in ("true", "chosen") for name in plan.questions)
    table.writerow(["participant", "place", "file_name", "origin", *labels, "milliseconds", "stored_at"])
    for answer in answers:
        face = faces[answer.face]
        groups = (given[name] for given in (face.truth, answer.choices) for name in plan.questions)
        where = face.path(Path()).as_posix(), face.origin
        table.writerow(
            [_inert(answer.participant), answer.place, *where, *groups, answer.milliseconds, answer.stored_at]
        )
    return text.getvalue().encode("utf-8-sig")  # without the byte-order mark, Excel garbles names


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. Removing one leading apostrophe always restores it."""
    return f"'{text}" if text.startswith(tuple("=+-@'")) else text
