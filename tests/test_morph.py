import json
import shutil
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import difference
from PIL import Image, ImageSequence

from manyfaces import portrait
from manyfaces.models.folder import EMBEDDED
from manyfaces.morphing import morph


def distance(one, other):
    return difference(one.convert("RGB"), other.convert("RGB"))


@settings(max_examples=5)
@given(st.integers(0, 2**32 - 1), st.none() | st.integers(0, 99), st.floats(10, 80), st.floats(-20, 20))
def test_the_ends_are_portraits(seed, to_seed, age, yaw):
    first, last = morph(seed, sex="male", yaw=yaw, to={"sex": "female", "age": age}, to_seed=to_seed, frames=2).frames
    assert distance(first, portrait(seed, sex="male", yaw=yaw)) == 0
    assert distance(last, portrait(seed if to_seed is None else to_seed, sex="female", age=age, yaw=yaw)) == 0


def test_age_passes_through_the_years_between():
    for frame, age in zip(morph(4, frames=3).frames, (8, 44, 80), strict=True):
        assert distance(frame, portrait(4, age=age)) < 0.01


def test_a_category_passes_through_its_groups():
    frames = morph(4, along="race", frames=19).frames
    for race in ("white", "black", "asian", "indian"):
        face = portrait(4, race=race)
        assert min(distance(frame, face) for frame in frames) < 2


def test_one_seed_becomes_another_without_a_jump():
    frames = morph(1, to_seed=2, frames=12).frames
    assert max(map(distance, frames, frames[1:])) < distance(frames[0], frames[-1]) / 2


@pytest.mark.parametrize("name", ["a.webp", "a.gif"])
def test_a_file_loops_there_and_back_and_is_marked(tmp_path, name):
    made = morph(7, along="yaw", frames=4, fps=10)
    content = made.save(tmp_path / name).read_bytes()
    with Image.open(tmp_path / name) as image:
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(image)]
        assert (image.info["loop"], image.info["duration"]) == (0, 100)
    assert all(distance(frame, made.frames[i]) < 8 for frame, i in zip(frames, (0, 1, 2, 3, 2, 1), strict=True))
    packet = content[content.index(b"<?xpacket begin") : content.index(b'<?xpacket end="r"?>')]
    source, _, record = ElementTree.fromstring(packet).itertext()
    assert source.endswith("/trainedAlgorithmicMedia")
    assert [(stop["seed"], stop["yaw"] > 0) for stop in json.loads(record)["morph"]] == [(7, False), (7, True)]


def test_a_gif_reader_can_skip_the_mark_as_blocks():
    content = morph(7, frames=2).encode("GIF")
    at = content.index(b"\x21\xff\x0bXMP DataXMP") + 2
    while content[at]:
        at += content[at] + 1
    assert content[at:] == b"\x00;"


def test_the_command_names_its_file_and_replaces_one_only_by_force(run):
    command = "morph", "--seed", 7, "--age", 20, "--to", "age=old", "--frames", 3, "--no-bounce"
    assert run(*command).out == "seed 7: wrote morph-7.webp\n"
    with Image.open("morph-7.webp") as image:
        assert image.n_frames == 3
    assert "already exists" in run(*command).err and run(*command, "--force").code == 0


def test_another_model_sweeps_its_own_attributes(tmp_path):
    card = shutil.copytree(EMBEDDED / "portraits", tmp_path / "other") / "card.json"
    card.write_text(card.read_text().replace('"age"', '"years"'))
    first, last = morph(7, frames=2, model=card.parent).frames[0].info["manyfaces"]["morph"]
    assert first["years"] < last["years"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--along hat", "along must be one of sex, age"),
        ("--along yaw --to-seed 3", "cannot be combined"),
        ("--age 30", "to start at 30, give an end too"),
        ("--to age", "--to takes NAME=VALUE"),
        ("--to age=200", "not '200'"),
        ("--to-seed 7", "nothing would change"),
        ("--frames 1", "frames must be a number from 2"),
        ("--fps 0", "fps must be a number from 1"),
        ("-o a.mp4", "must end in .webp or .gif"),
    ],
)
def test_mistakes_are_one_line(run, tmp_path, arguments, message):
    result = run("morph", "--seed", 7, *arguments.split())
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1
    assert not list(tmp_path.iterdir())
