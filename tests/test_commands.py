import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import mark_of
from PIL import Image

import manyfaces
from manyfaces.batch import folder_names
from manyfaces.models.folder import EMBEDDED
from manyfaces.output import files

FIVE = {"left-profile", "left-three-quarter", "front", "right-three-quarter", "right-profile"}


def stems(folder):
    return {path.stem for path in Path(folder).iterdir()}


def test_grid_picks_a_seed_and_a_folder_and_says_so(run):
    seed = int(re.match(r"seed (\d+)", run("grid").out)[1])
    written = list(Path(f"grid-{seed}").iterdir())
    assert len(written) == 25 and {mark_of(path)[0] for path in written} == {"trainedAlgorithmicMedia"}
    assert (
        run("portrait", "--seed", seed, "--sex", "female", "--age", "old", "--race", "indian", "-o", "a.png").code == 0
    )
    assert Path("a.png").read_bytes() == Path(f"grid-{seed}/female_old_indian.png").read_bytes()


def test_portrait_takes_years_and_makes_views(run):
    assert run("portrait", "--seed", 7, "--age", 35, "--yaw", -4, "--views", "-o", "new/face.jpg").code == 0
    assert mark_of("new/face.jpg")[1].items() >= {"seed": 7, "age": 35, "yaw": -4}.items()
    assert stems("new/face") == FIVE | {"strip"}
    assert mark_of("new/face/strip.png")[1]["portrait"] == mark_of("new/face.jpg")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["portrait", "--yaw", "80"], "yaw must be a number from"),
        (["portrait", "-o", "face.txt"], "must end in .png"),
        (["portrait", "--set", "hat=1"], "cannot set hat"),
        (["portrait", "--set", "hat"], "NAME=VALUE"),
        (["grid", "--model", "nowhere"], "nowhere is not a model folder"),
        (["grid", "--model", EMBEDDED / "views"], "holds a views model"),
        (["views", "a.png", "b.png", "--size", "5"], "size must be"),
        (["views", "."], "no photos"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(run, arguments, message):
    result = run(*arguments)
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1
    assert not os.listdir()


def test_nothing_is_replaced_without_force(run, photo):
    photo.save("me.png")
    for command, path in [
        (["grid", "-o", "g"], Path("g/sheet.png")),
        (["portrait", "-o", "p/a.png"], Path("p/a.png")),
        (["views", "me.png"], Path("views/me/front.png")),
    ]:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
        refused = run(*command)
        assert refused.code == 1 and "--force" in refused.err
        assert path.read_text() == "mine" and list(path.parent.iterdir()) == [path]
        assert run(*command, "--force").code == 0 and Image.open(path).format == "PNG"


def test_a_batch_finishes_past_bad_photos_and_keeps_like_names_apart(run, photo):
    Path("in").mkdir()
    for name in ("in/me.jpg", "in/ME.png", "in/[bold]ü.webp", "me.png"):
        photo.save(name)
    Image.new("RGB", (90, 90)).save("in/wall.png")
    for name in ("in/empty\nline.jpg", "in/._me.jpg", "in/notes.txt"):
        Path(name).touch()
    result = run("views", "in", "gone.jpg", "me.png", "in/me.jpg", "-o", "out")
    assert result.code == 1
    assert [line.split(": ")[1] for line in result.err.splitlines()] == [
        "in/empty\\nline.jpg",
        "in/wall.png",
        "gone.jpg",
    ]
    assert stems("out") == {"ME", "me-2", "me-3", "[bold]ü"}
    assert all(stems(folder) == FIVE | {"strip"} for folder in Path("out").iterdir())


@given(st.lists(st.text("aA-2. é", min_size=1, max_size=4), max_size=12))
def test_folder_names_never_collide_or_leave_the_folder(names):
    chosen = folder_names([Path(f"{name}.jpg") for name in names])
    assert len({name.casefold() for name in chosen}) == len(names)
    assert not {"", ".", ".."} & set(chosen)


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    (path := tmp_path / "face.png").write_text("old")
    with pytest.raises(KeyboardInterrupt), files.replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_file_in_place_of_the_folder_is_named(run):
    Path("taken").touch()
    assert "taken is not a folder" in run("portrait", "-o", "taken/face.png").err


def test_damaged_and_newer_models_are_named(tmp_path):
    folder = shutil.copytree(EMBEDDED / "portraits", tmp_path / "model")
    os.truncate(folder / "weights.safetensors", 1000)
    with pytest.raises(manyfaces.ModelError, match="damaged"):
        manyfaces.portrait(model=folder)
    (newer := tmp_path / "newer").mkdir()
    (newer / "card.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(manyfaces.ModelError, match="newer manyfaces"):
        manyfaces.portrait(model=newer)


def modules_after(code, home):
    script = f"import sys, manyfaces, manyfaces.cli; {code}; print(*sys.modules)"
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))} | {"HOME": str(home)}
    return set(
        subprocess.run(
            [sys.executable, "-c", script], check=True, capture_output=True, text=True, env=clean
        ).stdout.split()
    )


def test_help_loads_nothing_heavy(tmp_path):
    assert not modules_after("pass", tmp_path) & {"numpy", "onnxruntime", "PIL", "fastapi"}


def test_the_main_job_needs_no_pytorch_and_keeps_no_telemetry(tmp_path):
    assert not modules_after("manyfaces.views(manyfaces.portrait(1))", tmp_path) & {"torch", "onnx", "safetensors"}
    assert not list(tmp_path.iterdir())  # ONNX Runtime's telemetry would store a device id here
