"""Our networks against the pilot's, and exported graphs against their networks."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import pilot  # noqa: E402

import manyfaces  # noqa: E402
from manyfaces.attributes import Category, Layout, Number  # noqa: E402
from manyfaces.models import folder  # noqa: E402
from manyfaces.nets.critics import PatchCritic, QualityCritic  # noqa: E402
from manyfaces.nets.export import export, restore  # noqa: E402
from manyfaces.nets.generator import Generator  # noqa: E402
from manyfaces.nets.pix2pix import UNet  # noqa: E402
from manyfaces.training.conditions import translation  # noqa: E402

EMBEDDED_KINDS = sorted(path.name for path in folder.EMBEDDED.iterdir())


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def flat(noise):
    return torch.cat([layer.flatten(1) for layer in noise], 1)


@torch.no_grad()
def test_the_generator_draws_what_the_pilots_draws_from_its_weights(shared):
    theirs = pilot.module("nets").Generator(pilot.CHANNELS)
    theirs.mapping = torch.nn.ModuleList()
    theirs.load_state_dict(pilot.weights("portraits"))
    latent, condition, noise = torch.randn(2, 128), torch.rand(2, 18), theirs.noise(2)
    want = theirs.synthesise(torch.nn.functional.pad(latent * 0.7 * 2, (0, 384)), condition, noise)
    torch.testing.assert_close(pilot.generator()(latent, condition, flat(noise), 0.7), want, atol=1e-3, rtol=0)


@torch.no_grad()
def test_the_256_px_generator_is_the_pilots_too(shared):
    theirs, ours = pilot.module("nets").Generator(), Generator()
    ours.load_state_dict(theirs.state_dict())
    latent, condition, noise = torch.randn(1, 512), torch.rand(1, 18), theirs.noise(1)
    torch.testing.assert_close(
        ours(latent, condition, flat(noise)), theirs(latent, condition, noise), atol=1e-3, rtol=0
    )


@torch.no_grad()
def test_the_turner_turns_as_the_pilots_does_with_its_weights(shared, photo):
    theirs = pilot.module("turner").Turner()
    theirs.load_state_dict(pilot.weights("views"))
    head = torch.from_numpy(np.array(photo.resize((256, 256)))).permute(2, 0, 1).expand(2, -1, -1, -1) / 127.5 - 1
    known, view = torch.ones(2, 1, 256, 256), torch.tensor([0, 1])
    known[:, :, :30] = 0
    got = pilot.turner()(head, known, view).image(head)
    torch.testing.assert_close(got, theirs(head, known, view)[0], atol=2e-3, rtol=0)


@torch.no_grad()
@pytest.mark.parametrize("kind", EMBEDDED_KINDS)
def test_each_embedded_graph_computes_what_its_network_does(kind):
    model = folder.load(kind)
    graphs = restore(model).eval().graphs()
    assert list(graphs) == model.graphs
    for name, graph in graphs.items():
        inputs = {key: torch.rand_like(value) for key, value in graph.inputs.items()}
        want = graph.function(*inputs.values())
        got = model.run(name, **{key: value.numpy() for key, value in inputs.items()})
        for a, b in zip(got, want if isinstance(want, tuple) else [want], strict=True):
            np.testing.assert_allclose(a.astype(float), b.float(), atol=1 if a.dtype == np.uint8 else 2e-3)


@pytest.mark.parametrize("kind", EMBEDDED_KINDS)
def test_embedded_models_are_small_and_say_where_they_came_from(kind):
    model = folder.load(kind)
    assert sum(path.stat().st_size for path in model.folder.iterdir()) < 25e6
    assert all(model.card[key] for key in ("data", "licence", "recipe"))
    assert all(b".py" not in path.read_bytes() for path in model.folder.glob("*.onnx"))


def test_a_model_of_another_size_and_other_conditions_just_works(run, tmp_path):
    layout = Layout([Category("hat", ["cap", "none", "top"], ["cap", "none", "top"]), Number("tan", 2, (0, 1), (0, 2))])
    export(
        Generator((8, 8, 8), latent=5, condition=4, mapping=1),
        tmp_path / "m",
        {"conditions": layout.to_card(), "variety": 1},
    )
    assert run("grid", "--model", "m", "--seed", 1, "--set", "tan=1.5", "-o", "g").code == 0
    assert {path.stem for path in (tmp_path / "g").iterdir()} == {"cap", "none", "top", "sheet"}
    assert manyfaces.portrait(1, hat="top", model=tmp_path / "m").size == (16, 16)
    assert "cannot set sex; it sets hat, tan" in run("portrait", "--model", "m", "--sex", "male").err


@pytest.mark.parametrize("halve", [True, False])
def test_r1_has_the_gradient_that_double_backward_gives(halve):
    critic = QualityCritic((8, 8, 8, 8), 32, 3, halve)
    for parameter in critic.parameters():
        parameter.data += torch.randn_like(parameter) * 0.1
    image, condition = torch.randn(4, 3, 32, 32, requires_grad=True), torch.rand(4, 3)
    (slope,) = torch.autograd.grad(critic(image, condition, batchwise=False).sum(), image, create_graph=True)
    parameters = list(critic.parameters())
    want = torch.autograd.grad(slope.square().sum((1, 2, 3)).mean() / 2, parameters, materialize_grads=True)
    got = torch.autograd.grad(critic.r1(image, condition), parameters, materialize_grads=True)
    assert max(g.abs().max() for g in want) > 1e-3
    torch.testing.assert_close(got, want, atol=1e-6, rtol=1e-4)


@torch.no_grad()
def test_a_grown_generator_starts_as_the_small_one_enlarged():
    small = Generator((8, 8, 8), latent=4, condition=2, mapping=0)
    large, latent, condition = small.grown((9, 9, 9, 4)), torch.randn(1, 4), torch.rand(1, 2)
    before, after = (net(latent, condition, torch.zeros(1, net.noise_length)) for net in (small, large))
    enlarged = torch.nn.functional.interpolate(before, 32, mode="bilinear")
    torch.testing.assert_close(after[..., 1:-1, 1:-1], enlarged[..., 1:-1, 1:-1])


@torch.no_grad()
def test_a_reconditioned_generator_starts_as_the_old_ones_mean_face():
    old = Layout([Category("hat", ["cap", "top"], ["cap", "top"]), Number("yaw", -30, (0, 0), (-9, 9))])
    new = Layout([Number("yaw", 10, (0, 0), (-9, 9)), Number("tan", 1, (1, 1)), Category("hat", ["top"], ["top"])])
    before = Generator((8, 8), latent=4, condition=old.width, mapping=0)
    after = before.reconditioned(6, *map(torch.from_numpy, translation(new, old)))
    face, noise = {"hat": "top", "yaw": 7}, torch.randn(1, before.noise_length)
    want = before(torch.zeros(1, 4), torch.from_numpy(old.encode(face))[None], noise)
    torch.testing.assert_close(after(torch.randn(1, 6), torch.from_numpy(new.encode(face))[None], noise), want)


@pytest.mark.parametrize("patch", [70, 286])
def test_the_patch_discriminator_sees_as_far_as_its_name_says(patch):
    image = torch.randn(1, 6, 640, 640, requires_grad=True)
    scores = PatchCritic(patch, 2).eval()(image)
    scores[0, 0, len(scores[0, 0]) // 2, len(scores[0, 0]) // 2].backward()
    assert int(image.grad.abs().sum((0, 1, 2)).gt(0).sum()) == patch


def test_the_u_net_has_pix2pixs_published_size():
    with torch.device("meta"):
        assert sum(p.numel() for p in UNet(256, 64).parameters()) == 54_413_955
