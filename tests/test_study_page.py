"""The participants' real page, in headless Chromium."""

import pytest
from playwright.sync_api import expect
from test_studio import serving_app
from test_studio_page import browser, button, page, pytestmark  # noqa: F401
from test_study import CHOICES, small_study

from manyfaces.study import app

NAME = "<img src=x> & 'Zoë' " + "long" * 14


@pytest.fixture
def study(tmp_path):
    return small_study(tmp_path / "s", names=[NAME, "Bo"])


@pytest.fixture
def home(study):
    with serving_app(app.create(study)) as client:
        yield str(client.base_url)


@pytest.fixture
def tab(page, study):  # noqa: F811
    """The first participant's page, at its first face."""
    page.goto(f"#{study.participants()[0].key}")
    button(page, "Start").click()
    shows(page, "Face 1 of 4")
    return page


def shows(tab, heading):
    expect(tab.get_by_role("heading", level=1)).to_contain_text(heading)


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def test_a_whole_sitting_by_mouse_and_keyboard_with_a_reload(tab, study):
    expect(tab.locator("#name")).to_have_text(NAME)
    for label in ("Female", "Old", "Asian"):
        expect(button(tab, "Next face")).to_be_disabled()
        tab.get_by_role("radio", name=label, exact=True).check()
    button(tab, "Next face").dblclick()
    shows(tab, "Face 2 of 4")
    expect(tab.locator(":checked")).to_have_count(0)

    press(tab, "1", "Enter", "4", "6", "Numpad9", "Enter", "Enter")  # too soon, a change of mind, and once too often
    shows(tab, "Face 3 of 4")
    tab.reload()
    shows(tab, "Face 3 of 4")
    press(tab, "Tab", "ArrowRight", "Tab", "Space", "Tab", "ArrowRight", "Enter")
    shows(tab, "Face 4 of 4")
    press(tab, "2", "5", "8", "Enter")
    shows(tab, "Thank you")

    expected = ["female old asian", "male middle-aged indian", "female young black", "female old asian"]
    assert [" ".join(answer.choices.values()) for answer in study.all()] == expected
    assert all(0 < answer.milliseconds < 60_000 for answer in study.all())


def test_a_stale_tab_catches_up_and_the_first_answer_stands(tab, study):
    for place in (1, 2):
        study.record(study.participants()[0], place, CHOICES, 1)
    press(tab, "1", "3", "6", "Enter")
    shows(tab, "Face 3 of 4")
    expect(tab.get_by_role("alert")).to_contain_text("your first answer stands")
    assert [answer.choices for answer in study.all()] == [CHOICES] * 2


def test_a_lost_reply_keeps_the_choices_and_a_retry_stores_one_answer(tab, study):
    tab.route("**/api/answer*", lambda route: (route.fetch(), route.abort()), times=1)
    press(tab, "2", "5", "8", "Enter")
    expect(tab.get_by_role("alert")).to_contain_text("The study is not answering")
    shows(tab, "Face 1 of 4")
    press(tab, "Enter")
    shows(tab, "Face 2 of 4")
    expect(tab.get_by_role("alert")).to_be_hidden()
    assert [answer.choices for answer in study.all()] == [CHOICES]


def test_it_fits_a_small_phone_and_another_link_changes_participant(tab, study):
    tab.set_viewport_size({"width": 320, "height": 568})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
    for part in (tab.locator("#face"), button(tab, "Next face")):
        expect(part).to_be_in_viewport(ratio=1)
    tab.goto("#not a key")
    shows(tab, "needs your own link")
    tab.goto(f"#{study.participants()[1].key}")
    expect(tab.locator("#name")).to_have_text("Bo")
