"""Portraits at other sizes than the generator's own."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import difference, mark_of
from PIL import Image

import manyfaces
from manyfaces.models.folder import load

OWN = load("portraits").size


def fine_detail(face):
    return difference(face, face.reduce(2).resize(face.size, Image.Resampling.LANCZOS))


def test_twice_the_size_is_the_same_face_with_detail_that_a_resize_lacks():
    small, large = manyfaces.portrait(4), manyfaces.portrait(4, size=2 * OWN)
    assert difference(large.reduce(2), small) < 5
    assert fine_detail(large) > 1.5 * fine_detail(small.resize(large.size, Image.Resampling.LANCZOS))
    assert large.info["manyfaces"] == small.info["manyfaces"] | {"size": 2 * OWN, "enlarger": load("enlarger").id}


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(32, 2 * OWN))
def test_any_size_keeps_the_faces_colours(seed, size):
    face, own = manyfaces.portrait(seed, size=size), manyfaces.portrait(seed)
    assert face.size == (size, size)
    assert abs(np.asarray(face).mean((0, 1)) - np.asarray(own).mean((0, 1))).max() < 1
    assert ("enlarger" in face.info["manyfaces"]) == (size > OWN)


@pytest.mark.parametrize("size", [0, 31, 2 * OWN + 1, 100.5, "large"])
def test_other_sizes_are_refused_with_the_range(size):
    with pytest.raises(manyfaces.SettingError, match=f"from 32 to {2 * OWN}"):
        manyfaces.portrait(size=size)


def test_every_command_draws_the_same_large_face(run):
    face = "--seed=2", "--sex=male", "--age=old", "--race=asian", f"--size={OWN + 8}"
    assert run("portrait", *face, "-o", "one.png").code == 0
    assert run("dataset", *face, "-n", 1, "-o", "set").code == 0
    assert run("grid", face[0], face[-1], "-o", "grid").code == 0
    assert run("morph", *face, "--to=age=30", "--frames=2", "-o", "morph.webp").code == 0
    want = Image.open("one.png")
    assert want.size == (OWN + 8, OWN + 8) and mark_of("one.png")[1]["size"] == OWN + 8
    for path in ("set/train/000000/male_old_asian.png", "grid/male_old_asian.png"):
        assert Image.open(path).tobytes() == want.tobytes()
    assert difference(Image.open("morph.webp").convert("RGB"), want) < 3


def test_a_set_keeps_its_size(run):
    command = "dataset", "--sex=male", "--age=old", "--race=asian", "-o", "set"
    assert run(*command, "-n", 1, "--size=64").code == 0
    assert json.loads(Path("set/manyfaces.json").read_text())["settings"]["size"] == 64
    assert "--size=64" in Path("set/README.md").read_text()
    assert "size 64, not null" in run(*command, "-n", 2).err
