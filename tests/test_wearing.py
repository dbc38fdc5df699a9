"""What is painted on the view model's training pairs must agree between the photo and its target."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from manyfaces.data.store import Store  # noqa: E402
from manyfaces.nets.turner import FRONT, Turner, template_flow  # noqa: E402
from manyfaces.training import heads, wearing  # noqa: E402
from manyfaces.training.dressing import Canvas, over  # noqa: E402

CPU, SEEDS = torch.device("cpu"), st.integers(0, 10**6)
CANVAS, VIEWS = Canvas(128, CPU), torch.arange(3)


def bare(canvas=CANVAS, x=0.5):
    """Three grey heads on white."""
    wall = torch.tensor([1.0, 1, 1, -1]).view(1, 4, 1, 1).repeat(3, 1, canvas.size, canvas.size)
    return over(wall, torch.zeros(3, 3, 1, 1), canvas.ellipse(x, 0.5, 0.27, 0.4, 99))


def changed(head):
    return (head - bare()).abs().amax(1) > 0.01


@given(SEEDS)
def test_a_hat_has_one_colour_and_height_from_every_side_and_leaves_the_lower_face(seed):
    torch.manual_seed(seed)
    front, side = wearing.put_on_hats(CANVAS, bare(), bare(), VIEWS)
    assert torch.equal(front[FRONT], side[FRONT])
    for head in (front, side):
        assert head.abs().max() <= 1.001 and changed(head)[:, 20:36].any(2).all() and not changed(head)[:, 77:].any()
    tops = [(head[:, 3] > 0).any(2).int().argmax(1) for head in (front, side)]
    assert (tops[0] - tops[1]).abs().max() <= 1
    assert (front - side)[:, :3, 20:36, 76:86].mean((2, 3)).abs().max() < 0.35  # clear of any badge


@given(SEEDS)
def test_glasses_stay_at_the_eyes_and_a_profile_sees_an_arm_and_no_wide_lens(seed):
    torch.manual_seed(seed)
    front, side = wearing.put_on_glasses(CANVAS, bare(), bare(), VIEWS, template_flow(32))
    torch.testing.assert_close(front[:, 3], front[:, 3].flip(2))
    assert torch.equal(front[FRONT], side[FRONT])
    for head in (front, side):
        assert changed(head).any((1, 2)).all() and not changed(head)[:, :48].any() and not changed(head)[:, 80:].any()
    assert changed(side)[1, :, 36:].sum(0).max() <= 4 and not changed(side)[1, :, 78:].any()


@pytest.fixture
def crowd(store):
    return heads.Crowd(heads.Sittings(Store(store), 64, CPU), Turner((8, 16, 16, 16), 64, 16, ()))


def test_only_hair_that_the_photo_gives_no_sign_of_counts_as_hidden(crowd):
    short, behind = bare(crowd, 0.45), bare(crowd, 0.75)
    turned = slice(FRONT)
    assert crowd.hides_hair(short, behind, VIEWS)[turned].all()
    assert not crowd.hides_hair(short, short, VIEWS).any() and not crowd.hides_hair(behind, behind, VIEWS).any()


def test_only_a_tight_crop_cuts_off_the_crown(crowd):
    torch.manual_seed(0)
    fronts, views = bare(crowd).repeat(30, 1, 1, 1), VIEWS.repeat(30)
    tight, loose = (crowd.photograph(fronts, views, torch.tensor(cropped))[1] for cropped in (True, False))
    assert tight[:, 0, 16, 32].min() == 0 and loose[:, 0, 16, 32].min() > 0


def test_pairs_with_everything_painted_on_are_valid_pictures(crowd, monkeypatch):
    for share in ("GLASSES", "HATS", "GLARE"):
        monkeypatch.setattr(heads, share, 1)
    torch.manual_seed(0)
    pair = crowd.draw(np.random.default_rng(0), 48)
    assert pair.target.abs().max() <= 1.001 and pair.photo.isfinite().all()


def test_a_run_ends_with_no_hats(crowd, monkeypatch):
    hatted = []
    monkeypatch.setattr(heads, "put_on_hats", lambda _, front, side, view: hatted.append(len(front)) or (front, side))
    crowd.draw(np.random.default_rng(0), 48, done=0.95)
    assert not hatted
    crowd.draw(np.random.default_rng(0), 48, done=0.5)
    assert 0 < sum(hatted) < 24


def test_only_tight_crops_of_turned_heads_draw_other_sitters(crowd, monkeypatch):
    asked, sitters = [], crowd.sitters
    monkeypatch.setattr(crowd, "sitters", lambda rng, view: asked.append(view) or sitters(rng, view))
    crowd.draw(np.random.default_rng(0), 48)
    assert len(asked) == 3 and all(0 < len(view) < 24 and FRONT not in view for view in asked[1:])
