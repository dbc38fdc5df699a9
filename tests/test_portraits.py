import itertools
import os
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import difference, mark_of
from PIL import Image

import manyfaces
from manyfaces import seeds
from manyfaces.models.folder import load
from manyfaces.photo import finding, reading
from manyfaces.portraits import Identity

CELLS = list(
    itertools.product(("male", "female"), ("young", "middle-aged", "old"), ("white", "black", "asian", "indian"))
)
any_seed = st.integers(0, seeds.LARGEST)


@pytest.fixture(scope="module")
def grid():
    return manyfaces.grid(seed=7)


def test_a_grid_holds_24_different_faces(grid):
    assert list(grid) == ["_".join(cell) for cell in CELLS]
    assert min(difference(a, b) for a, b in itertools.combinations(grid.values(), 2)) > 1


def test_a_portrait_is_its_cell_of_the_grid(grid):
    for sex, age, race in CELLS[::5]:
        assert (
            manyfaces.portrait(seed=7, sex=sex, age=age, race=race).tobytes() == grid[f"{sex}_{age}_{race}"].tobytes()
        )
    assert manyfaces.portrait(seed=7).tobytes() in [face.tobytes() for face in grid.values()]


def test_the_sheet_shows_each_face_under_its_labels(grid):
    sheet = np.asarray(grid.sheet())

    def place(name):
        line = np.asarray(grid[name])[40].tobytes()
        return next((y, row.tobytes().find(line)) for y, row in enumerate(sheet) if line in row.tobytes())

    rows = [{place(f"{sex}_{age}_{race}")[0] for sex, age, _ in CELLS[::4]} for _, _, race in CELLS[:4]]
    assert all(len(row) == 1 for row in rows) and rows == sorted(rows, key=min)
    columns = [place("_".join(cell))[1] for cell in CELLS[::4]]
    assert columns == sorted(set(columns))


@pytest.mark.parametrize("threads", ["1", "3"])
def test_the_thread_count_changes_no_pixel(grid, tmp_path, threads):
    command = [sys.executable, "-m", "manyfaces", "grid", "--seed", "7", "-o", tmp_path]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": threads})
    assert all(Image.open(tmp_path / f"{name}.png").tobytes() == face.tobytes() for name, face in grid.items())


def test_a_seed_gives_the_same_numbers_in_every_numpy():
    assert seeds.stream(7, "latent").standard_normal(2).round(6).tolist() == [-0.178602, -0.849213]


def test_no_group_is_the_default():
    layout = Identity(0).layout
    counts = Counter(tuple(layout.complete(seed, {})[axis] for axis in layout.axes) for seed in range(2400))
    assert set(counts) == set(CELLS)
    assert min(counts.values()) > 65 and max(counts.values()) < 135


@given(any_seed, st.sampled_from(CELLS))
def test_giving_one_attribute_changes_no_other(seed, cell):
    identity = Identity(seed)
    assert identity.attributes(race=cell[2]) == identity.attributes() | {"race": cell[2]}
    assert len({(a["yaw"], a["pitch"], a["smile"]) for a in identity.cells().values()}) == 1


@given(st.floats(10, 80))
def test_years_are_shared_between_neighbouring_knots(years):
    age = Identity(0).layout.conditions["age"]
    code = np.array(age.encode(years))
    assert code.sum() == pytest.approx(1) and code @ age.knots == pytest.approx(years)
    assert np.count_nonzero(code) <= 2


@pytest.mark.parametrize(
    ("name", "low", "high", "least"), [("yaw", -20, 20, 25), ("pitch", -12, 12, 12), ("smile", 0, 1, 0.5)]
)
def test_pose_and_smile_go_the_documented_way(name, low, high, least):
    faces = [finding.find(reading.read(manyfaces.portrait(3, **{name: v})), load("finder"))[0] for v in (low, high)]
    assert getattr(faces[1], name) - getattr(faces[0], name) > least


def test_variety_sets_how_far_seeds_differ():
    fixed = {"sex": "male", "age": 30, "race": "black", "yaw": 0, "pitch": 0, "smile": 0}
    apart = [difference(*(manyfaces.portrait(s, variety=v, **fixed) for s in (1, 2))) for v in (0, 0.5, 1)]
    assert apart[0] < apart[1] < apart[2]


def test_names_may_be_typed_loosely():
    assert manyfaces.portrait(np.int64(1), sex=" Female", age="Middle aged") == manyfaces.portrait(
        1, sex="female", age="middle-aged"
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"age": 3}, r"young, middle-aged, old or a number from \d+ to \d+, not 3"),
        ({"age": "elderly"}, "young, middle-aged, old"),
        ({"yaw": 90}, r"from -\d+ to \d+, not 90"),
        ({"smile": float("nan")}, "from 0 to 1"),
        ({"variety": 2}, "from 0 to 1"),
        ({"race": "other"}, "white, black, asian, indian, not"),
        ({"seed": -1}, "from 0 to 4294967295"),
        ({"seed": 1.5}, "whole number"),
        ({"sharpness": 1}, "cannot set sharpness"),
    ],
)
def test_what_the_model_did_not_learn_is_refused_with_the_range(given, message):
    with pytest.raises(manyfaces.SettingError, match=message):
        manyfaces.portrait(**given)


def test_a_grid_refuses_to_fix_what_it_varies():
    with pytest.raises(manyfaces.SettingError, match="every sex"):
        manyfaces.grid(1, sex="male")


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_pillows_own_save_keeps_the_mark_and_the_mark_redraws_the_face(tmp_path, suffix):
    face = manyfaces.portrait(age=33.5, variety=0.4)
    pickle.loads(pickle.dumps(face)).resize((64, 64)).save(tmp_path / f"face.{suffix}")
    source, record = mark_of(tmp_path / f"face.{suffix}")
    assert (source, record.pop("model")) == ("trainedAlgorithmicMedia", load("portraits").id)
    assert manyfaces.portrait(**record).tobytes() == face.tobytes()


def test_results_show_themselves_in_a_notebook(grid):
    for result in (grid, grid["male_old_asian"]):
        assert result._repr_png_().startswith(b"\x89PNG") and b"trainedAlgorithmicMedia" in result._repr_png_()
