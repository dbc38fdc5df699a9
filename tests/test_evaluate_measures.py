"""Each measure, on inputs whose answer is known."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

for module in ("markupsafe", "matplotlib", "scipy", "skimage"):
    pytest.importorskip(module)

from scipy import linalg, stats  # noqa: E402

from manyfaces.evaluation import (  # noqa: E402
    drift,
    heads,
    identity,
    intervals,
    likeness,
    page,
    paper,
    plots,
    quality,
    recognition,
    report,
)
from manyfaces.evaluation.bench import Sample  # noqa: E402
from manyfaces.evaluation.cache import FILE, Cache  # noqa: E402
from manyfaces.evaluation.images import AXES  # noqa: E402

CELLS = list(itertools.product(*AXES.values()))
seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def grids(rng, people, spread, own=1.0):
    """Each face is its person's vector, times `own`, and noise."""
    person = np.arange(people).repeat(len(CELLS))
    labels = dict(zip(AXES, np.array(CELLS * people).T, strict=True))
    vectors = own * rng.normal(size=(people, 16))[person] + spread * rng.normal(size=(len(person), 16))
    return Sample(labels, person, {"features": vectors})


def crowd(vectors):
    return Sample({}, np.arange(len(vectors)), {"features": vectors})


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_a_rate_has_wilsons_interval(hits):
    ours, theirs = intervals.rate(hits), stats.binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-9)


@given(st.lists(st.booleans(), min_size=2, max_size=50), st.integers(2, 24))
def test_repeating_each_observation_adds_no_confidence(hits, times):
    clusters = np.arange(len(hits)).repeat(times)
    for estimate in (intervals.rate, intervals.mean):
        once, repeated = estimate(hits), estimate(np.repeat(hits, times), clusters)
        assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high), abs=1e-9)


def test_clustered_intervals_cover_the_truth_about_95_times_in_100():
    rng, clusters = np.random.default_rng(0), np.arange(40).repeat(24)
    found = [intervals.rate(rng.random(960) < rng.beta(4, 1, 40)[clusters], clusters) for _ in range(400)]
    assert 0.91 < np.mean([estimate.low < 0.8 < estimate.high for estimate in found]) < 0.99


@given(seeds, st.integers(5, 200))
def test_no_totals_and_no_difference_of_them_single_out_a_photo(rng, count):
    labels = {name: rng.choice([*groups, ""], count) for name, groups in AXES.items()}
    agreement = {name: np.where(column == "", np.nan, rng.integers(2, size=count)) for name, column in labels.items()}
    totals = recognition.totals(Sample(labels, np.arange(count), {}, agreement), AXES)
    for name, groups in totals["groups"].items():
        assert totals["overall"][name].n == sum(estimate.n for estimate in groups.values())
        for group, estimate in groups.items():
            cells = [
                rates[name].n for cell, rates in totals["cells"].items() if group in cell.split("_") and name in rates
            ]
            assert all(n >= recognition.LEAST for n in (estimate.n, *cells, estimate.n - sum(cells)) if n)


def test_identity_follows_the_papers_steps():
    sample = grids(np.random.default_rng(0), 25, 0.4)
    pairs = identity.preserved(sample, AXES)["features"]["pairs"]
    assert {pair["pair"] for pair in pairs} == set(paper.PAIRS)
    male, female = sample.vectors["features"].reshape(25, 2, 12, 16).transpose(1, 2, 0, 3)
    tables = ((male[:, :, None] - female[:, None]) ** 2).sum(3)
    for key, count in (("first_20", 20), ("all", 25)):
        homo = [max(table[i, i] for i in range(count)) for table in tables]
        hetero = [min(table[i, j] for i, j in itertools.permutations(range(count), 2)) for table in tables]
        assert (pairs[0][key]["l_homo"], pairs[0][key]["l_hetero"]) == pytest.approx((np.mean(homo), np.mean(hetero)))


def test_identity_can_pass_and_can_fail():
    rng = np.random.default_rng(0)
    kept, lost, collapsed = (
        identity.preserved(grids(rng, 20, spread, own), AXES)["features"] for spread, own in ((0.05, 1), (1, 0), (0, 0))
    )
    assert (kept["holding"]["all"], kept["rank1"].value, kept["auc"].value) == (10, 1, 1)
    assert (lost["holding"]["all"], lost["rank1"].value, lost["auc"].value) == pytest.approx((0, 0.05, 0.5), abs=0.03)
    assert (collapsed["holding"]["all"], collapsed["rank1"].value, collapsed["auc"].value) == (0, 0, 0.5)


def test_people_who_differ_half_as_much_get_a_ratio_of_a_half():
    rng = np.random.default_rng(0)
    ratio = identity.distinct(grids(rng, 60, 0, 0.5), grids(rng, 60, 0))["features"]["ratio"]
    assert 0.4 < ratio.low < 0.5 < ratio.high < 0.6


