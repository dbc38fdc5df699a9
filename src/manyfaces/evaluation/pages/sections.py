"""The sections that the pages of a portrait model and of a folder of images share."""

from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from manyfaces.evaluation import page, paper, plots
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.recognition import LEAST
from manyfaces.output.sheets import title

SPACES = {"features": "Generic features", "recogniser": "Face recogniser", "thumbnails": "Thumbnails"}
NO_RECOGNISER = "No face recogniser was used: every identity figure is in generic features. --recogniser adds one."
NO_STORE = "No store was given, so quality and likeness to real faces are not measured. --store adds them."
TRAINED_AGAINST = "{} was trained against these features, which flatters its distances in them."


def at(figures: object, *keys: str) -> Any:
    """A figure deep in a report, or None."""
    for key in keys:
        figures = figures.get(key) if isinstance(figures, dict) else None
    return figures


def _listed(groups: Iterable[str]) -> str:
    return ", ".join(map(title, groups))


def instruments(figures: Figures) -> Figures:
    store = figures["store"] and f"{figures['store']['id']} ({', '.join(figures['store']['sources'])})"
    judge = {"Judge": figures["judge"]} if "judge" in figures else {}
    rest = {"Features": figures["features"], "Recogniser": figures["recogniser"], "Store": store}
    return judge | {name: value or "none" for name, value in rest.items()}


def best_space(by_space: Figures) -> str:
    return "recogniser" if "recogniser" in by_space else "features"


def headline(figures: Figures) -> list[Markup]:
    """Recognition and identity trade against each other, so they stand together."""
    recognition, tiles = figures["recognition"], []
    for name, estimate in recognition["mean_of_groups"].items():
        real = at(recognition, "real", "mean_of_groups", name)
        against = f"real {page.number(real.value, 2)}, " if real else ""
        tiles += (
            [(f"{title(name)} recognised", estimate, f"{against}paper {paper.RECOGNITION[name]}")] if estimate.n else []
        )
    if identity := figures["identity"].get(space := best_space(figures["identity"])):
        held, people = identity["holding"]["all"], max(pair["people"] for pair in identity["pairs"])
        where = SPACES[space].lower()
        tiles.append(("Identity pairs held", f"{held} of {len(identity['pairs'])}", f"{people} identities, {where}"))
        tiles.append(("Identity rank-1", identity["rank1"], where))
    if figures["quality"]:
        tiles.append(("Fréchet distance", figures["quality"]["frechet"], figures["features"]))
    notes = [words for words, used in ((NO_RECOGNISER, "recogniser"), (NO_STORE, "store")) if not figures[used]]
    return [page.tiles(*tiles), *map(page.note, notes)]


def recognition(figures: Figures, ours: str, peers: bool = False) -> Markup:
    found, real = figures["recognition"], figures["recognition"]["real"]
    names = [name for name, groups in found["groups"].items() if groups]
    groups = [(name, group) for name in names for group in found["groups"][name]]
    others = paper.PEERS if peers else {}
    rows: list[list[object]] = []
    for name in names:
        theirs = [paper.RECOGNITION[name], paper.REAL[name], *(None for _ in others)]
        for group, estimate in found["groups"][name].items():
            printed = [*paper.GROUPS[group], *(shares.get(group) for shares in others.values())]
            rows.append([title(group), estimate, at(real, "groups", name, group), *map(_printed, printed)])
        means = found["mean_of_groups"][name], at(real, "mean_of_groups", name)
        rows.append([Markup("<b>{}, mean of groups</b>").format(title(name)), *means, *map(_printed, theirs)])
    columns = [
        ("This judge", ours),
        ("This judge", "Held-out real"),
        *(("Paper", n) for n in ("Generated", "Real", *others)),
    ]
    series = {ours: [found["groups"][name][group] for name, group in groups]}
    series |= {"Held-out real": [at(real, "groups", *key) for key in groups]} if real else {}
    series["Paper, generated"] = [paper.GROUPS[group][0] for _, group in groups]
    withheld = f"Left out of the totals, having fewer than {LEAST} photos: {', '.join(found['withheld'])}."
    return page.section(
        "Attribute recognition",
        page.text(f"The share of faces that the judge sees as labelled (Tables 2 to 4). {paper.CAVEAT}"),
        *([page.note(withheld)] if found["withheld"] else []),
        *([page.text("The real-face figures are those on the judge's card.")] if at(real, "from_card") else []),
        plots.dots([title(group) for _, group in groups], series, "recognised", width=plots.FULL),
        page.folded("Each group", page.table(["Group", *columns], rows)),
        *([_cells(found, real, names, ours)] if found["cells"] else []),
    )


def _printed(value: float | None) -> Markup:
    return page.shown(value, 2)


