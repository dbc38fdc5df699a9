"""What a set would hold, for any settings, without drawing it."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyfaces import SettingError
from manyfaces.sets import tables
from manyfaces.sets.plan import Plan

USUAL = {"seed": 0, "given": {}, "shots": 1, "views": False, "background": None, "splits": None, "pairs": 0}
USUAL |= {"format": "png", "variety": None, "size": None, "model": None}


def plan_of(identities, **settings):
    return Plan(identities, **USUAL | settings)


def some(*values):
    return st.none() | st.lists(st.sampled_from(values), min_size=1, max_size=2)


def rows_of(plan):
    return [row for number in range(plan.identities) for row in plan.rows(number)]


ATTRIBUTES = st.fixed_dictionaries(
    {
        "sex": some("male", "female"),
        "race": some("white", "black", "asian", "indian"),
        "age": some("young", "middle-aged", "old") | st.just("20,30,65,75"),
        "yaw": some(-10, 0, 2.5),
    }
)
SETTINGS = st.fixed_dictionaries(
    {"seed": st.integers(0, 2**32 - 100), "given": ATTRIBUTES, "shots": st.integers(1, 3), "views": st.booleans()}
)
SPLITS = st.lists(st.integers(0, 100), min_size=2, max_size=2).map(lambda c: [min(c), max(c) - min(c), 100 - max(c)])


@given(SETTINGS, st.integers(1, 3))
def test_every_cell_has_the_same_faces_under_the_same_conditions(settings, identities):
    rows = rows_of(plan := plan_of(identities, **settings))
    cells = {}
    for row in rows:
        conditions = tuple(row.get(name) for name in ("identity", "yaw", "pitch", "smile", "view"))
        cells.setdefault((row["sex"], row["age_group"], row["race"]), Counter())[conditions] += 1
    assert cells.keys() == plan.design.cells.keys()
    assert all(faces == next(iter(cells.values())) for faces in cells.values())
    assert len({row["file_name"] for row in rows}) == len(rows) == identities * len(cells) * plan.per_cell


@given(SPLITS, st.integers(1, 250))
def test_splits_part_the_identities_in_proportion(splits, identities):
    plan = plan_of(identities, splits=splits)
    members = {split: list(plan.members(split)) for split in ("train", "validation", "test")}
    assert sorted(n for numbers in members.values() for n in numbers) == list(range(identities))
    assert plan.sizes() == {split: len(numbers) for split, numbers in members.items() if numbers}
    for share, numbers in zip(splits, members.values(), strict=True):
        assert abs(len(numbers) - identities * share / 100) < (2 if identities % 100 else 1e-9)


@given(st.integers(0, 1000), st.integers(6, 12), st.integers(1, 6))
def test_pairs_are_true_balanced_unrepeated_and_kept_as_a_set_grows(seed, identities, pairs):
    settings = {"seed": seed, "given": {"race": "asian", "age": "old"}, "shots": 4, "splits": "40,30,30"}
    plan, larger = (plan_of(n, pairs=pairs, **settings) for n in (identities, identities + 5))
    for split, size in plan.sizes().items():
        labels = {f"{split}/{row['file_name']}": row for n in plan.members(split) for row in plan.rows(n)}
        lines = list(tables.pairs(plan, split))
        for line in lines:
            first, second = labels[line["first"]], labels[line["second"]]
            assert first is not second and line["same"] == (first["identity"] == second["identity"])
            assert first["sex"] == second["sex"] == line["sex"]
        assert list(Counter((line["sex"], line["same"]) for line in lines).values()) == [size * pairs] * 4
        assert len({frozenset([line["first"], line["second"]]) for line in lines}) == len(lines)
        assert list(tables.pairs(larger, split))[: len(lines)] == lines


def test_other_spellings_are_the_same_settings():
    one = plan_of(1, given={"race": "Indian, black,black", "yaw": "5,-5"}, background="White", format="JPEG")
    other = plan_of(1, given={"race": ["black", "indian"], "yaw": (-5.0, 5)}, background="#fff", format="jpg")
    assert one.settings() == other.settings()


@pytest.mark.parametrize(
    ("identities", "settings", "message"),
    [
        (0, {}, "identities must be a whole number from 1"),
        (2, {"seed": 2**32 - 1}, "identities must be a whole number from 1 to 1,"),
        (1, {"given": {"age": "20,30,70"}}, "young has 20, 30; old has 70"),
        (1, {"given": {"race": "white,green"}}, "not 'green'"),
        (1, {"given": {"race": []}}, "race needs one value or more"),
        (1, {"given": {"hat": 1}}, "cannot set hat"),
        (1, {"given": {"age": 30, "yaw": 0, "pitch": 0, "smile": 0}, "shots": 2}, "would all be the same"),
        (1, {"splits": "0.8,0.1,0.1"}, "whole percentages"),
        (1, {"background": "plaid"}, "not 'plaid'"),
        (1, {"format": "gif"}, "not 'gif'"),
        (4, {"pairs": 1}, "two images or more in each cell"),
        (4, {"pairs": 2, "shots": 2}, "pairs must be a whole number from 0 to 1,"),
        (4, {"pairs": 1, "shots": 2, "splits": "80,10,10"}, "validation would have one"),
    ],
)
def test_impossible_settings_are_refused(identities, settings, message):
    with pytest.raises(SettingError, match=message):
        plan_of(identities, **settings)


def test_further_shots_put_no_glasses_or_beard_on_a_face():
    rows = rows_of(plan_of(2, shots=3))
    assert {(row["glasses"], row["beard"]) for row in rows} == {(0, 0)}
    assert len({row["yaw"] for row in rows}) > 2
