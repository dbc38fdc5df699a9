"""The judge, which tells how often faces look like their labels. It scores labelled sets, and never one photo:
its guesses do not leave this file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces.attributes import Category, Layout
from manyfaces.errors import ModelError
from manyfaces.evaluation.faces import Pixels, batches, planes
from manyfaces.evaluation.intervals import Estimate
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

    def own_figures(self) -> dict[str, Any] | None:
        """What its card says of the held-out faces of its own training, for when no store is at hand."""
        if not (stated := self.model.card.get("figures", {}).get("recognised")):
            return None
        groups = {
            name: {g: Estimate(x, np.nan, np.nan, 0) for g, x in shares.items()} for name, shares in stated.items()
        }
        means = {name: Estimate(float(np.mean(list(x.values()))), np.nan, np.nan, 0) for name, x in stated.items() if x}
        return {"from_card": True, "groups": groups, "mean_of_groups": means}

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
