"""Each recipe learns from small drawn data, and ends in a model folder that the commands accept."""

import json
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from pictures import difference, mark_of  # noqa: E402
from PIL import Image  # noqa: E402

import manyfaces  # noqa: E402
from manyfaces.data.store import Store  # noqa: E402
from manyfaces.models import folder  # noqa: E402
from manyfaces.nets.export import restore  # noqa: E402
from manyfaces.nets.turner import Turner, warp  # noqa: E402
from manyfaces.training import running, spoil  # noqa: E402
from manyfaces.training.machine import Machine  # noqa: E402
from manyfaces.training.recipes import portraits_paper, views_paper  # noqa: E402
from manyfaces.training.settings import Settings  # noqa: E402


@pytest.fixture(scope="module")
def portraits(store, tmp_path_factory):
    run = tmp_path_factory.mktemp("portraits")
    running.train(Settings(system="portraits", store=store, recipe="debug", images=1600), run)
    return run


def redness(face):
    band = np.asarray(face, float)[: face.height // 8]
    return (band[..., 0] - band[..., 2]).mean()


def lightness(face):
    return np.asarray(face, float)[
        face.height // 2 : -face.height // 4, face.width * 3 // 8 : -face.width * 3 // 8
    ].mean()


def assert_draws_the_groups(model):
    for seed in range(4):
        grid = manyfaces.grid(seed, variety=0.3, model=model)
        assert redness(grid["female_white"]) > 0 > redness(grid["male_white"])
        assert lightness(grid["male_white"]) - lightness(grid["male_black"]) > 60


def test_the_conditioned_attributes_appear(portraits):
    for seed in range(4):
        grid = manyfaces.grid(seed, variety=0.3, model=portraits / "model")
        assert list(grid) == ["male_white", "male_black", "female_white", "female_black"]
        for race in ("white", "black"):
            woman, man = (redness(grid[f"{sex}_{race}"]) for sex in ("female", "male"))
            assert woman > 0 > man and woman - man > 200  # 400 in the data
        for sex in ("male", "female"):
            light, dark = (lightness(grid[f"{sex}_{race}"]) for race in ("white", "black"))
            assert light > 140 > dark and light - dark > 80  # 160 in the data


def test_a_model_refuses_what_its_data_did_not_hold(portraits):
    for given in ({"race": "asian"}, {"age": 30}, {"yaw": 20}):
        with pytest.raises(manyfaces.SettingError):
            manyfaces.portrait(model=portraits, **given)


def test_a_run_shows_its_work(portraits):
    assert mark_of(portraits / "samples.png")[0] == "trainedAlgorithmicMedia"
    assert Image.open(portraits / "losses.png").width > 900  # the generator's panel, and the discriminators'
    assert b"generator/quality" in b"".join(path.read_bytes() for path in (portraits / "tensorboard").iterdir())
    assert folder.load("portraits", portraits).card["recipe"]["images"] == 1600


def test_fine_tuning_grows_a_model_and_keeps_its_faces(run, store, portraits):
    assert (
        run(
            "train", "portraits", store, "--recipe=debug", "--from", portraits, "--size=64", "--images=64", "-o", "big"
        ).code
        == 0
    )
    small, big = (manyfaces.portrait(3, model=model) for model in (portraits, "big"))
    assert big.size == (64, 64) and difference(big.reduce(2), small) < 15


def test_a_run_begun_afresh_learns_the_stores_conditions_from_other_weights(run, store):
    options = "--recipe=debug", "--from=embedded", "--afresh", "--images=4", "--batch=2"
    assert run("train", "portraits", store, *options, "-o", "new").code == 0
    assert list(manyfaces.grid(1, model="new")) == ["male_white", "male_black", "female_white", "female_black"]
    assert "together with --from" in run("train", "portraits", store, "--afresh", "-o", "other").err


def test_collapse_is_reported_for_the_class_that_collapsed(store):
    recipe = running.build(Settings(system="portraits", store=store, recipe="debug"), Machine())
    samples = recipe.faces.draw(np.random.default_rng(1), 16).images.unflatten(0, (4, 4)).clone()
    assert recipe.warnings(samples) == []
    samples[:, 2] = samples[0, 2]
    assert recipe.warnings(samples)[0].endswith("for: female white")


@pytest.mark.parametrize("option", ["--auxiliary", "--no-auxiliary"])
def test_the_paper_portrait_recipe_and_its_ablation(run, store, monkeypatch, option):
    monkeypatch.setattr(portraits_paper, "CHANNELS", (16,) * 8)
    monkeypatch.setattr(portraits_paper, "VGG_WIDTH", 4)
    result = run("train", "portraits", store, "--recipe=paper", "--size=32", "--images=32", option, "-o", "run")
    assert result.code == 0 and ("generator/auxiliary" in result.err) == (option == "--auxiliary")
    assert folder.load("portraits", "run").card["shape"] == {
        "channels": [16] * 4,
        "latent": 512,
        "condition": 4,
        "mapping": 8,
    }
    assert run("grid", "--model", "run/model").code == 0


def held_out(store):
    heads = spoil.signed(torch.from_numpy(Store(store).heads[Store(store).rows("heads", "test")]))[:, :, :3]
    return heads[:, 2], heads[:, [1, 0]]


@torch.no_grad()
def view_error(net, store):
    fronts, truths = held_out(store)
    turned = [net.eval().left(front[None], torch.ones(1, 1, 32, 32)) for front in fronts]
    return (torch.stack([x[0] if isinstance(x, tuple) else x for x in turned]).clamp(-1, 1) - truths).abs().mean()


def template_error(store):
    fronts, truths = held_out(store)
    flows = Turner((4, 4, 4, 4), 32, 4).template[:2]
    return (torch.stack([warp(front.expand(2, -1, -1, -1), flows) for front in fronts]) - truths).abs().mean()


def test_the_view_loss_falls_well_below_the_templates(run, store, photo):
    assert run("train", "views", store, "--recipe", "debug", "--images", 1200, "-o", "run").code == 0
    assert view_error(restore(folder.load("views", "run")), store) < 0.4 * template_error(store)
    assert manyfaces.views(photo, model="run/model", size=128)["left-profile"].size == (128, 128)


def test_the_pix2pix_recipe_learns_all_four_angles(run, store, photo, monkeypatch):
    monkeypatch.setattr(views_paper, "WIDTH", 8)
    monkeypatch.setattr(views_paper, "RATE", 0.004)
    assert (
        run(
            "train",
            "views",
            store,
            "--recipe=paper",
            "--size=32",
            "--patch=70",
            "--batch=4",
            "--images=800",
            "-o",
            "run",
        ).code
        == 0
    )
    model = folder.load("views", "run")
    assert view_error(restore(model), store) < 0.4 * template_error(store)
    views = manyfaces.views(photo, model="run")
    noses = [np.asarray(views[name].convert("L"))[16:20].mean(0).argmin() for name in ("left-profile", "right-profile")]
    assert noses[0] < 10 and noses[1] > 22


def test_the_judge_learns_and_scores_held_out_faces(run, store):
    assert run("train", "judge", store, "--recipe", "debug", "-o", "run").code == 0
    figures = folder.load("judge", "run").card["figures"]
    assert figures["held-out adults"] == 16
    assert min(share for groups in figures["recognised"].values() for share in groups.values()) > 0.85


@pytest.mark.parametrize("system", ["finder", "matte"])
def test_the_finder_and_the_matte_fine_tune_on_teachers_labels(run, photo, system):
    Path("labels").mkdir()
    photo.save("labels/photo.jpg")
    manyfaces.views(photo)["front"].convert("RGBA").save("labels/cutout.png")
    Image.effect_mandelbrot((128, 128), (-2, -1, 1, 1), 40).save("labels/scene.png")
    mask = Image.new("L", photo.size)
    mask.paste(255, (230, 150, 430, 350))
    mask.save("labels/mask.png")
    rows = [
        {"file": "photo.jpg", "anchors": [[330, 211], [330, 288]], "yaw": 0, "others": [], "mask": "mask.png"},
        {"file": "cutout.png", "anchors": [[128, 123], [128, 180]], "yaw": 0, "others": []},
        {"file": "scene.png", "others": []},
    ]
    Path("labels/mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("train", system, "labels", "--recipe=debug", "--from=embedded", "--images=32", "-o", "run").code == 0
    assert folder.load(system, "run").id != folder.load(system).id
    assert run("views", "labels/photo.jpg", "--model", "run/model").code == 0
