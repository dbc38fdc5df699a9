"""The `evaluate` commands, with a judge and a recogniser that are simple enough to know their answers."""

import base64
import io
import json
import re
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

for module in ("markupsafe", "matplotlib", "scipy", "skimage", "torch"):
    pytest.importorskip(module)
onnx = pytest.importorskip("onnx")

import drawn  # noqa: E402
from pictures import mark_of  # noqa: E402
from PIL import Image  # noqa: E402

import manyfaces  # noqa: E402
from manyfaces.attributes import Category, Layout  # noqa: E402
from manyfaces.cli import main  # noqa: E402
from manyfaces.data.cutting import CutFace  # noqa: E402
from manyfaces.data.labels import AGES, Entry  # noqa: E402
from manyfaces.data.store import Store, StoreWriter  # noqa: E402
from manyfaces.evaluation import views  # noqa: E402
from manyfaces.evaluation.bench import Bench  # noqa: E402
from manyfaces.evaluation.cache import FILE  # noqa: E402
from manyfaces.evaluation.faces import locate  # noqa: E402
from manyfaces.evaluation.features import Features  # noqa: E402
from manyfaces.evaluation.images import AXES  # noqa: E402
from manyfaces.models import folder  # noqa: E402
from manyfaces.output import marking  # noqa: E402
from manyfaces.portraits import Identity  # noqa: E402

PIXELS = "--features", "pixels"


def linear_graph(path, size, pool, matrix):
    """The means of blocks of `pool` pixels, times a matrix."""
    text = f"""<ir_version: 9, opset_import: ["" : 17]>
        linear (float[n, 3, {size}, {size}] faces) => (float[n, k] out) {{
        means = AveragePool <kernel_shape = [{pool}, {pool}], strides = [{pool}, {pool}]> (faces)
        flat = Flatten (means)
        out = MatMul (flat, matrix) }}"""
    model = onnx.parser.parse_model(text)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(matrix, np.float32), "matrix"))
    onnx.save(model, path)
    return path


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return tmp_path_factory.mktemp("bench")


@pytest.fixture(scope="module", autouse=True)
def cache(bench):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MANYFACES_CACHE", str(bench / "cache"))
        yield bench / "cache" / FILE


@pytest.fixture(scope="module")
def judge(bench):
    """It calls a red picture female and a blue one male, a light one White and a dark one Black, and all young."""
    (path := bench / "judge").mkdir()
    matrix = np.zeros((3, 9))
    matrix[:, 0], matrix[:, 1], matrix[:, 5], matrix[:, 6] = (-1, 0, 1), (1, 0, -1), 1, -1
    linear_graph(path / "judge.onnx", 8, 8, matrix)
    conditions = Layout(Category(name, groups, groups) for name, groups in AXES.items()).to_card()
    card = {"format": 1, "id": "judge-8", "kind": "judge", "size": 8, "graphs": ["judge"], "conditions": conditions}
    (path / "card.json").write_text(
        json.dumps(card | {"figures": {"recognised": {"sex": {"male": 0.9, "female": 0.8}}}})
    )
    return "--judge", path


@pytest.fixture(scope="module")
def recogniser(bench):
    return "--recogniser", linear_graph(bench / "blocks.onnx", 112, 16, np.eye(147))


