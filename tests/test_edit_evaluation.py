"""`evaluate edit`, with a judge and a recogniser that are simple enough to know their answers."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from test_evaluate import bench, judge, recogniser  # noqa: F401  (it skips without the `evaluate` extra)

import manyfaces
from manyfaces.data.cutting import CutFace
from manyfaces.data.labels import Entry
from manyfaces.data.store import StoreWriter
from manyfaces.evaluation import edits
from manyfaces.photo.landmarks import POINT_COUNT


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Five held-out young adults; then a child, one too old to age by 30 years, a training face and a blank."""
    path = tmp_path_factory.mktemp("store")
    with ExitStack() as stack:
        writer = StoreWriter(path, 64, stack)
        for seed, age in enumerate([22, 24, 26, 27, 28, 10, 70, 25, 25]):
            face = manyfaces.portrait(seed, age=age, yaw=0, pitch=0, variety=0.4).resize((64, 64))
            entry = Entry(f"drawn/{seed}", path, str(seed), "train" if seed == 7 else "test", {"age": age})
            writer.add(CutFace(entry, face.point(lambda _: 99) if seed == 8 else face, np.zeros(POINT_COUNT, "F"), {}))
        writer.finish()
    return path


def test_only_held_out_adults_count_and_both_rates_are_reported(store, judge, recogniser, run):  # noqa: F811
    assert run("evaluate", "edit", store, *judge, *recogniser, "--no-real-faces").code == 0
    figures, page = json.loads(Path("report/report.json").read_text()), Path("report/report.html").read_text()
    overall = figures["overall"]
    assert (overall["faces"], figures["refused"], list(figures["groups"])) == (5, 1, ["middle-aged"])
    assert overall["age_group"]["value"] == overall["both"]["value"] == 0  # this judge calls everyone young
    assert figures["judge_on_real"]["value"] == 1
    assert overall["accepted"]["low"] < overall["accepted"]["value"] > 0.5
    assert figures["own_age"]["value"] < figures["aged"]["value"]
    assert "Same person" in page and "<img" not in page
    assert "--force" in run("evaluate", "edit", store, *judge).err


def test_without_a_recogniser_the_page_says_so_and_too_few_faces_are_refused(store, judge, run):  # noqa: F811
    assert "this needs 5" in run("evaluate", "edit", store, *judge, "--people", 1).err
    assert run("evaluate", "edit", store, *judge).code == 0
    page = Path("report/report.html").read_text()
    assert "Without --recogniser" in page and "<img" in page


def test_the_threshold_admits_a_thousandth_of_strangers_whoever_is_repeated():
    vectors, person = np.random.default_rng(0).normal(size=(200, 8)), np.arange(200)
    limit = edits.threshold(np.r_[vectors, vectors], np.r_[person, person])
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2)[np.triu_indices(200, 1)]
    assert (distances < limit).mean() == pytest.approx(0.001, abs=2e-4)
