"""A study's figures as a page."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from markupsafe import Markup
from PIL import Image

from manyfaces.errors import DataError
from manyfaces.evaluation import page, plots
from manyfaces.evaluation.intervals import Estimate
from manyfaces.output.sheets import title
from manyfaces.study import creating, paper, scoring
from manyfaces.study.plan import GENERATED, ORIGINS, REAL, Plan

Figures = Mapping[str, Any]
THUMBNAIL = 88  # pixels
FEW = 10  # participants


def document(folder: Path, plan: Plan, figures: Figures) -> str:
    facts = {
        "Model": plan.settings["model"],
        "Real faces": ", ".join(plan.settings["sources"]),
        "Faces": f"{len(plan.faces)} at {plan.settings['size']} px",
        "Participants": f"{len(figures['participants'])}, of whom {figures['finished']} finished",
        "Answers": figures["answers"],
    }
    if figures["left_out"]:
        facts["Left out"] = ", ".join(figures["left_out"])
    headlines = (
        (f"{title(name)}, {origin}", _points(score[origin], 1), f"paper: {_points(score['paper'][origin], 1)}")
        for name, score in figures["overall"].items()
        for origin in ORIGINS
    )
    caveat = "The paper had other faces and other participants: compare its gap between real and generated with ours."
    if len(figures["participants"]) < FEW:
        caveat += f" With fewer than {FEW} participants, the intervals understate how far other people might differ."
    return page.document(
        "Do people see the sex, age and race that were asked for?",
        facts,
        page.tiles(*headlines),
        page.note(caveat),
        page.section("Real and generated faces", *_overall(figures)),
        page.section("By attribute", *_groups(figures)),
        page.section("By combination", _cells(figures)),
        page.section("The most confused faces", *_confused(folder, plan, figures)),
        page.section("Agreement between participants", _agreement(figures)),
        page.section("Time taken", *_time(figures)),
    )


def _label(groups: Iterable[str]) -> str:
    return ", ".join(map(title, groups))


def _percent(share: Estimate | float) -> Estimate | float:
    if isinstance(share, Estimate):
        return replace(share, value=100 * share.value, low=100 * share.low, high=100 * share.high)
    return 100 * share


def _points(share: Estimate | float, digits: int = 0) -> Markup:
    return page.shown(_percent(share), digits)


def _beside_paper(score: Figures, origin: str, digits: int = 0) -> list[Markup]:
    return [_points(score[origin], digits), _points(score["paper"][origin], digits)]


def _pairs(*groups: str) -> list[tuple[str, str]]:
    return [(group, whose) for group in groups for whose in ("Ours", "Paper")]


def _overall(figures: Figures) -> Iterator[Markup]:
    yield page.text(
        "A score is the percentage of answers that match the label: a data set's for a real face, and the one asked"
        " for in a generated face. Intervals allow for answers that share a face or a participant."
    )
    yield page.table(
        ["Question", *_pairs("Real", "Generated", "Generated minus real")],
        (
            [
                title(name),
                *_beside_paper(score, REAL, 1),
                *_beside_paper(score, GENERATED, 1),
                _points(score["difference"], 1),
                _points(score["paper"][GENERATED] - score["paper"][REAL], 1),
            ]
            for name, score in figures["overall"].items()
        ),
        "The paper's figures are the means of the rows of its Table 5. For age on generated faces it prints 91.04,"
        " but its rows, and the gap that its text gives, make 94.6.",
    )


def _groups(figures: Figures) -> Iterator[Markup]:
    groups = {title(group): scores for axis in figures["groups"].values() for group, scores in axis.items()}
    yield page.text("Each question's score among the faces that have one attribute, as in the paper's Figure 8.")
    for name in figures["overall"]:
        scores = [group[name] for group in groups.values()]
        series = {title(origin): [_percent(score[origin]) for score in scores] for origin in ORIGINS[::-1]}
        series |= {f"Paper, {o}": [_percent(score["paper"][o]) for score in scores] for o in ORIGINS[::-1]}
        yield plots.dots([*groups], series, f"{title(name)} score", f"How often {name} was named as labelled.")


def _cells(figures: Figures) -> Markup:
    columns = [(origin, name) for origin in ORIGINS for name in figures["overall"]]
    return page.table(
        ["Faces", *_pairs(*(f"{title(origin)}: {name}" for origin, name in columns))],
        (
            [_label(cell.split("_")), *(x for origin, name in columns for x in _beside_paper(s[name], origin))]
            for cell, s in (figures["cells"] | {"all": figures["overall"]}).items()
        ),
        f"The paper's Table 5. Each of our scores rests on at most {figures['study']['per_cell']} faces.",
    )


def _confused(folder: Path, plan: Plan, figures: Figures) -> Iterator[Markup]:
    faces = {face.name: face for face in plan.faces}

    def row(mistake: Figures) -> list[object]:
        path = faces[mistake["face"]].path(folder)
        try:
            with Image.open(path) as image:
                picture = page.picture(creating.masked(image, THUMBNAIL, plan.id), path.name)
        except OSError as error:
            raise DataError(f"{path} is missing or damaged") from error
        return [picture, _label(mistake["truth"].values()), title(mistake["taken_for"]), _points(mistake["wrong"])]

    yield page.text("Ranked by the low end of the interval. A real face may be here because its label is wrong.")
    yield page.beside(
        *(
            page.table([title(origin), "Label", "Taken for", "Wrong,\N{NO-BREAK SPACE}%"], map(row, mistakes), labels=3)
            if mistakes
            else page.text(f"No {origin} face was mistaken.")
            for origin, mistakes in figures["confused"].items()
        )
    )


def _agreement(figures: Figures) -> Markup:
    return page.table(
        ["Question", *((title(origin), name) for origin in ORIGINS for name in ("Pairs that agree, %", "Kappa"))],
        (
            [title(name), *(x for a in origins.values() for x in (_points(a["pairs"], 1), page.shown(a["kappa"], 2)))]
            for name, origins in figures["agreement"].items()
        ),
        "Whether people chose alike, whatever the label, on faces that two or more answered. Fleiss's kappa is 0 for"
        " chance and 1 for full agreement. The paper gives neither figure.",
    )


def _time(figures: Figures) -> Iterator[Markup]:
    time, theirs = figures["time"], f"paper: {paper.MINUTES} for 240 faces, from {paper.FASTEST} to {paper.SLOWEST}"
    yield page.text(f"Only time with the face on show counts, and at most {scoring.BREAK} seconds for one face.")
    yield page.tiles(
        ("Minutes to finish", page.shown(time["minutes"], 1), theirs),
        *((f"Seconds for a {origin} face", page.shown(seconds, 1), "") for origin, seconds in time["seconds"].items()),
    )
    yield page.folded(
        "Each participant",
        page.table(
            ["Name", "Answers", "Minutes", *(("Score", title(name)) for name in figures["overall"])],
            (
                [one["name"], one["answers"], page.shown(one["minutes"], 1), *map(_points, one["scores"].values())]
                for one in figures["participants"]
            ),
        ),
    )
