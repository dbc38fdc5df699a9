"""A set's CSV files, written a line at a time: labels, and pairs for verification."""

import csv
import io
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from manyfaces import seeds
from manyfaces.attributes import Value
from manyfaces.output import files
from manyfaces.sets.plan import Plan
from manyfaces.sets.store import PAIRS


def write(root: Path, plan: Plan) -> None:
    for split in plan.sizes():
        _write(root / split / "metadata.csv", (row for number in plan.members(split) for row in plan.rows(number)))
        if plan.pairs:
            _write(root / PAIRS / f"{split}.csv", pairs(plan, split))


def pairs(plan: Plan, split: str) -> Iterator[dict[str, Value]]:
    """Each same pair is two images of one identity in one cell. Its different pair swaps the second for the same
    image of another identity: an earlier one, so that extending a set only adds lines."""
    members = np.fromiter(plan.members(split), int).tolist()
    choices = np.transpose(np.triu_indices(plan.per_cell, 1))
    for place, number in enumerate(members):
        stream = seeds.stream(plan.seed + number, "pairs")
        for a, b in choices[stream.choice(len(choices), plan.pairs, replace=False)]:
            other = members[stream.randint(place) if place else 1]
            for first, second in zip(plan.slots[a :: plan.per_cell], plan.slots[b :: plan.per_cell], strict=True):
                for partner in (number, other):
                    yield {
                        "first": f"{plan.folder(number)}/{first.name}",
                        "second": f"{plan.folder(partner)}/{second.name}",
                        "same": int(partner == number),
                        **dict(zip(plan.design.group_columns, first.cell, strict=True)),
                    }


def _write(path: Path, rows: Iterator[Mapping[str, Value]]) -> None:
    first = next(rows)
    with files.replacing(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        table = csv.DictWriter(text, list(first), lineterminator="\n")
        table.writeheader()
        table.writerows(itertools.chain([first], rows))