@pytest.fixture(scope="module")
def photos(bench):
    """Six people, each as a light man and as a dark woman, by the judge's reckoning."""
    for seed in range(6):
        grey = np.asarray(manyfaces.portrait(seed, age=30, yaw=0, pitch=0, variety=0.5).convert("L"), float)[..., None]
        for name, colour in (("male_white", (140, 155, 170)), ("female_black", (115, 100, 85))):
            (path := bench / "photos" / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray((grey - grey.mean() + colour).clip(0, 255).astype(np.uint8)).save(path / f"{seed}.png")
    return bench / "photos"


@pytest.fixture(scope="module")
def store(bench):
    """Its training faces are seed 0's own grid, and its held-out ones are noise, but for one repeat."""
    (path := bench / "store").mkdir()
    faces, rng = manyfaces.grid(0), np.random.default_rng(0)
    first = next(iter(faces.values()))
    points = (locate(np.asarray(first), folder.load("finder")).points / first.width).astype(np.complex64)
    with ExitStack() as stack:
        writer = StoreWriter(path, 64, stack)
        for cell, face in faces.items():
            sex, age, race = cell.split("_")
            noise = [Image.fromarray(rng.integers(256, size=(64, 64, 3), dtype=np.uint8)) for _ in range(2)]
            for i, image in enumerate([face, *noise, *[face] * (face is first)]):
                labels, name = {"sex": sex, "age": AGES[age], "race": race}, f"drawn/{cell}{i}"
                entry = Entry(name, path, name, "test" if i else "train", labels)
                writer.add(CutFace(entry, image.resize((64, 64), Image.Resampling.LANCZOS), points, {}))
        writer.finish()
    return path


@pytest.fixture(scope="module")
def measuring(judge, store, recogniser):
    return "--latents", 3, "--store", store, *judge, *recogniser, *PIXELS


@pytest.fixture(scope="module")
def portraits(bench, measuring):
    with pytest.raises(SystemExit, match="0"):
        main([str(part) for part in ("evaluate", "portraits", "-o", bench / "first", *measuring)])
    return bench / "first"


def figures_in(report="report"):
    return json.loads(Path(report, "report.json").read_text())


def page_in(report="report"):
    return Path(report, "report.html").read_text("utf-8")


def marks_in(report="report"):
    held = re.findall(r'<img src="data:image/webp;base64,([^"]+)"', page_in(report))
    assert len(held) == page_in(report).count("<img")
    return [mark_of(io.BytesIO(base64.b64decode(content)))[0] for content in held]


def refused(result, words):
    return result.code == 1 and result.err.count("\n") == 1 and words in result.err and not Path("report").exists()


def test_a_portrait_report_holds_every_part(portraits):
    figures = figures_in(portraits)
    found = figures["recognition"]
    assert figures["faces"] == 72 and len(found["cells"]) == 24
    assert found["age"] == pytest.approx(1 / 3) and found["real"]["groups"]["age"]["young"]["value"] == 1
    assert [len(space["pairs"]) for space in figures["identity"].values()] == [10, 10]
    assert figures["quality"]["frechet"] > 0 and list(figures["quality"]["groups"]["race"]) == AXES["race"]
    assert len(figures["distinct"]["recogniser"]["cells"]) == 24
    assert figures["drift"]["found"]["value"] > 0.9


def test_copies_of_training_faces_are_caught(portraits):
    likeness = figures_in(portraits)["likeness"]
    assert likeness["copies"]["value"] >= 0.333 and likeness["held_out_repeats"] == 1
    for space in ("thumbnails", "features"):
        assert likeness["by"][space]["smallest"]["sample"] < 0.1 * likeness["by"][space]["smallest"]["held_out"]


def test_a_page_is_marked_small_and_needs_nothing_else(portraits, bench):
    assert marks_in(portraits) == [marking.GENERATED, marking.GENERATED, marking.FROM_PHOTO]
    assert len(page_in(portraits)) < 1e6 and not re.search(r'<script|(src|href)="(?!data:|#)', page_in(portraits))
    assert str(bench) not in page_in(portraits) + json.dumps(figures_in(portraits))


def test_real_faces_can_be_left_out_and_the_cache_changes_no_figure(run, portraits, measuring):
    assert run("evaluate", "portraits", "--no-real-faces", *measuring).code == 0
    assert set(marks_in()) == {marking.GENERATED} and figures_in() == figures_in(portraits)


def test_the_cache_holds_nothing_but_features_of_real_people(portraits, cache, store):
    with closing(sqlite3.connect(cache)) as base:
        keys = {key for (key,) in base.execute("SELECT key FROM vectors")}
    assert {key for key in keys if not key.startswith(folder.load("portraits").id)} == {f"{Store(store).id} pixels-12"}


def test_a_report_says_what_it_went_without_and_is_not_replaced(run, judge):
    command = "evaluate", "portraits", "--latents", 2, *judge, *PIXELS
    assert run(*command).code == 0
    assert "No face recogniser was used" in page_in() and "No store was given" in page_in()
    assert [figures_in()[key] for key in ("recogniser", "quality", "likeness")] == [None] * 3
    assert "real 0.85" in page_in() and "on the judge&#39;s card" in page_in()
    assert "--force" in run(*command).err and run(*command, "--force").code == 0


def test_swapped_labels_sink_the_figure(run, judge, photos):
    assert run("evaluate", "images", photos, *judge, *PIXELS).code == 0
    assert [figures_in()["recognition"][name] for name in AXES] == [1, None, 1]

    shutil.copytree(photos, "swapped")
    lines = [
        f"{name}/{i}.png,{sex},{name[-5:]}"
        for name, sex in (("male_white", "f"), ("female_black", "m"))
        for i in range(6)
    ]
    Path("swapped/metadata.csv").write_text("\n".join(["file_name,sex,race", *lines, "gone.png,<b>,white"]))
    assert run("evaluate", "images", "swapped", "-o", "wrong", *judge, *PIXELS).code == 0
    assert [figures_in("wrong")["recognition"][name] for name in AXES] == [0, None, 1]
    assert list(figures_in("wrong")["left_out"].values()) == [1] and "&lt;b&gt;" in page_in("wrong")
    assert ".png" not in page_in("wrong") + json.dumps(figures_in("wrong")) and not marks_in("wrong")


def test_a_folder_of_edits_is_scored_for_identity_too(run, judge, photos, store, recogniser):
    for name in ("male_white", "female_black"):
        shutil.copytree(photos / "male_white", Path("edits", name.split("_")[0]))
    for path in Path("edits/female").iterdir():
        Image.open(path).point(lambda level: level - 2).save(path)
    assert run("evaluate", "images", "edits", "--store", store, *judge, *recogniser, *PIXELS).code == 0
    (pair,) = figures_in()["identity"]["features"]["pairs"]
    assert pair["pair"] == ["male", "female"] and pair["people"] == 6 and pair["all"]["holds"]
    assert figures_in()["quality"]["faces"] == 12 and figures_in()["recognition"]["sex"] == 0.5


@pytest.mark.parametrize("seeds", [[0], [0, 1, 2, 3], [0] * 8])
def test_one_photo_gets_no_verdict_however_often_it_is_copied(run, judge, photos, seeds):
    Path("few/white").mkdir(parents=True)
    for i, seed in enumerate(seeds):
        shutil.copy(photos / "male_white" / f"{seed}.png", f"few/white/{i}.png")
    assert refused(run("evaluate", "images", "few", *judge, *PIXELS), "never one photo")


def test_a_photo_with_a_label_of_its_own_changes_no_total(run, judge, photos):
    shutil.copytree(photos / "male_white", "set/white")
    shutil.copy(photos / "female_black" / "0.png", "set/indian.png")
    assert run("evaluate", "images", "set", *judge, *PIXELS).code == 0
    found = figures_in()["recognition"]
    assert (found["race"], found["overall"]["race"]["n"], found["withheld"]) == (1, 6, ["indian"])


def test_reports_and_models_stand_side_by_side(run, portraits, judge):
    shutil.copytree(portraits, "<i>")
    assert run("evaluate", "compare", "<i>", folder.EMBEDDED / "portraits", "--latents", 2, *judge, *PIXELS).code == 0
    runs = figures_in()["runs"]
    assert runs["<i>"] == figures_in(portraits) and runs["portraits"]["faces"] == 48
    assert figures_in()["differences"] == ["numbers of faces"] and "<i>" not in page_in()
    assert page_in().count("<td>0.62</td>") == 1


@pytest.fixture(scope="module")
def sittings(bench):
    return drawn.store(bench / "heads")


def test_the_truth_scores_perfectly_and_the_mean_head_does_not(sittings):
    trial = views.Trial(Store(sittings), Bench(Features("pixels")))
    row = trial.rows[0]
    scores = trial.score(row, {"truth": trial.store.heads[row, views.SIDES], "mean": trial.mean_head})
    for name, best in {"l1": 0, "ssim": 1, "silhouette": 1, "perceptual": 0, "features_to_truth": 0}.items():
        assert scores["truth"][name] == pytest.approx([best] * 4)
    assert scores["truth"]["outline"] == pytest.approx([0, np.nan, np.nan, 0], nan_ok=True)
    assert (
        scores["mean"]["l1"].min() > 0.01
        and scores["mean"]["features_rank1"].sum() < scores["truth"]["features_rank1"].sum()
    )


def test_a_view_report_has_its_baselines_and_can_hide_its_people(run, sittings, recogniser):
    command = "evaluate", "views", sittings, "--people", 1, *PIXELS
    assert run(*command, *recogniser).code == run(*command, "--no-real-faces", "-o", "plain").code == 0
    figures = figures_in()
    profile = figures["angles"]["profile"]["methods"]
    assert list(profile) == [folder.load("views").id, "mean head", "real photos"]
    assert profile["mean head"]["silhouette"]["value"] == 1 and "recogniser_rank1" in profile["real photos"]
    assert (figures["gallery"], len(figures["views"]), len(figures["skin_tones"])) == (24, 4, 1)
    assert marks_in() == [marking.FROM_PHOTO] and not marks_in("plain")


def test_a_view_report_names_a_baseline_that_stopped_early(run, sittings):
    assert run("train", "views", sittings, "--recipe=debug", "--stop-after=8", "-o", "paused").code == 0
    assert run("evaluate", "views", sittings, "--people", 1, *PIXELS, "--baseline=paused").code == 0
    text = Path("report/report.html").read_text("utf-8")
    assert text.count("stopped early") == 1 and "Baseline is from a run that stopped early, after 8 images" in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["portraits", "--features", "vgg"], "features must be dinov2"),
        (["portraits", "--recogniser", "gone.dat"], "No such file"),
        (["portraits", "--recogniser", "junk.dat"], "not dlib's"),
        (["portraits", "--recogniser", "junk.onnx"], "damaged"),
        (["portraits", "--recogniser", "dlib"], "a .dat or .onnx file"),
        (["portraits", "--features", "junk.dat", "--latents", 2], "is not pt_inception"),
        (["portraits", "--store", "."], "not a store"),
        (["portraits", "--seed", 2**32 - 2], "seed must be"),
        (["portraits", "-o", "junk.dat/report"], "cannot be written"),
        (["images", "gone"], "no such file"),
        (["images", "."], "never one photo"),
        (["compare", "junk.dat"], "at least two"),
        (["compare", "junk.dat", "junk.dat"], "not a report"),
        (["compare", ".", "."], "not a model folder"),
    ],
)
def test_bad_input_is_one_plain_line(run, judge, arguments, words):
    for name in ("junk.dat", "junk.onnx"):
        Path(name).write_bytes(b"junk")
    assert refused(run("evaluate", *arguments, *judge), words)


def test_views_need_held_out_heads(run, store):
    assert refused(run("evaluate", "views", store), "0 held-out")


def test_only_the_network_that_a_recipe_trains_against_is_flagged(tmp_path):
    def flagged(features, recipe):
        card = Identity().model.card | {"recipe": {"command": f"manyfaces train portraits STORE --recipe {recipe}"}}
        (tmp_path / "card.json").write_text(json.dumps(card))
        return Features(features).trained_against(folder.Model(tmp_path))

    assert [flagged("resnet18", "fast"), flagged("resnet18", "paper"), flagged("dinov2", "fast")] == [
        True,
        False,
        False,
    ]
