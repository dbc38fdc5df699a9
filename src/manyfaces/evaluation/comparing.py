"""Puts reports of portrait models and labelled sets side by side (24-GAN, Tables 6 to 8)."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from manyfaces.errors import DataError
from manyfaces.evaluation import report
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.pages.sections import at

# What must be alike for a fair comparison.
SHARED = {
    "judges": ("judge",),
    "features": ("features",),
    "recognisers": ("recogniser",),
    "stores": ("store", "id"),
    "numbers of faces": ("faces",),
    "numbers of real faces": ("quality", "faces"),
    "varieties": ("variety",),
    "training budgets": ("model", "recipe", "images"),
}


def written(source: Path) -> Figures | None:
    """The report that a path names or holds, if any."""
    file = source if source.is_file() else source / report.FIGURES
    if not file.is_file():
        return None
    figures = report.read(file)
    if figures.get("kind") not in ("portraits", "images") or not isinstance(at(figures, "recognition", "groups"), dict):
        raise DataError(f"{file} is not a report of portraits or images; view models are compared with --baseline")
    return figures


def names(sources: Sequence[Path]) -> list[str]:
    """Each run's folder, with a number where two share a name."""
    paths = [Path(os.path.abspath(source)) for source in sources]
    plain = [(path.parent if path.name in (report.FIGURES, "model") else path).name for path in paths]
    counts = Counter(plain)
    return [name if counts[name] == 1 else f"{name} ({i})" for i, name in enumerate(plain, 1)]


def compare(runs: Mapping[str, Figures]) -> Figures:
    def differ(keys: tuple[str, ...]) -> bool:
        return len({str(at(run, *keys)) for run in runs.values()} - {"None"}) > 1

    groups = {str([*map(list, run["recognition"]["groups"].values())]) for run in runs.values()}
    differences = [name for name, keys in SHARED.items() if differ(keys)] + ["groups"] * (len(groups) > 1)
    return {"differences": differences, "runs": runs}
