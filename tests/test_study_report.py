"""A study's report, from scripted answers."""

import csv
import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_study import BASE, small_study

for module in ("scipy", "matplotlib", "markupsafe"):
    pytest.importorskip(module)

from manyfaces.evaluation import intervals  # noqa: E402
from manyfaces.study import paper, scoring, statistics  # noqa: E402
from manyfaces.study.answers import Answer  # noqa: E402
from manyfaces.study.plan import GENERATED, ORIGINS, REAL  # noqa: E402

NAMES = ["=1+1", "<script>Zoë</script>", 'a, "b"']


def test_the_papers_rows_give_its_averages():
    means = [100 * paper.share(question, origin, {}) for origin in ORIGINS for question in paper.QUESTIONS]
    assert means == pytest.approx([97.21, 99.58, 98.29, 96.42, 99.58 - 4.96, 96.63], abs=0.011)
    assert paper.share("race", GENERATED, {"sex": "male", "age": "old", "race": "indian"}) == 0.81


def test_mistakes_show_where_they_were_made(tmp_path):
    def choices(face, rater):
        mistaken = face.origin == GENERATED and face.truth["age"] == "old" and (rater != "D" or face.name == "17")
        return face.truth | ({"age": "young"} if mistaken else {})

    plan = small_study(tmp_path, 48).plan
    answers = [
        Answer(rater, place, face.name, choices(face, rater), 600_000 if place == 1 else 3000, "")
        for rater in "ABCD"
        for place, face in enumerate(plan.faces, 1)
    ]
    figures = scoring.figures(plan, answers)
    age, cell = figures["overall"]["age"], figures["cells"]["female_old_black"]
    assert (age[REAL].value, age[GENERATED].value, age[GENERATED].n) == (1, 71 / 96, 96)
    assert age["difference"].low < -25 / 96 < age["difference"].high < 0
    assert (cell["age"][GENERATED].value, cell["race"][GENERATED].value) == (0.25, 1)
    assert cell["age"]["paper"] == {REAL: 1, GENERATED: 0.91}
    assert figures["groups"]["age"]["young"]["age"][GENERATED].value == 1
    worst = figures["confused"][GENERATED][0]
    assert (worst["face"], worst["taken_for"], worst["wrong"].value) == ("17", "young", 1)
    assert not figures["confused"][REAL]
    assert figures["agreement"]["age"][REAL]["kappa"].value == 1 > figures["agreement"]["age"][GENERATED]["kappa"].value
    assert figures["time"]["minutes"].value == pytest.approx((scoring.BREAK + 47 * 3) / 60)


def test_kappa_by_hand():
    found = statistics.agreement(np.array([[3, 0], [2, 1], [0, 3], [1, 2], [1, 0]]))  # the last has no pair
    assert (found["pairs"].value, found["kappa"].value) == pytest.approx((2 / 3, 1 / 3))


def test_copies_of_one_rater_add_no_certainty():
    once = np.arange(40) < 30
    found = statistics.Hits(np.repeat(once, 20), [np.repeat(range(40), 20), np.tile(range(20), 40)])
    ours, alone = found.rate(np.ones(800, bool)), intervals.rate(once)
    assert (ours.low, ours.high, ours.n) == pytest.approx((alone.low, alone.high, 800))


def test_intervals_cover_the_truth_when_faces_and_raters_differ():
    def chance(logit):
        return 1 / (1 + np.exp(-2.5 - logit))

    rng, faces, raters = np.random.default_rng(0), np.repeat(range(120), 20), np.tile(range(20), 120)
    truth, covered = chance(rng.normal(0, np.hypot(1.5, 0.5), 10**6)).mean(), []
    for _ in range(300):
        right = rng.random(2400) < chance(rng.normal(0, 1.5, 120)[faces] + rng.normal(0, 0.5, 20)[raters])
        hits = statistics.Hits(right, [faces, raters])
        covered.append([rate.low <= truth <= rate.high for rate in (hits.rate(faces < 120), hits.rate(faces < 5))])
    assert np.mean(covered, 0) == pytest.approx([0.95, 0.95], abs=0.035)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.integers(0, 2)), min_size=1, max_size=30))
def test_an_interval_holds_its_rate_and_is_no_narrower_than_for_independent_answers(rows):
    right, *clusterings = map(np.array, zip(*rows, strict=True))
    ours, plain = statistics.Hits(right, clusterings).rate(np.ones(len(rows), bool)), intervals.rate(right)
    assert ours.value == plain.value
    assert 0 <= ours.low <= plain.low + 1e-9 and plain.high - 1e-9 <= ours.high <= 1


def test_the_command_writes_a_report_in_which_names_stay_text(run, tmp_path):
    study, folder = small_study(tmp_path / "s", names=NAMES), tmp_path / "s/report"
    assert "has no answers yet" in run("study", "report", "s").err
    for participant, count in zip(study.participants(), (4, 4, 1), strict=True):
        for place, face in enumerate(study.plan.order(participant.key)[:count], 1):
            study.record(participant, place, face.truth | {"sex": "female"}, 2000)

    done = run("study", "report", "s")
    assert done.code == 0 and "sex, real: 0.0% (0.0% to " in done.out and "the paper has 97.2%" in done.out
    html = (folder / "report.html").read_text("utf-8")
    assert "&lt;script&gt;Zoë" in html and "<script" not in html and html.count("data:image/webp") == 4
    with (folder / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["participant"] for row in rows] == ["'=1+1"] * 4 + [NAMES[1]] * 4 + [NAMES[2]]
    assert {(row["true_sex"], row["chosen_sex"], row["milliseconds"]) for row in rows} == {("male", "female", "2000")}

    assert "already exists" in run("study", "report", "s").err
    assert "no participant called 'Cy'" in run("study", "report", "s", "--force", "--without", "Cy").err
    assert run("study", "report", "s", "--force", "--finished", "--without", "=1+1").code == 0
    figures = json.loads((folder / "report.json").read_bytes())
    assert (figures["answers"], figures["left_out"]) == (4, [NAMES[0], NAMES[2]])
    assert figures["agreement"]["age"][REAL]["kappa"]["value"] is None


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_single_answer_makes_a_report(run, tmp_path):
    study = small_study(tmp_path / "s")
    study.record(study.participants()[0], 1, study.plan.faces[0].truth, 10)
    assert "answers: 1, participants: 1, finished: 0" in run("study", "report", "s").out


def test_the_base_install_is_told_what_to_add(tmp_path):
    refused = subprocess.run([*BASE, "study", "report", tmp_path], capture_output=True, text=True)
    assert refused.returncode == 1 and ".[evaluate]" in refused.stderr and refused.stderr.count("\n") == 1