@given(seeds, st.integers(20, 60))
def test_frechet_is_the_textbook_formula(rng, count):
    a, b = rng.normal(size=(count, 6)), rng.normal(1, 2, (40, 6))
    one, two = np.cov(a.T), np.cov(b.T)
    expected = ((a.mean(0) - b.mean(0)) ** 2).sum() + np.trace(one + two - 2 * linalg.sqrtm(one @ two).real)
    assert quality.frechet(a, b) == pytest.approx(expected)


@given(seeds)
def test_frechet_of_fewer_faces_than_features_is_the_squared_shift(rng):
    few = rng.normal(size=(5, 50))
    assert quality.frechet(few, few + 2) == pytest.approx(200)


def test_kid_precision_and_recall_tell_a_match_from_a_shift_and_a_collapse():
    rng = np.random.default_rng(1)
    real, same = (crowd(rng.normal(size=(400, 8))) for _ in range(2))
    shifted, narrow = crowd(rng.normal(1, 1, (400, 8))), crowd(rng.normal(0, 0.2, (400, 8)))
    assert quality.kid(same, real).low < 0 < quality.kid(same, real).high < quality.kid(shifted, real).low
    assert quality.covered(narrow, real).value > 0.9 > 0.1 > quality.covered(real, narrow).value


def test_recall_does_not_take_one_latents_faces_for_neighbours():
    rng = np.random.default_rng(0)
    assert quality.covered(crowd(rng.normal(size=(200, 16))), grids(rng, 40, 0.01)).value > 0.3


@given(seeds, st.booleans())
def test_a_darker_or_mirrored_copy_is_found_first(rng, mirrored):
    faces, which = rng.integers(256, size=(30, 32, 32, 3), dtype=np.uint8), rng.integers(30)
    copy = faces[which, :, :: -1 if mirrored else 1] // 2 + 20
    places, nearest = likeness.shortlist(likeness.thumbnails(copy[None]), likeness.thumbnails(faces))
    assert places[0, 0] == which and nearest[0] < likeness.SAME_PHOTO


def test_drift_tells_change_within_a_grid_from_change_between_latents():
    readings = np.zeros((3, 24, 10), np.float32)
    readings[..., 0], readings[:, ::2, 1], readings[0, 0, :3] = [[-5], [0], [5]], 2, np.nan
    found = drift.drift(readings)
    yaw, pitch = (found["readings"][name] for name in ("yaw", "pitch"))
    assert (yaw["within_grid"].value, yaw["between_latents"]) == pytest.approx((0, 5), abs=0.1)
    assert (pitch["within_grid"].value, pitch["between_latents"]) == pytest.approx((1, 0), abs=0.1)
    assert found["found"].value == pytest.approx(71 / 72)


@given(st.integers(0, 20))
def test_an_outline_is_as_far_off_as_it_was_moved(shift):
    truth = np.zeros((100, 100), np.float32)
    truth[10:95, 20:70] = 1
    moved = np.roll(truth, shift, 1)
    assert heads.outline_error(moved, truth) == pytest.approx(shift)
    assert heads.overlap(moved, truth) == pytest.approx((50 - shift) / (50 + shift))
    assert heads.outline_error(0 * truth, truth) > 20


def test_skin_tones_run_from_light_to_dark():
    colours = (232, 196, 178), (184, 138, 105), (96, 62, 46)
    tones = [heads.skin_tone(heads.skin_angle(np.full((64, 64, 3), colour, np.uint8))) for colour in colours]
    assert tones == list(heads.SKIN_TONES)


def test_the_cache_measures_only_what_is_new_and_survives_damage(tmp_path):
    asked = []

    def measure(items):
        asked.append(items.tolist())
        return np.outer(items, [1, 2]).astype(np.float32)

    def rows(key, *items):
        return Cache(tmp_path).rows(key, np.array(items), measure)[:, 1].tolist()

    assert [rows("a", 3, 1, 3), rows("a", 1, 2), rows("b", 1)] == [[6, 2, 6], [2, 4], [2]]
    (tmp_path / FILE).write_bytes(b"not a database" * 99)
    assert rows("a", 1) == [2]
    assert asked == [[3, 1], [2], [1], [1]]


def test_a_page_escapes_every_text():
    text = '"><script>$\\frac{$'
    parts = page.table([text, (text, text)], [[text, text]], text), page.tiles((text, text, text)), page.note(text)
    plot = plots.dots([text], {text: [intervals.rate([1, 0])]}, text, text)
    html = page.document(text, {text: text}, page.section(text, page.folded(text, *parts), plot))
    assert "<script" not in html and html.count("&lt;script") >= 19


def test_a_report_is_strict_json_and_reads_back(tmp_path):
    figures = {"rate": intervals.rate([1, 1]), "lone": intervals.mean([2.0]), "odd": np.array([np.inf, 1.5])}
    report.write(tmp_path, "test", figures, "")
    stored = json.loads((tmp_path / report.FIGURES).read_text(), parse_constant=pytest.fail)
    assert stored["odd"] == [None, 1.5] and stored["lone"] == {"value": 2, "low": None, "high": None, "n": 1}
    assert report.read(tmp_path / report.FIGURES)["rate"].low == pytest.approx(figures["rate"].low, abs=1e-6)
