"""Sets on disk."""

import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pictures import difference
from PIL import Image

import manyfaces
from manyfaces import OutputError, PhotoError, SettingError, turning
from manyfaces.attributes import Category, Layout, Number
from manyfaces.models.folder import Model, load
from manyfaces.output import files
from manyfaces.sets import dataset, drawing, export, ranks

ONE_CELL = {"sex": "female", "age": "old", "race": "indian"}
SETTINGS = {"seed": 5, "age": "old", "race": "indian", "shots": 2, "splits": "40,30,30", "pairs": 1}
COMMAND = ["-m", "manyfaces", "dataset", "-n", "7", *(f"--{name}={value}" for name, value in SETTINGS.items()), "-o"]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows_of(folder, split="train"):
    return list(csv.DictReader((folder / split / "metadata.csv").read_text().splitlines()))


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The set that COMMAND makes. Do not change it."""
    return dataset(7, tmp_path_factory.mktemp("whole"), **SETTINGS).folder


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A model of 16 pixels, with conditions of its own."""
    onnx = pytest.importorskip("onnx")
    folder = tmp_path_factory.mktemp("tiny")
    graph = """<ir_version: 9, opset_import: ["": 20]>
    draw (float[1, 3] latent, float[n, 3] condition, float[1, 1] noise, float[1] variety) => (uint8[n, 16, 16, 3] out)
    <int64[4] dot = {-1, 1, 1, 3}, int64[4] square = {1, 16, 16, 1}, float white = {255}>
    { a = Add(latent, condition) b = Sigmoid(a) c = Mul(b, white) d = Reshape(c, dot) e = Tile(d, square)
      out = Cast<to = 2>(e) }"""
    onnx.save(onnx.parser.parse_model(graph), folder / "draw.onnx")
    layout = Layout([Category("hair", ["dark", "fair"], ["dark", "fair"]), Number("beard", 1, (0, 1), (0, 1))])
    card = {"format": 1, "id": "tiny", "kind": "portraits", "size": 16, "graphs": ["draw"], "variety": 1}
    (folder / "card.json").write_text(json.dumps(card | {"conditions": layout.to_card()}))
    return folder


def test_one_identity_is_24_labelled_cells(run, tmp_path):
    assert run("dataset", "--identities", 1, "-o", "set").out.startswith("set is complete (identities: 1, images: 24)")
    rows = rows_of(tmp_path / "set")
    columns = "file_name,identity,seed,sex,age_group,age,race,yaw,pitch,smile,glasses,beard,variety,model"
    assert ",".join(rows[0]) == columns
    assert len({(row["sex"], row["age_group"], row["race"]) for row in rows}) == len(rows) == 24
    others = {"README.md", "overview.png", "manyfaces.json", "train/metadata.csv"}
    assert contents(tmp_path / "set").keys() == others | {f"train/{row['file_name']}" for row in rows}


def test_a_row_redraws_its_face(whole, run):
    for row in rows_of(whole, "test")[-2:]:
        names = "seed", "sex", "age", "race", "yaw", "pitch", "smile", "variety"
        assert run("portrait", *(f"--{name}={row[name]}" for name in names), "-o", "face.png", "--force").code == 0
        assert np.array_equal(pixels("face.png"), pixels(whole / "test" / row["file_name"]))


def test_the_cards_command_makes_the_same_set(whole, run):
    command = next(line for line in (whole / "README.md").read_text().splitlines() if line.startswith("manyfaces "))
    assert run(*shlex.split(command)[1:]).code == 0
    assert contents(Path("FOLDER")) == contents(whole)


@pytest.mark.parametrize(("format", "kind"), [("png", "PNG"), ("jpg", "JPEG"), ("webp", "WEBP")])
def test_every_image_is_marked(tmp_path, format, kind):
    dataset(1, tmp_path, format=format, **ONE_CELL)
    for name, expected in {"overview.png": "PNG", f"train/000000/female_old_indian.{format}": kind}.items():
        with Image.open(tmp_path / name) as image:
            assert image.format == expected and b"/trainedAlgorithmicMedia" in image.info["xmp"]


