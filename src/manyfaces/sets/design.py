"""The faces that each identity of a set has: the same number in every cell, under the same conditions."""

import itertools
from collections.abc import Iterable, Mapping

from manyfaces import seeds
from manyfaces.attributes import Category, Condition, Layout, Number, Scale, Value
from manyfaces.errors import SettingError

Values = Value | Iterable[Value] | None


def listed(values: Values) -> list[Value]:
    """One value, several, or several in one string with commas between."""
    if isinstance(values, str):
        return list(values.split(","))
    return [] if values is None else list(values) if isinstance(values, Iterable) else [values]


class Design:
    """Cells, each with a face for every combination of the chosen values, `shots` times over."""

    def __init__(self, layout: Layout, given: Mapping[str, Values], shots: int) -> None:
        self.layout, self.shots = layout, shots
        chosen = {name: self._checked(name, values) for name, values in given.items() if values is not None}
        self.values = {name: chosen.get(name, [*c.groups]) for name, c in layout.settable.items()}
        self.values = {name: values for name, values in self.values.items() if values}  # the seed picks the rest
        axes = {name: self._by_group(name) for name in layout.axes}
        self.group_columns = [_group_column(layout.settable[name]) for name in axes]
        self.cells: dict[tuple[str, ...], list[dict[str, Value]]] = {}
        for cell in itertools.product(*axes.values()):
            within = self.values | {name: axes[name][group] for name, group in zip(axes, cell, strict=True)}
            self.cells[cell] = [dict(zip(within, row, strict=True)) for row in itertools.product(*within.values())]
        self.per_cell = len(next(iter(self.cells.values()))) * shots
        fixed = (face for cell in self.cells.values() for face in cell)
        if shots > 1 and not all(any(self._varies(c, face) for c in layout.settable.values()) for face in fixed):
            raise SettingError("every attribute is fixed, so further shots would all be the same image")

    def faces(self, seed: int) -> list[dict[str, Value]]:
        """The complete attributes of one identity's faces, cell by cell."""
        own = self.layout.complete(seed, {})
        shares = [
            {name: seeds.stream(seed, f"{name} {shot}").random_sample() for name in own}
            for shot in range(1, self.shots)
        ]
        return [
            face
            for cell in self.cells.values()
            for fixed in cell
            for face in (own | fixed, *(self._shot(own | fixed, share) for share in shares))
        ]

    def labels(self, face: Mapping[str, Value]) -> dict[str, Value]:
        """A face's columns. Numbers are all floats, so that a reader infers the same types in every split."""
        labels: dict[str, Value] = {}
        for name, c in self.layout.settable.items():
            if isinstance(c, Scale):
                labels |= {_group_column(c): c.group(face[name]), name: float(c.number(face[name]))}
            else:
                labels[name] = face[name] if isinstance(c, Category) else float(face[name])
        return labels

    def _checked(self, name: str, given: Values) -> list[Value]:
        """The values in a standard order and without repeats, so that equal choices make equal sets."""
        values = [self.layout.check({name: value}).get(name) for value in listed(given)]
        if not values or None in values:
            raise SettingError(f"{name} needs one value or more, not {given!r}")
        c = self.layout.settable[name]
        order = c.groups.index if isinstance(c, Category) else c.number if isinstance(c, Scale) else float
        placed = {order(value): value for value in values if value is not None}  # type: ignore[arg-type]
        return [placed[place] for place in sorted(placed)]

    def _by_group(self, name: str) -> dict[str, list[Value]]:
        c = self.layout.settable[name]
        grouped = itertools.groupby(self.values[name], c.group if isinstance(c, Scale) else str)
        groups = {group: list(values) for group, values in grouped}
        if len({len(values) for values in groups.values()}) > 1:
            found = "; ".join(f"{group} has {', '.join(map(str, values))}" for group, values in groups.items())
            raise SettingError(f"a balanced set needs equally many values of {name} in each group it uses: {found}")
        return groups

    def _varies(self, c: Condition, face: Mapping[str, Value]) -> bool:
        """What no seed varies, such as glasses, stays as it is from shot to shot."""
        if isinstance(c, Number) and c.usual[0] == c.usual[1]:
            return False
        return isinstance(face[c.name], str) if isinstance(c, Scale) else c.name not in self.values

    def _shot(self, face: dict[str, Value], shares: Mapping[str, float]) -> dict[str, Value]:
        """The face on another day: open numbers anywhere in their limits, and a group's number moved a little."""
        for name, c in self.layout.settable.items():
            if not isinstance(c, Category) and c.limits and self._varies(c, face):
                low, high = c.limits if isinstance(c, Number) else _around(c, c.number(face[name]))
                face[name] = c.check(round(low + shares[name] * (high - low), 1 if high - low > 4 else 2))
        return face


def _group_column(c: Condition) -> str:
    return f"{c.name}_group" if isinstance(c, Scale) else c.name


def _around(scale: Scale, number: float) -> tuple[float, float]:
    """A quarter of the way to the next group on each side, which is well inside the number's own."""
    low, high = scale.limits
    reach = min((abs(other - number) for other in scale.groups.values() if other != number), default=high - low) / 4
    return max(low, number - reach), min(high, number + reach)
