"""`train editor`, on a small generator whose shape and conditions are not the embedded one's."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import drawn  # noqa: E402
from pictures import difference  # noqa: E402
from safetensors.torch import load_file, save_file  # noqa: E402

import manyfaces  # noqa: E402
from manyfaces.attributes import Category, Layout, Number  # noqa: E402
from manyfaces.editing.drawing import layout_of  # noqa: E402
from manyfaces.errors import SettingError  # noqa: E402
from manyfaces.models import folder  # noqa: E402
from manyfaces.nets import export  # noqa: E402
from manyfaces.nets.editor import SEEN, THUMBNAIL  # noqa: E402
from manyfaces.nets.generator import Generator  # noqa: E402
from manyfaces.training import conditions, running  # noqa: E402
from manyfaces.training.machine import Machine  # noqa: E402
from manyfaces.training.settings import Position, Settings  # noqa: E402

SEX, BEARD = Category("sex", ["male", "female"], ["male", "female"]), Number("beard", 1, (0, 0), (0, 1))
LAYOUT = Layout([conditions.AGE, SEX, Number("yaw", 30, (0, 0), (-20, 20)), BEARD])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """The drawn faces, where the women are 60 and the men 20."""
    path = drawn.store(tmp_path_factory.mktemp("data") / "store")
    table = (path / "faces.csv").read_text()
    for race in ("white", "black"):
        table = table.replace(f",female,{race},,", f",female,{race},60,").replace(
            f",male,{race},,", f",male,{race},20,"
        )
    (path / "faces.csv").write_text(table)
    return path


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    """A model folder without graphs, which training does not run."""
    path = tmp_path_factory.mktemp("generator")
    torch.manual_seed(0)
    net = Generator((8, 8, 8, 8), latent=6, condition=LAYOUT.width, mapping=1)
    save_file(net.state_dict(), path / folder.WEIGHTS)
    card = {"format": 1, "id": "portraits-32-0", "kind": "portraits", "size": 32, "graphs": [], "licence": "Mine"}
    card |= {"architecture": "Generator", "shape": net.shape, "conditions": LAYOUT.to_card()}
    (path / folder.CARD).write_text(json.dumps(card))
    return path


def recipe(store, generator, **more):
    settings = Settings(system="editor", store=store, recipe="debug", generator=str(generator), batch=8, **more)
    return running.build(settings, Machine())


def test_a_trained_editor_tells_ages_holds_its_generator_and_edits(store, generator, run, photo):
    done = run(
        "train", "editor", store, "--recipe=debug", "--batch=4", "--images=200", "--generator", generator, "-o", "r"
    )
    assert done.code == 0
    model = folder.load("editor", "r")
    assert model.card["figures"]["mean error in years"] < 15  # any constant is 20 years off
    assert "Mine" in model.card["licence"] and list(layout_of(model).conditions) == ["age", "yaw"]
    kept = load_file(Path("r/model", folder.WEIGHTS))
    for name, value in load_file(generator / folder.WEIGHTS).items():
        assert torch.equal(kept[f"generator.{name}"], value.half())

    inputs = {"face": torch.rand(1, 3, SEEN, SEEN), "now": torch.rand(1, 6), "given": torch.rand(3, 6)}
    (faces,) = model.run("redraw", **{name: value.numpy() for name, value in inputs.items()})
    with torch.no_grad():
        np.testing.assert_allclose(faces, export.restore(model).redraw(**inputs), atol=2e-3, rtol=2e-3)
    assert difference(manyfaces.edit(photo, age=70, from_age=20, model="r"), photo) > 0
    with pytest.raises(SettingError, match="cannot change smile"):
        manyfaces.edit(photo, smile=1, model="r")
    tuned = recipe(store, generator, start="r")
    assert torch.equal(tuned.net.years.weight, kept["years.weight"].float())


def test_guesses_go_into_their_own_slots(store, generator):
    given = torch.arange(10.0, 16)[None]
    condition = recipe(store, generator).net.complete(torch.zeros(1, 3, SEEN, SEEN), given)
    assert condition.tolist() == [[10, 11, 12, 13, 14, 0.5, 0.5, 15, 0.5]]


def test_least_squares_recovers_w_from_a_linear_generator(store, generator):
    fitted = recipe(store, generator)
    known = torch.nn.functional.pad(torch.randn(300, 6 + LAYOUT.width), (0, 1), value=1.0)
    thumbnails = known @ torch.randn(known.shape[1], 3 * THUMBNAIL**2)
    fitted.gram += known.T @ known
    fitted.moments += known.T @ thumbnails
    fitted.solve()
    w = (thumbnails - known[:, 6:] @ fitted.average.explain) @ fitted.average.invert
    torch.testing.assert_close(w, known[:, :6], atol=0.05, rtol=0)


def test_a_step_keeps_all_that_it_changes_where_a_checkpoint_finds_it(store, generator):
    first, second = recipe(store, generator), recipe(store, generator)
    first.step(Position(), np.random.default_rng(0))
    second.nets.load_state_dict(first.nets.state_dict())
    assert first.gram[-1, -1] == 8 and torch.equal(first.samples(), second.samples())


def test_what_an_editor_cannot_learn_from_is_refused(store, generator, run, tmp_path):
    ageless = shutil.copytree(generator, tmp_path / "ageless")
    card = json.loads((ageless / folder.CARD).read_text())
    (ageless / folder.CARD).write_text(json.dumps(card | {"conditions": card["conditions"][1:]}))
    for system, data, model, words in (
        ("editor", store, ageless, "does not take an age in years"),
        ("editor", drawn.store(tmp_path / "unlabelled"), generator, "no labels of age"),
        ("judge", store, generator, "applies only to an editor"),
    ):
        failed = run("train", system, data, "--recipe=debug", "--generator", model, "-o", "r")
        assert failed.code == 1 and words in failed.err


def test_a_run_resumes_when_its_generator_has_moved(store, generator, run):
    command = "train", "editor", store, "--recipe=debug", "--batch=4", "--images=12", "-o", "r", "--generator"
    assert run(*command, generator, "--stop-after=4").code == 0
    assert "after 12 images" in run(*command, shutil.copytree(generator, "moved")).out
