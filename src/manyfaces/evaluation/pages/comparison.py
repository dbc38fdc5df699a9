"""The page that puts runs side by side."""

from markupsafe import Markup

from manyfaces.evaluation import page, paper, plots
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.pages import sections
from manyfaces.evaluation.pages.sections import SPACES, at
from manyfaces.output.sheets import title

SETUP = {
    "Model": ("model", "id"),
    "Trained by": ("model", "recipe", "command"),
    "Images seen": ("model", "recipe", "images"),
    "Faces measured": ("faces",),
    "Judge": ("judge",),
    "Features": ("features",),
    "Recogniser": ("recogniser",),
    "Store": ("store", "id"),
}


def render(figures: Figures) -> str:
    runs = figures["runs"]

    def row(label: str, *keys: str) -> list[list[object]]:
        values = [at(run, *keys) for run in runs.values()]
        return [[label, *values]] if any(value is not None for value in values) else []

    def holding(label: str, space: str, span: str) -> list[list[object]]:
        found = [at(run, "identity", space) for run in runs.values()]
        counts = [part and f"{part['holding'][span]} of {len(part['pairs'])}" for part in found]
        return [[f"{label}: pairs holding, {span.replace('_', ' ')}", *counts]] if any(counts) else []

    def table(rows: list[list[object]]) -> Markup:
        return page.table(["", *runs], rows)

    together = []
    for name in paper.RECOGNITION:
        printed = (page.shown(shares[name], 2) for shares in (paper.RECOGNITION, paper.WITHOUT_AUXILIARY))
        together += [[*cells, *printed] for cells in row(f"{title(name)} recognised", "recognition", "overall", name)]
    variety = row("Fréchet distance ↓", "quality", "frechet") + row("KID ↓", "quality", "kid")
    variety += row("Precision", "quality", "precision") + row("Recall", "quality", "recall")
    for space, label in SPACES.items():
        kept = holding(label, space, "first_20") + holding(label, space, "all")
        kept += row(f"{label}: rank-1", "identity", space, "rank1") + row(f"{label}: AUC", "identity", space, "auc")
        kept += row(f"{label}: mean distance within an identity", "identity", space, "same")
        together += [[*cells, "", ""] for cells in kept]
        variety += row(f"{label}: distance between people, over real people's", "distinct", space, "ratio")
        variety += row(f"{label}: distance to training faces, over held-out faces'", "likeness", "by", space, "ratio")

    found = (run["recognition"]["groups"] for run in runs.values())
    groups = list(dict.fromkeys((name, group) for by_name in found for name in by_name for group in by_name[name]))
    series = {name: [at(run, "recognition", "groups", *key) for key in groups] for name, run in runs.items()}
    by_group = [cells for key in groups for cells in row(title(key[1]), "recognition", "groups", *key)]
    unlike = ", ".join(figures["differences"])
    notes = [f"Not every row compares like with like: these runs differ in their {unlike}."] if unlike else []
    notes += [
        sections.TRAINED_AGAINST.format(n) for n, run in runs.items() if at(run, "model", "trained_against_features")
    ]
    notes += [] if any(run.get("recogniser") for run in runs.values()) else [sections.NO_RECOGNISER]
    ablation = [("Paper's ablation", "Both discriminators"), ("Paper's ablation", "Primary only")]
    return page.document(
        "Runs side by side",
        {"Runs": ", ".join(runs)},
        *map(page.note, notes),
        page.section(
            "Recognition and identity",
            page.text(f"The two trade against each other, so read them together (Table 6). {paper.CAVEAT}"),
            page.table(["", *runs, *ablation], together),
        ),
        page.section(
            "Recognition of each group",
            plots.dots([title(group) for _, group in groups], series, "recognised", width=plots.FULL),
            page.folded("As a table", table(by_group)),
        ),
        *([page.section("Quality, variety and likeness", table(variety))] if variety else []),
        page.section(
            "What was measured", table([cells for label, keys in SETUP.items() for cells in row(label, *keys)])
        ),
    )
