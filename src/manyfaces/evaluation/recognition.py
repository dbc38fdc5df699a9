"""How often the judge sees faces as they are labelled: overall, for each group, and for each cell (24-GAN 5.2)."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces.evaluation import intervals
from manyfaces.evaluation.bench import Figures, Sample
from manyfaces.evaluation.intervals import NOTHING, Estimate

LEAST = 5  # photos in any total


def _safe_cells(members: NDArray[np.bool_], cells: Mapping[str, NDArray[Any]], least: int) -> list[str]:
    """The cells of one group that may be shown: each is large enough, and so is what their sum leaves of the group."""
    sizes = {name: int(members[rows].sum()) for name, rows in cells.items()}
    shown = sorted((name for name in cells if sizes[name] >= least), key=sizes.__getitem__)
    return shown[1:] if 0 < members.sum() - sum(sizes[name] for name in shown) < least else shown


def totals(sample: Sample, axes: Mapping[str, Sequence[str]], least: int = LEAST) -> Figures:
    """No total covers fewer than `least` faces, and neither does the difference between any totals."""
    found = sample.cells(list(axes))
    cells = {"_".join(cell): found[cell] for cell in itertools.product(*axes.values()) if cell in found}
    overall: dict[str, Estimate] = {}
    groups: dict[str, dict[str, Estimate]] = {}
    by_cell: dict[str, dict[str, Estimate]] = {name: {} for name in cells}
    withheld = []
    for name, agrees in sample.agreement.items():
        counted, groups[name] = np.zeros(len(sample), bool), {}
        for group in axes[name]:
            members = (sample.labels[name] == group) & ~np.isnan(agrees)
            if members.sum() < least:
                withheld += [group] if members.any() else []
                continue
            counted |= members
            groups[name][group] = intervals.rate(agrees[members], sample.person[members])
            for cell in _safe_cells(members, cells, least):
                by_cell[cell][name] = intervals.rate(agrees[cells[cell]], sample.person[cells[cell]])
        overall[name] = intervals.rate(agrees[counted], sample.person[counted]) if counted.any() else NOTHING
    return {
        **{name: estimate.value for name, estimate in overall.items()},
        "overall": overall,
        "mean_of_groups": {
            name: overall[name] if len({p.n for p in parts.values()}) == 1 else intervals.average(list(parts.values()))
            for name, parts in groups.items()
        },
        "groups": groups,
        "cells": {cell: rates for cell, rates in by_cell.items() if rates},
        "withheld": withheld,
    }
