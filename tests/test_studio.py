"""The studio's command and HTTP API, over a real socket."""

import base64
import http.client
import io
import json
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import pytest
import uvicorn
from PIL import Image

import manyfaces
from manyfaces.models import folder
from manyfaces.output import marking
from manyfaces.studio import app, lanes
from manyfaces.turning import NAMES
from manyfaces.web import server

FACE = {"seed": 11, "sex": "male", "age": 30, "race": "indian", "yaw": 0, "pitch": 0, "smile": 0.25, "variety": 0.4}
FACE |= {"glasses": 0, "beard": 0}


def serving(*models):
    return serving_app(app.create(models))


@contextmanager
def serving_app(site):
    """A client of an app that runs in this process."""
    running = uvicorn.Server(uvicorn.Config(site, log_config=None, ws="none"))
    with (
        server.listen(0) as listener,
        httpx.Client(base_url=server.address(listener), timeout=120, trust_env=False) as client,
    ):
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            yield client
        finally:
            running.should_exit = True
            thread.join()


def other_model(parent):
    """The embedded portrait model, under a card with other conditions."""
    model = shutil.copytree(folder.EMBEDDED / "portraits", parent / "my model")
    card = json.loads((model / folder.CARD).read_text())
    conditions = {condition["name"]: condition for condition in card["conditions"]}
    conditions["race"] |= {"name": "region", "groups": conditions["race"]["groups"][:2]}
    conditions["smile"] |= {"name": "grin"}
    del conditions["pitch"]["limits"]
    (model / folder.CARD).write_text(json.dumps(card))
    return model


def as_file(image, format="PNG", **options):
    image.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def couple(photo):
    """The photo's face, with a smaller one to its left."""
    both, other = photo.copy(), manyfaces.portrait(**FACE | {"seed": 5, "sex": "female"})
    both.paste(other.resize((150, 150)), (30, 170))
    return both


def opened(content):
    """The image in a file's bytes or a data URL."""
    return Image.open(io.BytesIO(base64.b64decode(content.split(",")[1]) if isinstance(content, str) else content))


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name.removesuffix(".png"): archive.read(name) for name in archive.namelist()}


def assert_same(content, expected):
    """The same pixels, and the same mark."""
    image = opened(content)
    assert (image.size, image.tobytes()) == (expected.size, expected.tobytes())
    assert image.info["xmp"] == expected.info["xmp"]


@pytest.fixture(scope="module")
def client():
    with serving() as client:
        yield client


def test_a_portrait_is_the_one_that_python_draws(client):
    face = client.get("api/portrait", params=FACE).json()
    assert face["settings"] == FACE
    assert_same(face["image"], manyfaces.portrait(**FACE))
    assert_same(client.get("api/portrait.png", params=FACE).content, manyfaces.portrait(**FACE))


def test_the_reply_says_what_the_seed_picked(client):
    face = client.get("api/portrait").json()
    assert face["settings"].keys() == FACE.keys()
    assert_same(face["image"], manyfaces.portrait(**face["settings"]))


def test_another_model_has_its_own_controls_and_command(run, tmp_path):
    with serving(other_model(tmp_path), folder.EMBEDDED / "views") as client:
        controls = client.get("api/about").json()["portraits"]["controls"]
        face = client.get("api/portrait", params={"grin": 0.9, "yaw": -7.5}).json()
    assert " ".join(control["name"] for control in controls) == "sex age region yaw grin glasses beard variety"
    assert run(*shlex.split(face["command"])[1:], "-o", "again.png").code == 0
    assert_same(face["image"], opened((tmp_path / "again.png").read_bytes()))


def test_the_grid_archive_holds_what_the_command_writes(client):
    files, grid = unzipped(client.get("api/portrait/grid.zip?seed=3&sex=male&yaw=9").content), manyfaces.grid(3, yaw=9)
    assert list(files) == [*grid, "sheet"]
    for name, image in {**grid, "sheet": grid.sheet()}.items():
        assert_same(files[name], image)


def test_a_turned_portrait_is_marked_as_generated(client):
    images = client.get("api/portrait/views", params=FACE).json()["images"]
    assert tuple(images) == NAMES
    assert f"/{marking.GENERATED}<".encode() in opened(images["front"]).info["xmp"]


def test_views_of_a_chosen_face_and_size(client, photo):
    content = as_file(couple(photo))
    files = unzipped(client.post("api/photo/views.zip?face=2&size=96", content=content).content)
    views = manyfaces.views(content, face=2, size=96)
    for name, image in {**views, "strip": views.sheet()}.items():
        assert_same(files[name], image)


def test_boxes_and_preview_are_those_of_the_upright_photo(client, photo):
    (exif := Image.Exif())[0x0112] = 6
    found = client.post("api/photo/faces", content=as_file(photo.rotate(90, expand=True), "JPEG", exif=exif)).json()
    assert (found["width"], found["height"]) == opened(found["preview"]).size == photo.size
    left, top, right, bottom = found["faces"][0]["box"]
    assert left < 330 < right and top < 250 < bottom


