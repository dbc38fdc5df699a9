"""The studio's ageing tab: its requests, and its page in headless Chromium."""

import io

import pytest
from pictures import difference, mark_of
from PIL import Image
from playwright.sync_api import expect
from test_studio import as_file, assert_same, couple, opened, serving
from test_studio_page import CHROMIUM, browser, button, choose, downloaded, home, page  # noqa: F401

import manyfaces
from manyfaces.output import marking


def test_the_requests_give_a_preview_the_whole_photo_and_plain_errors(photo):
    content, query = as_file(photo), {"age": 70, "from_age": 30, "hair": "false"}
    with serving() as client:
        shown, whole = (client.post(f"api/photo/edit{end}", params=query, content=content) for end in ("", ".png"))
        for wrong, words in (
            ({"age": "x"}, "age must be"),
            ({"age": 50, "hair": "x"}, "hair must be"),
            ({}, "say what"),
        ):
            refused = client.post("api/photo/edit", params=wrong, content=content)
            assert refused.status_code == 400 and words in refused.json()["error"]
    assert_same(whole.content, manyfaces.edit(photo, age=70, from_age=30, hair=False))
    assert shown.json().keys() == {"before", "after", "from_age", "smile"}
    before, after = (opened(shown.json()[name]) for name in ("before", "after"))
    assert 0.3 < difference(before, after) < 20 and b"DigitalSourceType" in after.info["xmp"]


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_a_picked_face_follows_the_sliders_and_is_downloaded_whole(page, photo):  # noqa: F811
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto("#edit")
    choose(page, content := as_file(couple(photo)))
    button(page, "Face 2").click()
    expect(page.get_by_role("status")).to_contain_text("From about")
    page.get_by_role("slider", name="Age in the photo").fill("31")
    for age in ("40", "50", "64"):
        page.get_by_role("slider", name="Age", exact=True).fill(age)
    expect(page.get_by_role("status")).to_have_text("From 31 to 64")
    page.get_by_role("slider", name="Divider").fill("20")
    expect(page.locator("#before")).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    name, saved = downloaded(page, button(page, "Download the whole photo"))
    assert name == "me-face-2-age-64.png" and mark_of(io.BytesIO(saved))[0] == marking.FROM_PHOTO
    assert difference(Image.open(io.BytesIO(saved)), manyfaces.edit(content, age=64, from_age=31, face=2)) == 0
    page.get_by_role("link", name="Views").click()
    expect(page.locator("#turned img[src]:visible")).to_have_count(5)
