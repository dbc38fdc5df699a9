"""Creating a study, and its stored form. Every answer in these tests is scripted."""

import io
import json
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, closing

import drawn
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import manyfaces
from manyfaces.data.cutting import CutFace
from manyfaces.data.labels import AGES, RACES, SEXES, Entry
from manyfaces.data.store import Store, StoreWriter
from manyfaces.errors import DataError, SettingError
from manyfaces.photo.landmarks import POINT_COUNT
from manyfaces.portraits import Identity
from manyfaces.study import choosing, creating
from manyfaces.study.answers import Answers
from manyfaces.study.plan import GENERATED, REAL, Face, Plan

QUESTIONS = {"sex": SEXES, "age": [*AGES], "race": RACES}
CELLS = [{"sex": sex, "age": age, "race": race} for sex in SEXES for age in AGES for race in RACES]
CHOICES = {"sex": "female", "age": "old", "race": "asian"}
# The command line, with nothing but what the base install has.
BASE = [
    sys.executable,
    "-c",
    "import sys; sys.modules.update(dict.fromkeys(['torch', 'scipy', 'matplotlib', 'markupsafe']));"
    "from manyfaces.cli import main; main()",
]


def small_study(folder, count=4, names=("Ada", "Bo")):
    """A study of plain squares, each as light as its number."""
    faces = [Face(f"{n:02}", (REAL, GENERATED)[n % 2], CELLS[n // 2 % 24], {"seed": n}) for n in range(count)]
    (folder / "images").mkdir(parents=True)
    for face in faces:
        Image.new("RGB", (8, 8), (int(face.name),) * 3).save(face.path(folder))
    settings = {"model": "none", "sources": ["drawn"], "size": 8, "per_cell": 1, "same_people": False}
    Plan("abc", QUESTIONS, settings, faces).save(folder)
    (answers := Answers.begin(folder)).invite(names)
    return answers


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """In each cell, in falling order of fitness: a held-out face, a training face, and one near another age group.
    The rest may not be used: a second photo of that last person, and a child."""
    folder, rng = tmp_path_factory.mktemp("store"), np.random.default_rng(0)
    with ExitStack() as stack:
        writer = StoreWriter(folder, drawn.SIZE, stack)
        for number, cell in enumerate(CELLS):
            years, off = AGES[cell["age"]], AGES[cell["age"]] + 10
            kinds = [("child", 12), ("off", off), ("off", off), ("train", years), ("test", years)]
            for kind, age in kinds:
                name = f"drawn/{number}/{kind}"
                entry = Entry(name, folder, name, "train" if kind == "train" else "test", cell | {"age": age})
                noise = Image.fromarray(rng.integers(256, size=(drawn.SIZE, drawn.SIZE, 3), dtype=np.uint8))
                measures = {"yaw": number / 4, "pitch": 0, "smile": 2, "natural": 1}
                writer.add(CutFace(entry, noise, np.zeros(POINT_COUNT, np.complex64), measures))
        writer.finish()
    return folder


@pytest.fixture(scope="module")
def made(store, tmp_path_factory):
    """A study from the command, in the base install. Do not change it."""
    folder = tmp_path_factory.mktemp("made") / "study"
    arguments = ["study", "create", store, "-o", folder, "--per-cell", "2", "--seed", "7"]
    printed = subprocess.run([*BASE, *arguments], capture_output=True, text=True, check=True).stdout
    assert "48 real and 48 generated faces (seed 7)" in printed and "training faces stand in for 24" in printed
    return Answers(folder)


def test_each_cell_has_as_many_generated_faces_as_real_ones(made):
    counts = Counter((face.origin, *face.truth.values()) for face in made.plan.faces)
    assert counts == {(origin, *cell.values()): 2 for origin in (REAL, GENERATED) for cell in CELLS}
    assert len({face.source["seed"] for face in made.plan.faces if face.origin == GENERATED}) == 48
    assert [participant.name for participant in made.participants()] == [f"P{n:02}" for n in range(1, 21)]


def test_the_truth_describes_each_file(made, store):
    real = Store(store)
    for face in made.plan.faces[:16]:
        if face.origin == REAL:
            row = [*real.face_labels["name"]].index(face.source["name"])
            assert CELLS[row // 5] == face.truth
            expected = real.faces[row]
        else:
            assert face.truth.items() <= face.source.items()
            assert (face.source["yaw"], face.source["smile"]) == (CELLS.index(face.truth) / 4, 1)  # its counterpart's
            expected = creating.masked(manyfaces.portrait(**face.source | {"model": None}), drawn.SIZE, "")
        assert np.array_equal(Image.open(face.path(made.folder)), expected)


def test_files_differ_in_nothing_but_their_pixels(made):
    def without_pixels(content):
        start, end = content.index(b"IDAT") + 4, content.rindex(b"IEND") - 12  # less two checksums
        return content[:start], end - start, content[end + 8 :]

    paths = sorted((made.folder / "images").iterdir())
    assert [path.name for path in paths] == [f"{n:02}.png" for n in range(1, 97)]
    assert len({without_pixels(path.read_bytes()) for path in paths}) == 1
    times = [path.stat().st_mtime_ns for path in paths]
    assert times == sorted(times)
    mark = Image.open(io.BytesIO(paths[0].read_bytes())).info["xmp"].decode()
    assert "/compositeSynthetic<" in mark and creating.NOTE in mark and "seed" not in mark


def test_no_order_follows_origin_or_cell(made):
    orders = [made.plan.faces, made.plan.order("one key"), made.plan.order("another")]
    for faces in orders:
        assert sorted(faces, key=lambda face: face.name) == made.plan.faces
        origins = np.array([face.origin == REAL for face in faces])
        assert 30 < np.count_nonzero(np.diff(origins)) < 66  # neither in blocks nor in turns
        assert abs(np.corrcoef([CELLS.index(face.truth) for face in faces], range(96))[0, 1]) < 0.35
    assert orders[0] != orders[1] != orders[2]


@given(st.integers(0, 2**32 - 1), st.integers(1, 3))
def test_the_fittest_real_faces_come_first(store, seed, count):
    real = Store(store)
    for _, rows in choosing.real_faces(real, Identity().layout, count, seed):
        kinds = [name.split("/")[-1] for name in real.face_labels["name"][rows]]
        assert kinds == ["test", "train", "off"][:count]


def test_a_thin_cell_is_named_and_nothing_is_written(run, store, tmp_path):
    refused = run("study", "create", store, "-o", "s", "--per-cell", 4)
    assert refused.code == 1 and "has 3 adults who are male, young, white, and the study needs 4" in refused.err
    assert not [*tmp_path.iterdir()]


def test_only_a_study_without_answers_is_replaced(run, store, tmp_path):
    def create(folder, *options):
        return run("study", "create", store, "-o", folder, "--per-cell", 1, "--same-people", *options)

    old = small_study(tmp_path / "s")
    assert "use --force" in create("s").err
    assert "holds other files" in create("s/images", "--force").err
    assert create("s", "--force").code == 0
    with pytest.raises(DataError, match="belongs to another study"):  # as a server that still ran would find
        old.participants()

    new = Answers(tmp_path / "s")
    assert len({face.source["seed"] for face in new.plan.faces if face.origin == GENERATED}) == 1
    new.record(new.participants()[0], 1, CHOICES, 900)
    assert "even --force does not replace" in create("s", "--force").err
    assert len(new.all()) == 1


def test_inviting_adds_all_or_none_and_keeps_old_links(run, tmp_path):
    small_study(tmp_path / "s", names=["P02"])
    before = run("study", "invite", "s").out
    added = run("study", "invite", "s", " Zoë <b> ", "../x", "-n", 2).out
    assert [line.split("0/4  ")[1] for line in added.splitlines()] == ["Zoë <b>", "../x", "P01", "P03"]
    for bad, words in [("P02", "already a participant"), ("new", "already"), (" ", "one line"), ("a\nb", "one line")]:
        refused = run("study", "invite", "s", "new", bad)
        assert refused.code == 1 and words in refused.err and refused.err.count("\n") == 1
    assert run("study", "invite", "s").out == before + added


@given(st.lists(st.tuples(st.integers(-1, 4), st.sampled_from(RACES)), max_size=8))
def test_whatever_is_sent_the_first_answer_to_each_shown_face_stands(tmp_path_factory, sent):
    answers, expected = small_study(tmp_path_factory.mktemp("s"), count=2), []
    ada = answers.participants()[0]
    for place, race in sent:
        if 1 <= place <= min(len(expected) + 1, 2):
            expected += [race] * (place > len(expected))
            assert answers.record(ada, place, CHOICES | {"race": race}, 1) == (expected[place - 1] == race)
        else:
            with pytest.raises(SettingError):
                answers.record(ada, place, CHOICES | {"race": race}, 1)
    stored = [(answer.face, answer.choices["race"]) for answer in answers.all()]
    assert stored == list(zip([face.name for face in answers.plan.order(ada.key)], expected, strict=False))


def test_a_study_of_format_1_resumes(tmp_path):
    """Never update this test: it holds what the first release stored."""
    faces = [{"name": name, "origin": "real", "truth": {"sex": "male"}, "source": {}} for name in "1234"]
    index = {"format": 1, "id": "abc", "questions": {"sex": ["male", "female"]}, "settings": {}, "faces": faces}
    (tmp_path / "study.json").write_text(json.dumps(index))
    with closing(sqlite3.connect(tmp_path / "answers.sqlite")) as database:
        database.executescript("""
            PRAGMA user_version = 1;
            CREATE TABLE study (id, address);
            CREATE TABLE participants (number INTEGER PRIMARY KEY, name, key);
            CREATE TABLE answers (participant, place, face, choices, milliseconds, stored_at);
            INSERT INTO study VALUES ('abc', NULL);
            INSERT INTO participants VALUES (1, 'Ada', 'k');
            INSERT INTO answers VALUES (1, 1, '3', '{"sex": "female"}', 800, '2027-01-01T00:00:00+00:00');
        """)
    answers = Answers(tmp_path)
    for place in (2, 3, 4):
        answers.record(answers.holder("k"), place, {"sex": "male"}, 1)
    assert [answer.face for answer in answers.all()] == [*"3412"]
    assert answers.all()[0].choices == {"sex": "female"}


def newer_database(folder):
    with closing(sqlite3.connect(folder / "answers.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda folder: (folder / "study.json").write_text('{"format": 2}'), "from a newer manyfaces"),
        (newer_database, "from a newer manyfaces"),
        (lambda folder: (folder / "study.json").write_text("[]"), "study.json is damaged"),
        (lambda folder: (folder / "answers.sqlite").write_text("text" * 99), "not a database"),
        (lambda folder: (folder / "answers.sqlite").unlink(), "answers.sqlite cannot be used"),
        (lambda folder: (folder / "images/01.png").unlink(), "01.png is missing"),
        (shutil.rmtree, "is not a study"),
    ],
)
def test_a_newer_or_damaged_study_is_refused_untouched(run, tmp_path, harm, words):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    harm(small_study(tmp_path / "s").folder)
    before, refused = contents(), run("study", "serve", "s", "--port", 0)
    assert refused.code == 1 and words in refused.err and refused.err.count("\n") == 1
    assert contents() == before
