"""What an earlier release stored still opens whole. The archives in `stored/` are frozen: add one, never rewrite one.

An archive holds a store of drawn faces, a paused run on it with its model, and a portrait, a data set and a study made
with that model. The study's answers are scripted.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest
from pictures import difference, mark_of
from PIL import Image

import manyfaces
from manyfaces.data.store import Store
from manyfaces.study.answers import Answers


@pytest.fixture(autouse=True, params=sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name)
def unpacked(request, run):
    with tarfile.open(request.param) as archive:
        archive.extractall(filter="data")


def test_a_model_redraws_its_portrait():
    record = mark_of("portrait.png")[1]
    face = manyfaces.portrait(record["seed"], model="run")
    assert face.info["manyfaces"] == record
    assert difference(face, Image.open("portrait.png")) < 0.1


def test_a_store_keeps_its_pixels_and_labels():
    store = Store(Path("store"))
    assert (len(store.rows("faces", "train")), len(store.rows("faces", "test")), len(store.heads)) == (80, 16, 24)
    assert np.array_equal(store.faces[:, 0, 0, 0] == 230, store.face_labels["sex"] == "female")


def test_a_paused_run_resumes(run):
    pytest.importorskip("torch")
    command = "train", "portraits", "store", "--recipe=debug", "--images=48", "--batch=4", "-o", "run"
    assert "after 28 images" in run(*command, "--stop-after=28").out


def test_a_data_set_is_extended():
    before = {path: path.read_bytes() for path in Path("set/train").glob("*/*.png")}
    rows = Path("set/train/metadata.csv").read_text()
    manyfaces.dataset(3, "set", model="run")
    assert (len(before), len(list(Path("set/train").glob("*/*.png")))) == (8, 12)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert Path("set/train/metadata.csv").read_text().startswith(rows)


def test_a_study_keeps_its_answers_and_takes_more():
    answers = Answers(Path("study"))
    first, second = answers.participants()
    assert (first.done, second.done) == (3, 0)
    answers.record(first, 4, {"sex": "male", "race": "white"}, 4000)
    assert [answer.face for answer in answers.all()] == [face.name for face in answers.plan.order(first.key)[:4]]
    assert [answer.milliseconds for answer in answers.all()] == [1000, 2000, 3000, 4000]
