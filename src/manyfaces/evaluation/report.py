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
from manyfaces.errors import OutputError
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
