"""The studio's real page, in headless Chromium."""

import re
import shlex
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from test_studio import FACE, as_file, assert_same, couple, opened, other_model, serving, unzipped

import manyfaces
from manyfaces.studio.lanes import MAX_UPLOAD
from manyfaces.turning import NAMES

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
BOOKMARK = "#portraits?" + "&".join(f"{name}={value}" for name, value in FACE.items())

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def home():
    with serving() as client:
        yield str(client.base_url)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, "--disable-sync", "--no-first-run"])


@pytest.fixture
def page(browser, home):
    """A page that must raise no error, and ask for nothing that its content security policy forbids."""
    with browser.new_context(base_url=home, reduced_motion="reduce") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        yield page
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def shows(page, words):
    """Waits until the command on the page holds these words."""
    expect(page.locator("#command")).to_contain_text(words)


def choose(page, content, name="me.png"):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a photo").click()
    chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})


def test_the_command_and_the_address_redraw_the_face_on_show(page, run, tmp_path):
    page.goto("")
    page.get_by_label("Female", exact=True).check()
    page.get_by_role("slider", name="Age").fill("61")
    page.get_by_role("slider", name="Head turn").fill("-12")
    shows(page, re.compile("--sex female --age 61 .* --yaw -12"))
    on_show = page.locator("#portrait").get_attribute("src")

    assert run(*shlex.split(page.locator("#command").inner_text())[1:], "-o", "again.png").code == 0
    again = opened((tmp_path / "again.png").read_bytes())
    assert_same(on_show, again)
    assert_same(downloaded(page, page.get_by_role("link", name="Download"))[1], again)

    expect(page).to_have_url(re.compile("yaw=-12"))
    page.reload()
    expect(page.locator("#portrait")).to_have_attribute("src", on_show)
    expect(page.get_by_role("slider", name="Age")).to_have_value("61")


def test_dragging_asks_only_for_the_newest_value(page):
    page.goto(BOOKMARK)
    shows(page, "--age 30")
    held = []
    page.route("**/api/portrait?*smile=0.5*", lambda route: held.append(route))
    with page.expect_request("**/api/portrait?*smile=0.5*"):
        page.get_by_role("slider", name="Smile").fill("0.5")
    asked = []
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    for _ in range(15):
        page.keyboard.press("ArrowRight")
    assert not asked
    held[0].continue_()
    shows(page, "--smile 0.65")
    assert all("smile=0.65" in url for url in asked)