def _cells(found: Figures, real: Figures | None, names: list[str], ours: str) -> Markup:
    columns = [(title(name), side) for name in names for side in (ours, "Real")]
    rows = [
        [
            _listed(cell.split("_")),
            *(at(side, "cells", cell, name) for name in names for side in (found, real)),
            _printed(paper.CELLS.get(cell)),
        ]
        for cell in found["cells"]
    ]
    caption = (
        "The paper prints one value for each cell, the same for sex, age and race. A total of photos is left out "
        f"where it, or its difference from others, would cover fewer than {LEAST}."
    )
    return page.folded(f"All {len(rows)} cells", page.table(["Cell", *columns, "Paper"], rows, caption))


def _pairs(identity: Figures) -> Markup:
    people, rows = max(pair["people"] for pair in identity["pairs"]), []
    spans = {"first_20": "First 20"} if people > 20 else {}
    spans["all"] = f"All {people}"
    for pair in identity["pairs"]:
        tests = [
            cell
            for test in (pair[span] for span in spans)
            for cell in (
                test["l_homo"],
                test["l_hetero"],
                page.shown(test["holds"])
                + Markup("<small>{} of {}</small>").format(test["settings_holding"], pair["settings"]),
            )
        ]
        printed = paper.PAIRS.get(tuple(pair["pair"]), (None, None))
        rows.append([_listed(pair["pair"]), *tests, *printed, pair["rank1"], pair["auc"]])
    columns = [(span, name) for span in spans.values() for name in ("L_homo", "L_hetero", "Holds")]
    return page.table(["Pair", *columns, ("Paper, 20", "L_homo"), ("Paper, 20", "L_hetero"), "Rank-1", "AUC"], rows)


def _changes(identity: Figures) -> Markup:
    rows = []
    for pair, printed in paper.CHANGES.items():
        ours = [
            next((p["same"] for p in found["pairs"] if tuple(p["pair"]) == pair), None) for found in identity.values()
        ]
        rows.append([_listed(pair), *ours, *(f"{there:.1f} / {back:.1f}" for there, back in printed)])
    columns = [*(("Here", SPACES[space]) for space in identity), ("Paper", "24-GAN"), ("Paper", "StyleCLIP")]
    caption = "The paper gives each direction; a distance between two given faces is the same both ways."
    return page.folded("Mean distance within an identity (Table 8)", page.table(["Change", *columns], rows, caption))


def identity(figures: Figures) -> Markup:
    if not (found := figures["identity"]):
        return page.section(
            "Identity", page.text("Not measured: it takes two identities that each appear in two groups.")
        )
    parts = []
    for space in sorted(found, reverse=True):
        holding, pairs = found[space]["holding"]["all"], len(found[space]["pairs"])
        label = f"{SPACES[space]}: {holding} of {pairs} pairs hold"
        parts.append(page.folded(label, _pairs(found[space]), shut=space != best_space(found)))
    return page.section(
        "Identity",
        page.text(
            "L_homo is the largest distance between two faces of one identity, and L_hetero the smallest between faces "
            "of different ones; a pair holds if the first is the smaller (Table 1). The paper calls its distance FID, "
            "but between two single images that is a squared feature distance, which is what generic features give "
            "here. A recogniser's distance is Euclidean."
        ),
        page.text(
            "The test is run with the other attributes fixed, once for each setting of them. The figures are means "
            "over the settings, with the count of those that hold. The paper's are in other units."
        ),
        *parts,
        _changes(found),
    )


def distinct(figures: Figures) -> list[Markup]:
    if not (found := figures["distinct"]):
        return []
    rows = []
    for space, apart in found.items():
        cell, lowest = min(apart["cells"].items(), key=lambda item: item[1].value)
        rows.append([SPACES[space], apart["sample"], apart["real"], apart["ratio"], lowest, _listed(cell.split("_"))])
    columns: list[page.Column] = [
        "Measured in",
        "These faces",
        "Real people",
        "Ratio",
        ("Lowest cell", "Ratio"),
        ("Lowest cell", "Cell"),
    ]
    words = "The mean distance between two people of one cell. At a ratio of 1 they differ as much as real people do."
    return [page.section("Different people", page.text(words), page.table(columns, rows))]


def quality(figures: Figures) -> list[Markup]:
    if not (found := figures["quality"]):
        return []
    parts = {"All": found} | {title(g): part for groups in found["groups"].values() for g, part in groups.items()}
    rows = [
        [name, *(part[k] for k in ("faces", "frechet", "kid", "precision", "recall"))] for name, part in parts.items()
    ]
    gaps = ", ".join(f"{name} {gap:.2f}" for name, gap in found["worst_over_best"].items())
    caption = "The Fréchet distance grows as samples shrink, so compare it only between rows of one size."
    return [
        page.section(
            "Quality and variety",
            page.text(
                f"Against as many real adults with the same labels, in {figures['features']}. Precision is the share "
                "of these faces that lie among real ones, and recall the share of real ones that lie among these."
            ),
            page.table(
                ["Group", "Faces", "Fréchet", "KID", "Precision", "Recall"],
                rows,
                caption + (f" Worst group over best: {gaps}." if gaps else ""),
            ),
        )
    ]
