"""Importers, on look-alike trees of generated faces."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import difference
from PIL import Image

import manyfaces
from manyfaces.data import labels
from manyfaces.data.labels import Entry
from manyfaces.data.sources import Sources
from manyfaces.data.store import Store
from manyfaces.errors import DataError
from manyfaces.photo.frame import FACE

FAIRFACE = """file,age,gender,race,service_test
train/1.jpg,3-9,Male,East Asian,True
train/2.jpg,10-19,Female,Latino_Hispanic,False
val/3.jpg,more than 70,Female,Black,False
"""


@pytest.fixture(scope="module")
def faces():
    return [manyfaces.portrait(seed, yaw=yaw, smile=smile) for seed, yaw, smile in ((1, -15, 0), (2, 15, 1), (3, 0, 0))]


@pytest.fixture(scope="module")
def five(photo):
    """Five views of one sitter against a wall, from left to right."""
    return [
        Image.fromarray((np.asarray(view) * [0.85, 0.9, 0.95]).astype(np.uint8))
        for view in manyfaces.views(photo).values()
    ]


def put(path, image):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, "JPEG", quality=95)


def left_out():
    with open("store/left-out.csv", newline="") as file:
        return {Path(row["name"]).name: row["reason"] for row in csv.DictReader(file)}


@pytest.fixture
def prepare(run):
    def prepare(*sources):
        result = run("prepare", *sources, "-o", "store", "--size", 64, "--force")
        assert result.code == 0, result.err
        prepare.out = result.out
        return Store(Path("store"))

    return prepare


def test_utkface_is_aligned_measured_and_accounted_for(prepare, faces):
    put("utk/24_0_2_20170116174525125.jpg.chip.jpg", faces[0])
    put("utk/55_1_4_20170116232725357jpg.chip.jpg", faces[1].rotate(12, Image.Resampling.BICUBIC))
    put("utk/39_1_20170116174525125.jpg.chip.jpg", faces[2])
    put("utk/70_0_0_20170116174525126.jpg.chip.jpg", Image.new("RGB", (200, 200), "grey"))
    Path("utk/71_0_0_20170116174525127.jpg.chip.jpg").touch()
    store = prepare("utk")
    got = {name: column.tolist() for name, column in store.face_labels.items()}
    assert (got["sex"], got["age"], got["race"]) == (["male", "female"], [24, 55], ["asian", "other"])
    assert got["yaw"][0] < -8 and got["yaw"][1] > 8 and got["smile"][1] > got["smile"][0] + 0.4
    assert isinstance(store.faces, np.memmap) and abs(store.points[:, :2] - [FACE.eyes, FACE.mouth]).max() < 0.04
    assert list(left_out().values()) == [
        "its name lacks the age, sex or race",
        "no face was found",
        "the file is empty",
    ]
    assert "male young asian" in prepare.out and all(name in prepare.out for name in left_out())


@pytest.fixture
def fairface(run, faces):
    for name, face in zip(("train/1", "train/2", "val/3"), faces, strict=True):
        put(f"fair/{name}.jpg", face)
    return Path("fair/fairface_label.csv")


SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "letter case": lambda text: text.replace("file,age,gender", "File Name,AGE, Gender").replace("Male", "MALE"),
    "blank rows": lambda text: text.replace("\n", "\n,,,,\n\n"),
    "title row": lambda text: "FairFace labels, 2021,,,\n\n" + text,
    "dates": lambda text: text.replace("3-9", "09-Mar").replace("10-19", "Oct-19"),
    "iso dates": lambda text: text.replace("3-9", "2027-09-03").replace("10-19", "2019-10-01"),
    "backslashes": lambda text: text.replace("/", "\\"),
}


def test_label_files_as_spreadsheets_save_them_give_the_same_store(prepare, fairface):
    fairface.write_text(FAIRFACE)
    clean = prepare("fair")
    assert clean.face_labels["age"].tolist() == [6, 14.5, 76]
    assert clean.face_labels["race"].tolist() == ["asian", "other", "black"]
    assert clean.face_labels["split"].tolist() == ["train", "train", "test"]
    for way, change in SAVED_AS.items():
        fairface.write_bytes(change(FAIRFACE).encode())
        assert prepare("fair").id == clean.id, way
    assert prepare(fairface.rename("fairface_elsewhere.csv"), "fair").id == clean.id


def test_a_bad_cell_is_named_by_line_and_value(prepare, fairface):
    fairface.write_text(FAIRFACE.replace("10-19", "43739"))
    assert len(prepare("fair").faces) == 2
    assert "line 3: its age is '43739'" in left_out()["2.jpg"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FAIRFACE.encode("utf-16"), "not UTF-8"),
        (b"a,b\n1,2\n", "file_name column"),
        (b"file\nnone.jpg\n", "no such file"),
    ],
)
def test_a_table_that_cannot_be_used_leaves_no_store(run, fairface, content, message):
    fairface.write_bytes(content)
    assert message in run("prepare", "fair", "-o", "store").err
    assert [path.name for path in Path().iterdir()] == ["fair"]


def test_a_store_replaces_only_a_store_and_only_with_force(run, prepare, fairface):
    fairface.write_text(FAIRFACE)
    prepare("fair")
    assert "--force" in run("prepare", "fair", "-o", "store").err
    assert "holds other files" in run("prepare", "fair", "-o", "fair", "--force").err
    assert "is not UTKFace" in run("prepare", "fair/train", "-o", "new").err


def test_celeba_is_split_by_person(prepare, faces):
    for i, face in enumerate(faces, 1):
        canvas = Image.new("RGB", (178, 218), "silver")
        canvas.paste(face.resize((106, 106)), (36, 79))
        put(f"celeba/img_align_celeba/00000{i}.jpg", canvas)
    rows = "000001.jpg -1  1  1  1\n000002.jpg  1 -1  1 -1\n000003.jpg -1  1 -1  1\n"
    Path("celeba/list_attr_celeba.txt").write_text(f"3\nEyeglasses Male No_Beard Young \n{rows}")
    Path("celeba/identity_CelebA.txt").write_text("000001.jpg 7\n000002.jpg 8\n000003.jpg 7\n")
    got = {name: column.tolist() for name, column in prepare("celeba").face_labels.items()}
    assert (got["sex"], got["age"], got["race"]) == (["male", "female", "male"], [27, 53, 27], [""] * 3)
    assert (got["glasses"], got["beard"], got["person"]) == ([0, 1, 0], [0, 0, 1], ["celeba/7", "celeba/8", "celeba/7"])


def test_kdef_mirrors_what_is_black_or_misnamed(prepare, five):
    for series in "AB":
        for code, view in zip(("FL", "HL", "S", "HR", "FR"), five, strict=True):
            put(f"kdef/{series}F31/{series}F31NE{code}.JPG", view)
    put("kdef/AF31/AF31NEFR.JPG", Image.new("RGB", (256, 256), (4, 4, 4)))
    Path("kdef/AF31/AF31NEHL.JPG").rename("kdef/AF31/AF31V.JPG")
    store = prepare("kdef")
    assert store.head_labels["mirrored"].tolist() == [2, 0] and set(store.head_labels["person"]) == {"kdef/F31"}
    assert left_out() == {
        "AF31V.JPG": "its name lacks the expression or the view",
        "AF31NEFR.JPG": "it is nearly black",
    }
    mended, whole = store.heads
    assert (mended[4] == mended[0, :, ::-1]).all() and (mended[1] == mended[3, :, ::-1]).all()
    assert (whole[:, 0, 0] == [255, 255, 255, 0]).all() and (whole[:, 36, 32, 3] == 255).all()


def test_cvl_sides_are_read_from_the_images(prepare, five):
    for person, views in ((1, five), (2, five[::-1]), (3, five[1:4])):
        for number, view in enumerate([*views, five[2]] if person < 3 else views, 1 if person < 3 else 2):
            put(f"cvl/{person}/MVC-00{number}F.JPG", view)
    Path("cvl/1/MVC-001F.HTM").touch()
    store = prepare("cvl")
    assert len(store.heads) == 2 and (store.heads[0] == store.heads[1]).all() and len(store.faces) == 4
    assert set(left_out().values()) == {"its sitting has no usable profile view"}


def test_the_london_set_keeps_its_held_out_people_apart(prepare, five):
    for person in ("001", "005"):
        for name, view in zip(
            ("left_profile", "left_3quarter", "front", "right_3quarter", "right_profile"), five, strict=True
        ):
            put(f"london/smiling_{name}/{person}_08.jpg", view)
    store = prepare("london")
    assert store.head_labels["split"].tolist() == ["train", "test"]
    assert all(difference(got[..., :3], want.reduce(4)) < 30 for got, want in zip(store.heads[0], five, strict=True))


def test_our_own_exports_come_back_with_their_labels_and_views(run, prepare):
    assert (
        run(
            "dataset", "--identities", 1, "--sex", "female", "--age", "old", "--race", "black", "--views", "-o", "set"
        ).code
        == 0
    )
    store = prepare("set")
    assert len(store.heads) == 1 and not left_out()
    assert {*zip(*(store.face_labels[name] for name in ("sex", "age", "race")), strict=True)} == {
        ("female", 72, "black")
    }


def test_a_newer_store_is_refused(tmp_path):
    (tmp_path / "store.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(DataError, match="newer manyfaces"):
        Store(tmp_path)


@given(
    st.lists(st.tuples(st.text('ab=,;"é ', min_size=1, max_size=5), st.integers(0, 120)), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_any_table_reads_back_and_a_person_has_one_split(tmp_path_factory, rows, delimiter):
    table = tmp_path_factory.mktemp("set") / "metadata.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [("file_name", "identity", "age"), *((f"{i}.png", f"p{who}", age) for i, (who, age) in enumerate(rows))]
        )
    entries = list(Sources([table.parent]))
    assert all(isinstance(entry, Entry) for entry in entries)
    assert [entry.labels["age"] for entry in entries] == [age for _, age in rows]
    assert len({(entry.person, entry.split) for entry in entries}) == len({f"p{who}".strip() for who, _ in rows})


@pytest.mark.parametrize(
    ("text", "years"), [("24,5", 24.5), ("20 - 29", 24.5), ("Middle aged", 46), ("70+", 76), ("03.09.2027", 6)]
)
def test_ages_as_people_write_them(text, years):
    assert labels.years(text) == years
