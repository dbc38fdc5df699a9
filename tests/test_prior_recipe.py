"""The portrait recipes with a learned prior, at a small size, and the parts that only they use."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from test_learning import assert_draws_the_groups  # noqa: E402

from manyfaces.models import folder  # noqa: E402
from manyfaces.nets.export import restore  # noqa: E402
from manyfaces.nets.prior import Prior  # noqa: E402
from manyfaces.training import codebook, muon, running  # noqa: E402
from manyfaces.training.machine import Machine  # noqa: E402
from manyfaces.training.recipe import Learner  # noqa: E402
from manyfaces.training.recipes import portraits_coded, portraits_fast, portraits_full, portraits_prior  # noqa: E402
from manyfaces.training.settings import Position, Settings  # noqa: E402


@pytest.fixture(autouse=True)
def small(monkeypatch, untrained_resnet):
    for name, value in {"PRIOR": 32, "COARSE": 32}.items():
        monkeypatch.setattr(portraits_coded, name, value)
    for recipe in (portraits_prior, portraits_full):
        monkeypatch.setattr(recipe, "SCALE", portraits_fast.DEBUG)
    monkeypatch.setattr(portraits_prior, "PATCH", 16)


@pytest.mark.parametrize("recipe", ["prior", "full"])
def test_it_learns_the_attributes_and_exports_its_prior(run, store, recipe):
    result = run("train", "portraits", store, f"--recipe={recipe}", "--images=1200", "-o", "run")
    assert result.code == 0
    assert_draws_the_groups("run")
    net = restore(model := folder.load("portraits", "run"))
    inputs = {name: torch.rand_like(value) for name, value in net.graphs()["draw"].inputs.items()}
    (pixels,) = model.run("draw", **{name: value.numpy() for name, value in inputs.items()})
    codes = net.prior(inputs["latent"], inputs["condition"] * (1 - net.prior.heeded))
    assert torch.allclose(*codes, atol=1e-5) and not torch.allclose(codes[:1], inputs["latent"])  # one for a whole grid
    np.testing.assert_allclose(pixels, net.pixels(**inputs), atol=1)


@pytest.mark.parametrize(("recipe", "critic"), [("prior", "detail"), ("full", "auxiliary")])
def test_a_run_resumes_bit_for_bit(run, store, recipe, critic):
    if torch.cuda.is_available():
        pytest.skip("a GPU's sums have no fixed order")
    command = "train", "portraits", store, f"--recipe={recipe}", "--size=64", "--batch=4", "--images=48", "-o"
    results = [run(*command, *rest) for rest in (["a"], ["b", "--stop-after=40"], ["b"])]
    assert [result.code for result in results] == [0, 0, 0] and f"discriminator/{critic}" in results[0].err
    assert folder.load("portraits", "a").id == folder.load("portraits", "b").id


def test_it_starts_from_a_model_only_afresh(run, store):
    assert "--afresh" in run("train", "portraits", store, "--recipe=prior", "--from=embedded", "-o", "run").err


def test_codes_say_nothing_of_the_condition_and_skip_the_oddest_faces(store, monkeypatch):
    recipe = running.build(Settings(system="portraits", store=store, recipe="prior"), Machine())
    monkeypatch.setattr(codebook, "FITTED", 150)  # so that some are coded after the fit
    recipe.step(Position(), rng := np.random.default_rng(0))
    kept = recipe.codebook.codes.any(2).all(1).cpu().numpy()
    assert 0.88 < kept.mean() < 0.95 and kept[recipe.codebook.pick(rng, 500)[0]].all()
    codes, condition = recipe.codebook.codes_of(*recipe.codebook.pick(rng, 2000))
    male = condition[:, 0] == 1
    assert (codes[male].mean(0) - codes[~male].mean(0)).abs().mean() < 0.2 * codes.std()


def test_a_prior_learns_where_each_conditions_codes_lie():
    """Codes lie about -1 or 1 under one condition, and about 0 under the other."""
    learner = Learner(prior := Prior(4, 1, 32), Machine(), (0.9, 0.99), muon=True)
    latent, (off, on) = torch.randn(500, 4), torch.arange(2.0).view(2, 1, 1).expand(2, 500, 1)
    assert torch.equal(prior(latent, on), latent)
    for step in range(400):
        condition = torch.randint(2, (256, 1)).float()
        codes = condition * torch.randn(256, 1).sign() + 0.2 * torch.randn(256, 4)
        learner.descend(prior.loss(codes, condition), 0.005 * (1 - step / 400))
    assert prior(latent, off).abs().mean() < 0.3
    assert 0.35 < (prior(latent, on).mean(1) > 0.5).float().mean() < 0.6
    assert (prior(latent, on).mean(1).abs() < 0.5).float().mean() < 0.15


@given(st.integers(4, 12), st.integers(30, 60), st.booleans(), st.integers(-6, 6))
def test_an_orthogonal_update_keeps_its_directions_and_evens_their_sizes(rows, columns, tall, power):
    matrix = torch.randn(rows, columns) * torch.logspace(0, -1, rows)[:, None] * 10.0**power
    matrix = matrix.T if tall else matrix
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    update, _ = muon.orthogonal([matrix, torch.randn(40, 9)], torch.float32)
    sizes = left.T @ update @ right.T / columns**0.5
    torch.testing.assert_close(sizes, torch.eye(rows), atol=0.35, rtol=0)