def test_the_grid_fills_and_a_tile_opens_by_keyboard(page):
    page.goto(BOOKMARK)
    expect(page.locator("#grid img[src]")).to_have_count(24)
    button(page, "Download all").focus()
    for key in ("Tab", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    shows(page, "--sex male --age middle-aged --race black")
    tile = button(page, "Male, Middle-aged, Black")
    expect(tile).to_have_attribute("aria-current", "true")
    assert tile.locator("img").get_attribute("src") == page.locator("#portrait").get_attribute("src")
    name, content = downloaded(page, button(page, "Download all"))
    assert name == "grid-11.zip"
    assert_same(unzipped(content)["male_middle-aged_black"], opened(page.locator("#portrait").get_attribute("src")))


def test_earlier_faces_come_back_by_history_and_by_back(page):
    page.goto(BOOKMARK)
    shows(page, "--seed 11 ")
    button(page, "New face").click()
    expect(page.locator("#history button")).to_have_count(2)
    seed = page.get_by_label("Seed", exact=True).input_value()
    shows(page, f"--seed {seed} --sex male --age 30")
    button(page, "Seed 11").click()
    shows(page, "--seed 11 ")
    page.go_back()
    shows(page, f"--seed {seed} ")


def test_a_bad_address_is_explained_and_the_page_still_works(page):
    page.goto("#portraits?seed=1&age=500")
    expect(page.get_by_role("alert")).to_contain_text("Age must be")
    shows(page, "manyfaces portrait --seed")


def test_turn_this_face(page):
    page.goto(BOOKMARK)
    button(page, "Turn this face").click()
    name, content = downloaded(page, page.get_by_role("link", name="Download Left profile"))
    assert name == "portrait-11-left-profile.png"
    assert_same(content, manyfaces.views(manyfaces.portrait(**FACE))["left-profile"])


def test_a_face_is_picked_from_a_photo_and_its_views_are_downloaded(page, photo):
    page.goto("#views")
    held, content = [], as_file(couple(photo))
    page.route("**/api/photo/views?face=1*", lambda route: held.append(route))
    choose(page, content)
    expect(page.get_by_role("status")).to_have_text("Turning the head…")
    expect(button(page, "Download all")).to_be_disabled()
    assert button(page, "Face 2").bounding_box()["x"] < button(page, "Face 1").bounding_box()["x"]

    button(page, "Face 2").click()
    name, archive = downloaded(page, button(page, "Download all"))
    assert name == "me-face-2-views.zip" and list(unzipped(archive)) == [*NAMES, "strip"]
    front = manyfaces.views(content, face=2)["front"]
    assert_same(unzipped(archive)["front"], front)
    assert_same(page.get_by_alt_text("Front").get_attribute("src"), front)


@pytest.mark.parametrize(
    "event", ["DragEvent('drop', {dataTransfer: data})", "ClipboardEvent('paste', {clipboardData: data})"]
)
def test_a_photo_is_dropped_or_pasted_anywhere(page, photo, event):
    page.goto(BOOKMARK)
    shows(page, "--seed 11")
    script = f"""(bytes) => {{
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], "me.jpg"));
        dispatchEvent(new {event});
    }}"""
    page.evaluate(script, list(as_file(photo, "JPEG")))
    expect(page.locator("#turned img[src]:visible")).to_have_count(5)


def test_unusable_photos_are_explained(page, tmp_path):
    page.goto("#views")
    expect(page.get_by_role("status")).to_have_text("No views yet")
    for content, words in ((b"text", "Not a JPEG"), (as_file(Image.new("RGB", (99, 99))), "No face was found")):
        choose(page, content)
        expect(page.get_by_role("alert")).to_contain_text(words)
    with (tmp_path / "large.png").open("wb") as file:
        file.truncate(MAX_UPLOAD + 1)
    page.locator("#file").set_input_files(file.name)
    expect(page.get_by_role("alert")).to_contain_text("the limit is 50 MB")
    expect(page.get_by_role("status")).to_have_text("No views yet")


def test_another_model_brings_its_own_controls_and_a_lost_connection_is_explained(page, tmp_path):
    with serving(other_model(tmp_path)) as client:
        page.goto(str(client.base_url))
        page.get_by_role("slider", name="Grin").fill("0.93")
        shows(page, "--set grin=0.93")
        expect(page.get_by_role("group", name="Region").get_by_role("radio")).to_have_count(2)
        expect(page.get_by_role("slider", name="Head tilt")).to_have_count(0)
        expect(page.locator("#grid button")).to_have_count(12)
        page.route("**/api/**", lambda route: route.abort())
        button(page, "New face").click()
        expect(page.get_by_role("alert")).to_contain_text("The studio is not answering")


@pytest.mark.parametrize(
    ("tool", "ready"), [(BOOKMARK, "#portrait[src]"), ("#views", "figure")], ids=["faces", "views"]
)
def test_every_control_is_labelled_and_fits_a_narrow_dark_screen(page, tool, ready):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(tool)
    page.wait_for_selector(ready)
    roles = re.findall(
        r"- '?(?:button|slider|radio|link|spinbutton|combobox)(.*)", page.locator("body").aria_snapshot()
    )
    assert roles and all(named.startswith(' "') for named in roles)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for scheme, dark in (("light", False), ("dark", True)):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        assert (int(re.search(r"\d+", colour)[0]) < 128) == dark
