"""Chooses the real faces of a study, and the pose and expression of each one's generated counterpart."""

from collections.abc import Iterator

import numpy as np

from manyfaces import seeds
from manyfaces.attributes import Layout, Number, Value
from manyfaces.data.labels import AGES
from manyfaces.data.store import Store
from manyfaces.errors import DataError
from manyfaces.training.conditions import age_groups

ADULT = 18
TYPICAL = 9  # years either side of a group's age; a face near two groups' border has no right answer


def real_faces(store: Store, layout: Layout, count: int, seed: int) -> Iterator[tuple[dict[str, str], list[int]]]:
    """Each cell, with the rows of `count` faces in it. No person appears twice."""
    labels = store.face_labels
    groups = {"sex": labels["sex"], "age": age_groups(labels["age"]), "race": labels["race"]}
    for name in layout.axes.keys() - groups.keys():
        raise DataError(f"this model varies {name}, which a store has no labels for")
    misfit = np.abs(labels["age"] - [AGES.get(group, np.nan) for group in groups["age"]]) > TYPICAL
    misfit |= labels["natural"] < 0.5
    for name, (low, high) in _matched(store, layout).items():
        if name in ("yaw", "pitch"):  # the model could not match it
            misfit |= (labels[name] < low) | (labels[name] > high)
    ranked = np.lexsort([seeds.stream(seed, "real").permutation(len(misfit)), labels["split"] == "train", misfit])
    ranked, used = ranked[~(labels["age"][ranked] < ADULT)], set()

    for cell in layout.cells():
        rows: list[int] = []
        for row in ranked[np.all([groups[name][ranked] == group for name, group in cell.items()], 0)]:
            if len(rows) < count and labels["person"][row] not in used:
                used.add(labels["person"][row])
                rows.append(int(row))
        if len(rows) < count:
            advice = "lower --per-cell, or prepare more faces" if rows else "prepare more faces"
            raise DataError(
                f"{store.folder} has {len(rows)} adults who are {', '.join(cell.values())},"
                f" and the study needs {count}; {advice}"
            )
        yield cell, rows


def likeness(store: Store, layout: Layout, row: int) -> dict[str, Value]:
    """A real face's pose, smile and so on, as nearly as the model can draw them."""
    values = {name: np.clip(store.face_labels[name][row], *limits) for name, limits in _matched(store, layout).items()}
    return {name: float(value) for name, value in values.items() if np.isfinite(value)}


def _matched(store: Store, layout: Layout) -> dict[str, tuple[float, float]]:
    """The limits of each number that the model can set and the store has measured."""
    numbers = (c for c in layout.conditions.values() if isinstance(c, Number) and c.name in store.face_labels)
    return {number.name: number.limits for number in numbers if number.limits}
