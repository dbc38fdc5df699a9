"""Attributes (sex, age, race, pose, ...) and the condition vector that they become. A model's card lists its own;
this is the only code that knows how that list lays the vector out."""

import itertools
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyfaces import seeds
from manyfaces.errors import SettingError

Value = str | float
Vector = NDArray[np.float32]


def _word(value: object) -> str:
    """A name as people type it: any case, with spaces or underscores for hyphens."""
    return re.sub(r"[\s_]+", "-", str(value).strip().lower())


def number_in(name: str, value: object, limits: tuple[float, float], also: Iterable[str] = ()) -> float:
    """`value` as a number within `limits`. `also` names the words that the caller would have taken."""
    low, high = limits
    try:
        number = float(value) if isinstance(value, str | numbers.Real) and not isinstance(value, bool) else np.nan
    except ValueError:
        number = np.nan
    if not low <= number <= high:
        words = f"{', '.join(also)} or " if also else ""
        raise SettingError(f"{name} must be {words}a number from {low:g} to {high:g}, not {value!r}")
    return int(number) if number.is_integer() else number


def whole_in(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise SettingError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


@dataclass(frozen=True)
class Category:
    """One-hot over `slots`. Users choose among `groups`; any other slot only held training faces."""

    name: str
    slots: list[str]
    groups: list[str]

    def check(self, value: object) -> Value:
        if _word(value) not in self.groups:
            raise SettingError(f"{self.name} must be one of {', '.join(self.groups)}, not {value!r}")
        return _word(value)

    def encode(self, value: Value) -> list[float]:
        return [float(slot == value) for slot in self.slots]


@dataclass(frozen=True)
class Scale:
    """A number shared between its two nearest `knots`. `groups` gives names to some numbers."""

    name: str
    knots: list[float]
    limits: tuple[float, float]
    groups: dict[str, float]

    def check(self, value: object) -> Value:
        return _word(value) if _word(value) in self.groups else number_in(self.name, value, self.limits, self.groups)

    def number(self, value: Value) -> float:
        return self.groups[value] if isinstance(value, str) else value

    def group(self, value: Value) -> str:
        """The group that is nearest to a value."""
        return min(self.groups, key=lambda name: abs(self.groups[name] - self.number(value)))

    def encode(self, value: Value) -> list[float]:
        x, code = self.number(value), [0.0] * len(self.knots)
        upper = int(np.clip(np.searchsorted(self.knots, x), 1, len(code) - 1))
        code[upper] = (x - self.knots[upper - 1]) / (self.knots[upper] - self.knots[upper - 1])
        code[upper - 1] = 1 - code[upper]
        return code


@dataclass(frozen=True)
class Number:
    """One value, in `unit`s. The seed picks it from `usual`; without `limits`, users cannot set it."""

    name: str
    unit: float
    usual: tuple[float, float]
    limits: tuple[float, float] | None = None
    groups: list[str] = field(default_factory=list, init=False, repr=False)

    def check(self, value: object) -> Value:
        assert self.limits
        return number_in(self.name, value, self.limits)

    def encode(self, value: Value) -> list[float]:
        return [float(value) / self.unit]


Condition = Category | Scale | Number
_KINDS: dict[str, type[Condition]] = {"category": Category, "scale": Scale, "number": Number}


class Layout:
    """A model's conditions, in the order of its condition vector."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        self.conditions = {c.name: c for c in conditions}
        self.settable = {name: c for name, c in self.conditions.items() if not isinstance(c, Number) or c.limits}
        self.axes = {name: list(c.groups) for name, c in self.conditions.items() if c.groups}  # what a grid varies
        self.slices: dict[str, slice] = {}
        self.width = 0
        for name, c in self.conditions.items():
            width = 1 if isinstance(c, Number) else len(c.slots if isinstance(c, Category) else c.knots)
            self.slices[name] = slice(self.width, self.width + width)
            self.width += width

    @classmethod
    def from_card(cls, entries: Iterable[Mapping[str, Any]]) -> "Layout":
        return cls(_KINDS[entry["kind"]](**{k: v for k, v in entry.items() if k != "kind"}) for entry in entries)

    def to_card(self) -> list[dict[str, Any]]:
        return [
            {"kind": type(c).__name__.lower(), **{key: value for key, value in asdict(c).items() if value}}
            for c in self.conditions.values()
        ]

    def check(self, given: Mapping[str, object]) -> dict[str, Value]:
        """The given values in their standard spelling. None counts as not given."""
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() - self.settable.keys():
            raise SettingError(f"this model cannot set {name}; it sets {', '.join(self.settable)}")
        return {name: self.settable[name].check(value) for name, value in given.items()}

    def complete(self, seed: int, given: Mapping[str, object]) -> dict[str, Value]:
        """Every settable attribute: as given, or else from the seed, evenly and whatever else is given."""
        checked = self.check(given)
        return {name: checked[name] if name in checked else _pick(c, seed) for name, c in self.settable.items()}

    def cells(self) -> Iterator[dict[str, str]]:
        """Every combination of the groups."""
        return (dict(zip(self.axes, cell, strict=True)) for cell in itertools.product(*self.axes.values()))

    def encode(self, attributes: Mapping[str, Value]) -> Vector:
        """The condition vector. A number that is left out takes its usual value."""
        usual = {name: c.usual[0] for name, c in self.conditions.items() if isinstance(c, Number)}
        values = {**usual, **attributes}
        return np.array([x for name, c in self.conditions.items() for x in c.encode(values[name])], np.float32)


def _pick(condition: Condition, seed: int) -> Value:
    share = seeds.stream(seed, condition.name).random_sample()
    if isinstance(condition, Number):
        low, high = condition.usual
        return condition.check(round(low + share * (high - low), 0 if high - low > 4 else 2))
    return list(condition.groups)[int(share * len(condition.groups))]
