"""The judge, which tells how often faces look like their labels. It scores labelled sets, and never one photo:
its guesses do not leave this file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces.attributes import Category, Layout
from manyfaces.errors import ModelError
from manyfaces.evaluation.faces import Pixels, batches, planes
from manyfaces.models import folder
from manyfaces.output.files import StrPath


class Judge:
    def __init__(self, model: StrPath | None = None) -> None:
        self.model = folder.load("judge", model)
        try:
            self.layout = Layout.from_card(self.model.card["conditions"])
        except (KeyError, TypeError) as error:
            raise ModelError(f"{self.model.folder}: its card does not describe its conditions ({error!r})") from error
        self.id = self.model.id
        self.groups = {name: c.slots for name, c in self.layout.conditions.items() if isinstance(c, Category)}

    def agrees(self, faces: Pixels, labels: Mapping[str, Sequence[str] | NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """For each attribute that it knows among `labels`: 1 for each face that it sees as labelled, 0 for each that
        it does not, and NaN where the label is none of its groups. Report only totals of these, and store none."""
        outputs = [self.model.run("judge", faces=planes(part, self.model.size))[0] for part in batches(faces)]
        logits = np.concatenate(outputs) if outputs else np.zeros((0, self.layout.width))
        agreement = {}
        for name, groups in self.groups.items():
            if name in labels:
                given, seen = (
                    np.array(labels[name], str),
                    np.array(groups)[logits[:, self.layout.slices[name]].argmax(1)],
                )
                agreement[name] = np.where(np.isin(given, groups), given == seen, np.nan)
        return agreement
