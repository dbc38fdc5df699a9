"""Portraits as the page sees them: a model's controls, the face that a query asks for, and its command."""

import inspect
import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image

from manyfaces.attributes import Category, Condition, Number, Scale
from manyfaces.portraits import Grid, Identity, portrait
from manyfaces.studio.replies import labelled

_OPTIONS = inspect.signature(portrait).parameters  # the command has an option for each; all else goes by --set


class Sitting:
    """The portrait that a query describes. The seed picks whatever is left out."""

    def __init__(self, query: Mapping[str, str], model: Path | None) -> None:
        given: dict[str, Any] = dict(query)
        seed, variety = given.pop("seed", None), given.pop("variety", None)
        self.identity = Identity(int(seed) if seed and seed.isdecimal() and len(seed) < 20 else seed, variety, model)
        self.attributes = self.identity.layout.complete(self.identity.seed, given)
        self.settings = {"seed": self.identity.seed, **self.attributes, "variety": self.identity.variety}
        self._model = model

    def draw(self) -> Image.Image:
        return next(self.identity.draw([self.attributes]))

    def grid(self) -> Grid:
        shared = {name: value for name, value in self.attributes.items() if name not in self.identity.layout.axes}
        return Grid(self.identity, self.identity.cells(**shared))

    def command(self) -> str:
        """The command line that draws the same pixels."""
        words = ["manyfaces", "portrait"]
        for name, value in (self.settings | ({"model": self._model} if self._model else {})).items():
            words += [f"--{name}", str(value)] if name in _OPTIONS else ["--set", f"{name}={value}"]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    def controls(self) -> list[dict[str, Any]]:
        """All that can be set but for the seed, in the card's order."""
        return [control(c) for c in (*self.identity.layout.settable.values(), Number("variety", 1, (0, 1), (0, 1)))]


def control(condition: Condition) -> dict[str, Any]:
    values = condition.groups if isinstance(condition, Scale) else {}
    groups = [labelled(group, value=values.get(group)) for group in condition.groups]
    return labelled(condition.name, groups=groups, limits=None if isinstance(condition, Category) else condition.limits)
