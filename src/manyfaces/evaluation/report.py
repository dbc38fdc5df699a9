"""Writes a report: its figures as `report.json`, and its page as `report.html`."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from manyfaces import __version__
from manyfaces.errors import DataError, OutputError
from manyfaces.evaluation.intervals import Estimate
from manyfaces.output import files

FORMAT = 1
FIGURES, PAGE = "report.json", "report.html"


def plain(value: Any) -> Any:
    """As JSON holds it: an estimate is an object, a number has six figures, and one that is unknown is null."""
    if dataclasses.is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value


def claim(folder: Path, force: bool) -> None:
    """Call it before any work: it refuses to replace a report without `force`, or to use a folder that cannot be."""
    files.refuse_existing([folder / FIGURES, folder / PAGE], force)
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK)):
        raise OutputError(f"{folder} cannot be written: {nearest} is not a folder that you may write to")


def write(folder: Path, kind: str, figures: Mapping[str, Any], html: str, force: bool = False) -> Path:
    """Returns the page's path."""
    claim(folder, force)
    content = plain({"format": FORMAT, "kind": kind, "manyfaces": __version__, **figures})
    files.write(folder / FIGURES, (json.dumps(content, indent=1) + "\n").encode())
    files.write(folder / PAGE, html.encode("utf-8", "backslashreplace"))
    return folder / PAGE


def _revived(item: dict[str, Any]) -> Any:
    if item.keys() != {"value", "low", "high", "n"}:
        return item
    value, low, high = (math.nan if item[key] is None else float(item[key]) for key in ("value", "low", "high"))
    return Estimate(value, low, high, item["n"])


def read(file: Path) -> dict[str, Any]:
    """The figures of a report.json, with its estimates as they were."""
    try:
        figures = json.loads(file.read_bytes(), object_hook=_revived)
        if figures["format"] > FORMAT:
            raise DataError(f"{file} was written by a newer manyfaces; upgrade to use it")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(f"{file} is not a report of `manyfaces evaluate` ({error!r})") from error
    return figures