@pytest.mark.parametrize(
    ("line", "content", "status", "words"),
    [
        ("GET portrait?seed=abc", None, 400, "seed must be a whole number"),
        ("GET portrait?seed=-1", None, 400, "seed must be a whole number"),
        ("GET portrait.png?age=200", None, 400, "age must be"),
        ("GET portrait/grid?variety=nan", None, 400, "variety must be"),
        ("GET portrait?model=elsewhere", None, 400, "cannot set model"),
        ("GET nothing", None, 404, "has no GET /api/nothing"),
        ("POST photo/faces", b"", 400, "the file is empty"),
        ("POST photo/views", b"some text", 400, "not a JPEG"),
        ("POST photo/views", as_file(Image.new("RGB", (99, 99))), 400, "no face was found"),
        ("POST photo/views?face=two", b"", 400, "face must be a whole number, not 'two'"),
        ("POST photo/views?size=99999", b"", 400, "size must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_plain_words(client, line, content, status, words):
    method, path = line.split()
    reply = client.request(method, f"api/{path}", content=content)
    assert reply.status_code == status
    assert words in reply.json()["error"]


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("", {"Host": "studio.invalid"}, 403),
        ("api/about", {"Host": "localhost.studio.invalid"}, 403),
        ("api/about", {"Origin": "http://studio.invalid"}, 403),
        ("api/about", {"Origin": "null"}, 403),
        ("api/about", {"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ("api/about", {"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ("api/portrait.png", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("", {"Sec-Fetch-Site": "cross-site"}, 200),
    ],
)
def test_only_its_own_page_is_answered(client, path, headers, status):
    reply = client.get(path, headers=headers)
    assert reply.status_code == status
    assert reply.headers["cache-control"] == "no-store"


def unfinished_upload(client, headers, start=b""):
    """The reply to an upload of which only the start is ever sent."""
    with closing(http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=30)) as connection:
        connection.putrequest("POST", "/api/photo/faces")
        for header in headers.items():
            connection.putheader(*header)
        connection.endheaders(start)
        reply = connection.getresponse()
        return reply.status, json.load(reply)["error"]


def test_a_large_upload_is_refused_before_its_end(client):
    size, refusal = lanes.MAX_UPLOAD + 1, (413, "the photo is too large: the limit is 50 MB")
    assert unfinished_upload(client, {"Content-Length": size}) == refusal
    assert unfinished_upload(client, {"Transfer-Encoding": "chunked"}, b"%x\r\n" % size + bytes(size)) == refusal


def test_a_stalled_upload_gives_up_its_turn(client, photo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lanes, "PATIENCE", 0.05)
        assert unfinished_upload(client, {"Content-Length": 100}, b"start")[0] == 408
    assert client.post("api/photo/faces", content=as_file(photo)).status_code == 200


def test_twenty_simultaneous_requests_each_get_their_own_answer(client, photo):
    def ask(n):
        if n % 5:
            return client.get("api/portrait.png", params={"seed": n}).content
        return client.post("api/photo/views", params={"size": 64 + n}, content=content).json()["images"][NAMES[0]]

    content = as_file(photo)
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(ask, range(20)))
    for n, answer in enumerate(answers):
        assert_same(answer, manyfaces.portrait(n) if n % 5 else manyfaces.views(content, size=64 + n)[NAMES[0]])


def test_waiting_uploads_are_not_held_in_memory(client):
    def upload(_):
        return client.post("api/photo/faces", content=iter(chunks)).json()["error"]

    chunks, size = [b"x" * 50_000] * 200, 10_000_000
    upload(0)  # loads Pillow's decoders
    tracemalloc.start()
    try:
        with ThreadPoolExecutor(20) as pool:
            errors = list(pool.map(upload, range(20)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert all("not a JPEG" in error for error in errors)
    assert peak < 5 * size


def test_a_taken_port_is_avoided_unless_it_was_asked_for(run):
    with socket.create_server((server.HOST, 0)) as taken:
        port = taken.getsockname()[1]
        with server.listen(None, usual=port) as listener:
            assert listener.getsockname()[0] == "127.0.0.1" and listener.getsockname()[1] != port
        refused = run("studio", "--no-browser", "--port", port)
    assert refused.code == 1 and f"port {port} cannot be used" in refused.err


def test_a_wrong_model_folder_stops_the_command(run):
    refused = run("studio", "--no-browser", "--port", 0, "--model", "nowhere")
    assert refused.code == 1 and "nowhere is not a model folder" in refused.err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_the_command_opens_the_page_and_stops_quietly(monkeypatch):
    monkeypatch.setenv("BROWSER", "echo")
    command = [sys.executable, "-m", "manyfaces", "studio", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
            assert process.stdout.readline().strip() == address
            assert "manyfaces studio" in httpx.get(address, timeout=60, trust_env=False).text
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
        finally:
            process.kill()