def test_datasets_loads_the_splits_and_nothing_else(whole, tmp_path):
    script = f"""
import datasets
for loaded in datasets.load_dataset({str(whole)!r}), datasets.load_dataset("imagefolder", data_dir={str(whole)!r}):
    row = loaded["test"][0]
    print(loaded.num_rows, row["image"].mode, row["seed"], row["age_group"], row["age"])
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    printed = subprocess.run([sys.executable, "-c", script], env=offline, stdout=subprocess.PIPE, text=True, check=True)
    assert printed.stdout.splitlines() == ["{'train': 12, 'validation': 8, 'test': 8} RGB 7 old 72.0"] * 2


def test_a_killed_export_resumes_to_the_same_bytes(whole, tmp_path):
    for enough in (1, 14):
        with subprocess.Popen([sys.executable, *COMMAND, tmp_path]) as process:
            while len(list(tmp_path.rglob("*.png"))) < enough and process.poll() is None:
                time.sleep(0.002)
            process.kill()
    assert dataset(7, tmp_path, **SETTINGS).written <= 14
    assert contents(tmp_path) == contents(whole)


def test_death_inside_any_write_resumes_to_the_same_bytes(tiny, tmp_path, monkeypatch):
    """Each file is written in turn, so a kill leaves some first files, and half of the next under a hidden name."""
    order, replace, settings = [], os.replace, {"model": tiny, "shots": 2, "pairs": 1}
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", lambda old, new: (order.append((old, new)), replace(old, new)))
        expected = contents(first := dataset(2, tmp_path / "whole", **settings).folder)
    assert len(order) == len(expected)
    for count, (partial, _) in enumerate(order):
        for _, path in order[:count]:
            files.write(tmp_path / str(count) / path.relative_to(first), path.read_bytes())
        files.write(tmp_path / str(count) / partial.relative_to(first), b"half")
        assert contents(dataset(2, tmp_path / str(count), **settings).folder) == expected


def test_more_identities_extend_a_set(whole, tmp_path):
    dataset(6, tmp_path, **SETTINGS)
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*/*.png")}
    assert dataset(7, tmp_path, **SETTINGS).written == 4
    assert written == {path: path.stat().st_mtime_ns for path in written}
    assert contents(tmp_path) == contents(whole)


def test_two_ranks_make_the_same_set(whole, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with subprocess.Popen([sys.executable, *COMMAND, tmp_path], env=os.environ | {"RANK": "1"}) as other:
        assert dataset(7, tmp_path, **SETTINGS).written == 16
    assert other.returncode == 0 and contents(tmp_path) == contents(whole)


def test_torchrun_makes_the_same_set(whole, tmp_path):
    if not (torchrun := shutil.which("torchrun", path=Path(sys.executable).parent)):
        pytest.skip("torchrun comes with the train extra")
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([torchrun, *local, "--nproc-per-node=2", *COMMAND, tmp_path], check=True, timeout=300)
    assert contents(tmp_path) == contents(whole)


@pytest.mark.parametrize(("rank", "message"), [("0", "rank 1 to draw identity 1"), ("1", "rank 0 to start")])
def test_a_rank_does_not_wait_for_ever(tmp_path, monkeypatch, rank, message):
    monkeypatch.setattr(ranks, "PATIENCE", 0)
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", rank)
    with pytest.raises(OutputError, match=message):
        dataset(2, tmp_path, **ONE_CELL)
    assert not (tmp_path / "README.md").exists()


def test_an_impossible_rank_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK", "2")
    with pytest.raises(SettingError, match="below WORLD_SIZE"):
        dataset(1, tmp_path)


@pytest.mark.parametrize(
    ("identities", "change", "message"),
    [
        (7, {"seed": 6}, "with seed 5, not 6"),
        (7, {"yaw": 0}, r"with yaw null, not \[0\]"),
        (7, {"background": "white"}, "with background null"),
        (6, {}, "holds 7 identities; a set can grow, but not shrink"),
    ],
)
def test_other_settings_are_refused(whole, copy, identities, change, message):
    with pytest.raises(OutputError, match=message):
        dataset(identities, copy, **SETTINGS | change)
    assert contents(copy) == contents(whole)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("README.md", "mine", "holds other files, such as README.md"),
        ("manyfaces.json", "[", "is damaged"),
        ("manyfaces.json", '{"format": 2}', "from a newer manyfaces"),
    ],
)
def test_a_foreign_folder_is_left_alone(run, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    result = run("dataset", "-n", 1, "-o", ".")
    assert result.code == 1 and message in result.err and contents(tmp_path) == {name: text.encode()}


def test_mistakes_are_one_line(run, tmp_path):
    (tmp_path / "file").touch()
    assert run("dataset", "-n", 1, "-o", "file").err == "error: file cannot be used: Not a directory\n"
    assert run("dataset", "-n", 1, "-o", "set", "--set", "seed=3").err.startswith("error: this model cannot set seed")


@pytest.mark.skipif(sys.platform == "win32", reason="folders cannot be locked")
def test_a_second_command_is_kept_out(tmp_path):
    with pytest.raises(OutputError, match="another command is writing"):
        dataset(1, tmp_path, progress=lambda *_: dataset(1, tmp_path, **ONE_CELL), **ONE_CELL)


def test_free_space_is_checked_first_and_only_for_what_is_missing(copy, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(OutputError, match="MB are free"):
        dataset(7, tmp_path / "new" / "set", **SETTINGS)
    assert not (tmp_path / "new").exists() and dataset(7, copy, **SETTINGS).written == 0


def test_drawing_runs_ahead_of_a_slow_disk_but_not_far(tiny, tmp_path, monkeypatch):
    save, full, saved, leads = export._save, threading.Event(), [], []

    def slow_save(path, image):
        assert full.wait(60)
        save(path, image)
        saved.append(path)

    def progress(done, total):
        leads.append(done - len(saved))
        if done == 5:
            threading.Timer(0.1, full.set).start()

    monkeypatch.setattr(export, "BACKLOG", 5)
    monkeypatch.setattr(export, "_save", slow_save)
    assert dataset(20, tmp_path, model=tiny, progress=progress).written == 40 and max(leads) == 5


def test_views_are_those_of_the_portrait_even_where_the_finder_refuses(tmp_path, monkeypatch):
    real, turned = turning.views, []

    def refuse_the_second(face, model):
        turned.append(real(face, model=model))
        if len(turned) > 1:
            raise PhotoError("no face was found")
        return turned[0]

    monkeypatch.setattr(turning, "views", refuse_the_second)
    dataset(1, tmp_path, seed=8, age=30, race="indian", yaw=0, pitch=0, variety=0.4, views=True)
    rows = rows_of(tmp_path)
    assert [row["view"] for row in rows] == ["", *turning.NAMES] * 2
    for row in filter(lambda row: row["view"], rows):
        with Image.open(tmp_path / "train" / row["file_name"]) as image:
            assert b"/trainedAlgorithmicMedia" in image.info["xmp"] and row["view"].encode() in image.info["xmp"]
            gap = difference(image, turned[row["sex"] == "female"][row["view"]])
        assert gap == 0 if row["sex"] == "male" else 0 < gap < 10  # the same head in the same frame


def test_a_set_made_with_another_view_model_is_extended_with_it(run):
    shutil.copytree(load("views").folder, "kept")
    Path("kept/card.json").write_text(json.dumps(load("views").card | {"id": "views-256-earlier"}))
    command = "dataset", "--sex=male", "--age=young", "--race=white", "--views", "-o", "set"
    assert run(*command, "-n", 1, "--model=kept").code == 0
    assert "views-256-earlier" in run(*command, "-n", 2).err
    assert run(*command, "-n", 2, "--model=kept").code == 0
    assert b"views-256-earlier" in Image.open("set/train/000001/male_young_white_front.png").info["xmp"]


def test_a_plain_background_replaces_only_what_the_matte_leaves(monkeypatch):
    def left_half(head, matte):
        return np.broadcast_to(np.arange(matte.size) < matte.size // 2, (1, matte.size, matte.size)).astype(np.float32)

    monkeypatch.setattr(drawing.matting, "alpha", left_half)
    plain = drawing.on_plain(face := manyfaces.portrait(3), "#204080", load("matte"))
    after, before, edge = np.asarray(plain, int), np.asarray(face), face.width // 2 - 3
    assert np.abs(after - before)[:, :edge].max() <= 1 and (after[:, -edge:] == (0x20, 0x40, 0x80)).all()
    assert plain.info["manyfaces"] == face.info["manyfaces"] | {"background": "#204080"}


def test_another_model_brings_its_own_size_and_columns(tiny, run, tmp_path):
    command = "dataset", "-n", 1, "-o", "set", "--model", tiny, "--set", "beard=0,1", "--background", "gray"
    assert run(*command).code == 0
    rows = rows_of(tmp_path / "set")
    assert ",".join(rows[0]) == "file_name,identity,seed,hair,beard,variety,model"
    assert [row["hair"] + row["beard"] for row in rows] == ["dark0.0", "dark1.0", "fair0.0", "fair1.0"]
    assert pixels(tmp_path / "set/train" / rows[0]["file_name"]).shape == (16, 16, 3)


def test_weights_that_change_during_an_export_are_not_mixed_in(tiny, tmp_path):
    card = shutil.copytree(tiny, tmp_path / "model") / "card.json"

    def retrain(done, total):
        card.write_text(card.read_text().replace('"tiny"', '"newer"'))

    dataset(2, tmp_path / "set", model=card.parent, progress=retrain)
    assert contents(tmp_path / "set") == contents(dataset(2, tmp_path / "calm", model=tiny).folder)
    with pytest.raises(OutputError, match='with model "tiny", not "newer"'):
        dataset(3, tmp_path / "set", model=card.parent)


def test_a_gpus_batches_keep_faces_and_labels_together(tiny, tmp_path, monkeypatch):
    singly = contents(dataset(2, tmp_path / "singly", model=tiny, shots=50).folder)
    monkeypatch.setattr(Model, "on_gpu", lambda self, graph: True)
    batched = contents(dataset(2, tmp_path / "batched", model=tiny, shots=50).folder)
    assert batched == singly
