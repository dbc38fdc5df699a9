"""The long recipes and the enlarger's, at a size for a CPU, and the parts that only they use."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import drawn  # noqa: E402
from pictures import difference  # noqa: E402
from test_learning import assert_draws_the_groups, template_error, view_error  # noqa: E402

import manyfaces  # noqa: E402
from manyfaces.models import folder  # noqa: E402
from manyfaces.nets import generator  # noqa: E402
from manyfaces.nets.export import restore  # noqa: E402
from manyfaces.training import spoil  # noqa: E402
from manyfaces.training.latents import Eigenfaces  # noqa: E402
from manyfaces.training.machine import Machine  # noqa: E402
from manyfaces.training.recipe import Learner  # noqa: E402
from manyfaces.training.recipes import portraits_fast, portraits_long, views_long  # noqa: E402
from manyfaces.training.recipes.enlarger import soften  # noqa: E402
from manyfaces.training.replay import Replay  # noqa: E402


@pytest.fixture(autouse=True)
def small(monkeypatch, untrained_resnet):
    for scale in ("CPU", "LONG"):
        monkeypatch.setattr(portraits_long, scale, portraits_fast.DEBUG)
    monkeypatch.setattr(views_long, "CRITIC", (16,) * 7)


def test_the_long_portrait_recipe_learns_the_attributes(run, store):
    result = run("train", "portraits", store, "--recipe=long", "--batch=8", "--images=2000", "-o", "run")
    assert result.code == 0 and "generator/unlikeness" in result.err
    assert_draws_the_groups("run")


def test_a_long_run_resumes_bit_for_bit(run, store):
    if torch.cuda.is_available():
        pytest.skip("a GPU's sums have no fixed order")
    command = "train", "portraits", store, "--recipe=long", "--batch=4", "--images=48", "-o"
    assert [run(*command, *rest).code for rest in (["a"], ["b", "--stop-after=32"], ["b"])] == [0, 0, 0]
    assert folder.load("portraits", "a").id == folder.load("portraits", "b").id


def test_the_long_view_recipe_goes_on_learning(run, store):
    assert run("train", "views", store, "--recipe=debug", "--images=100", "-o", "start").code == 0
    assert (
        run("train", "views", store, "--recipe=long", "--from=start", "--batch=4", "--images=500", "-o", "run").code
        == 0
    )
    before, after = (view_error(restore(folder.load("views", name)), store) for name in ("start", "run"))
    assert after < 0.8 * before and after < 0.6 * template_error(store)


def test_the_enlarger_learns_and_portraits_take_it(run, store):
    result = run("train", "enlarger", store, "--recipe=debug", "--images=1200", "-o", "run")
    assert result.code == 0
    sharp = spoil.to_tensor([face := drawn.face(np.random.default_rng(1), "male", "white")])
    soft = spoil.to_tensor([soften(np.random.default_rng(1), face)])
    plain = torch.nn.functional.interpolate(soft, 32, mode="bilinear")
    assert (restore(folder.load("enlarger", "run"))(soft) - sharp).abs().mean() < 0.9 * (plain - sharp).abs().mean()
    size = 2 * folder.load("portraits").size
    ours, embedded = (manyfaces.portrait(1, size=size, model=model) for model in ("run", None))
    assert ours.info["manyfaces"]["enlarger"] == folder.load("enlarger", "run").id
    assert 0 < difference(ours, embedded) < 10


@pytest.mark.parametrize("size", [1, 4, 7])
def test_folding_the_blur_into_the_kernel_changes_nothing(size):
    x, kernel = torch.randn(2, 5, size, size), torch.randn(6, 5, 3, 3)
    torch.testing.assert_close(generator.up_convolve_at_once(x, kernel), generator.up_convolve(x, kernel))


def test_a_disguise_keeps_most_of_each_image_and_passes_its_gradient():
    images = torch.ones(64, 3, 32, 32, requires_grad=True)
    shown = spoil.disguise(images)
    (gradient,) = torch.autograd.grad(shown.sum(), images)
    kept = (shown != 0).float().mean((1, 2, 3))
    assert 0.7 < kept.min() < 0.9 < kept.max()
    torch.testing.assert_close((gradient != 0).float().mean((1, 2, 3)), kept)


def test_eigenfaces_see_past_the_condition_and_the_light():
    people, marks = torch.randn(400, 8) @ torch.randn(8, 64 * 64) * 0.05, torch.randn(2, 64 * 64) * 0.15
    groups = torch.eye(2)[torch.arange(400) % 2]

    def faces(people, groups):
        return (people + groups @ marks).view(-1, 1, 64, 64).expand(-1, 3, -1, -1)

    eigenfaces = Eigenfaces(2, 8)
    eigenfaces.components.fit(eigenfaces.pixels(faces(people, groups)), groups)
    own, twins = (
        eigenfaces(faces(people, groups), groups),
        eigenfaces(faces(people, 1 - groups) * 0.7 + 0.2, 1 - groups),
    )
    assert torch.cosine_similarity(own, twins).mean() > 0.9
    assert abs(torch.cosine_similarity(own, twins.roll(1, 0)).mean()) < 0.1


def test_a_replayed_step_learns_as_the_step_itself_does():
    machine, weights = Machine(), []
    for replayed in (False, True):
        torch.manual_seed(0)
        net = torch.nn.Linear(4, 1).to(machine.device)
        learner = Learner(net, machine, (0.0, 0.99))

        def step(rate, x, doubled, net=net, learner=learner):
            learner.descend(loss := (net(x) - 1 - int(doubled)).square().mean(), rate)
            return {"loss": loss}

        call = Replay(machine, step) if replayed else step
        for i, x in enumerate(torch.randn(24, 8, 4).to(machine.device)):
            call(torch.tensor(0.1 / (i + 1), device=machine.device), x, doubled=i % 3 == 0)
        weights.append(net.weight.detach())
    torch.testing.assert_close(*weights)
