"""Which conditions a new portrait model learns: those that its store has labels for, over the range they cover."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces.attributes import Category, Condition, Layout, Number, Scale
from manyfaces.data.labels import AGES, RACES, SEXES, WORN

Labels = Mapping[str, NDArray[Any]]

AGE = Scale("age", [6.0, 14.0, *AGES.values()], (8, 80), AGES)
_NUMBERS = [
    Number("yaw", 30, usual=(-5, 5), limits=(-35, 35)),
    Number("pitch", 20, usual=(-3, 3), limits=(-20, 20)),
    Number("smile", 1, usual=(0, 0.7), limits=(0, 1)),
    *(Number(name, 1, usual=(0, 0), limits=(0, 1)) for name in WORN),
]
_HIDDEN = [Number("sharpness", 1, usual=(0.6, 0.6)), Number("posed", 1, usual=(1, 1))]
_FLAWS = [Number("padded", 1, usual=(0, 0)), Number("spot", 1, usual=(0, 0))]  # a store need not have these


def _category(name: str, offered: list[str], values: NDArray[Any], extra: tuple[str, ...] = ()) -> list[Condition]:
    slots = [slot for slot in (*offered, *extra) if slot in values]
    groups = [slot for slot in slots if slot in offered]
    return [Category(name, slots, groups)] if groups else []


def age_groups(years: NDArray[Any]) -> NDArray[Any]:
    return np.array(["" if math.isnan(y) else AGE.group(y) for y in years], object)


def one_hot_layout(labels: Labels) -> Layout:
    """The paper's: sex, age group and race."""
    parts = (
        ("sex", SEXES, labels["sex"]),
        ("age", list(AGES), age_groups(labels["age"])),
        ("race", RACES, labels["race"]),
    )
    return Layout(condition for part in parts for condition in _category(*part))


def _within(values: NDArray[Any], limits: tuple[float, float], step: float) -> tuple[float, float]:
    """The part of `limits` that all but a thousandth of the values at each end cover."""
    low, high = np.round(np.nanquantile(values, [0.001, 0.999]) / step) * step
    return round(float(np.clip(low, *limits)), 2), round(float(np.clip(high, *limits)), 2)


def full_layout(labels: Labels) -> Layout:
    """The fast recipe's: also age in years, pose and expression."""
    conditions = _category("sex", SEXES, labels["sex"])
    if np.isfinite(labels["age"]).any():
        limits, present = _within(labels["age"], AGE.limits, 1), set(age_groups(labels["age"]))
        groups = {name: float(np.clip(years, *limits)) for name, years in AGES.items() if name in present}
        conditions.append(Scale("age", AGE.knots, limits, groups))
    conditions += _category("race", RACES, labels["race"], ("other",))
    for number in (number for number in _NUMBERS if np.isfinite(labels[number.name]).any()):
        assert number.limits
        values = np.r_[labels["yaw"], -labels["yaw"]] if number.name == "yaw" else labels[number.name]
        limits = _within(values, number.limits, 1 if number.unit > 1 else 0.1)
        low, high = np.clip(number.usual, *limits).tolist()
        conditions.append(Number(number.name, number.unit, (low, high), limits))
    flaws = [flaw for flaw in _FLAWS if np.isfinite(labels.get(flaw.name, np.nan)).any()]
    return Layout(conditions + _HIDDEN + flaws)


def encode(layout: Layout, labels: Labels) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Each face's condition vector, and which of its values are known. Unknown ones hold the mean of the known."""
    count = len(labels["name"])
    posed = np.array([not name.startswith("fairface/") for name in labels["name"]], float)  # its photos are candid
    columns = {**labels, "posed": posed, "smile": labels["smile"].clip(-0.6, 1.3)}
    vectors = np.full((count, layout.width), np.nan, np.float32)
    for name, condition in layout.conditions.items():
        values = columns.get(name, np.full(count, np.nan))
        if isinstance(condition, Scale):
            values = values.clip(condition.knots[0], max(condition.limits[1], condition.knots[-1]))
        elif isinstance(condition, Category) and name == "age":
            values = age_groups(values)
        part = vectors[:, layout.slices[name]]
        for row, value in enumerate(values):
            if value in condition.slots if isinstance(condition, Category) else not math.isnan(value):
                part[row] = condition.encode(value)
    known = np.isfinite(vectors)
    means = np.nansum(vectors, 0) / known.sum(0).clip(1)
    return np.where(known, vectors, means).astype(np.float32), known


def translation(new: Layout, old: Layout) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The matrix and offset that turn a `new` condition vector into the `old` one that means the same.

    What only `old` has is held at its mean over the grid, and what only `new` has is ignored.
    """
    matrix = np.zeros((new.width, old.width), np.float32)
    offset = np.stack([old.encode(old.complete(0, cell)) for cell in old.cells()]).mean(0)
    for name in new.conditions.keys() & old.conditions.keys():
        ours, theirs = new.conditions[name], old.conditions[name]
        part = matrix[new.slices[name], old.slices[name]]
        if isinstance(ours, Number) and isinstance(theirs, Number) and bool(ours.limits) == bool(theirs.limits):
            part[:] = ours.unit / theirs.unit
        elif isinstance(ours, Scale) and isinstance(theirs, Scale):
            part[:] = [theirs.encode(knot) for knot in ours.knots]
        elif isinstance(ours, Category) and isinstance(theirs, Category):
            part[:] = np.equal.outer(ours.slots, theirs.slots)
        else:
            continue
        offset[old.slices[name]] = 0
    return matrix, offset
