"""A study's server, over a real socket."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
from test_studio import opened, serving_app
from test_study import BASE, CHOICES, small_study

from manyfaces.study import app


def bearer(participant):
    return {"Authorization": f"Bearer {participant.key}"}


def answer(client, participant, place, **changes):
    query = CHOICES | {"place": place, "milliseconds": 1500} | changes
    return client.post("api/answer", params=query, headers=bearer(participant))


@contextmanager
def command(folder, *options):
    """The running command, its address, and the lines that it printed before that."""
    with subprocess.Popen([*BASE, "study", "serve", folder, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = []
            while not (line := process.stdout.readline()).startswith("the study is at"):
                assert line, "the command ended"
                lines.append(line)
            with httpx.Client(base_url=line.split()[4].rstrip(";"), timeout=60, trust_env=False) as client:
                yield process, client, lines
        finally:
            process.kill()


@pytest.fixture
def study(tmp_path):
    return small_study(tmp_path / "s")


@pytest.fixture
def client(study):
    with serving_app(app.create(study)) as client:
        yield client


def test_each_answer_is_stored_for_the_face_that_was_shown(study, client):
    ada, bo = study.participants()
    state, shown = client.get("api/next", headers=bearer(ada)).json(), []
    while state["image"]:
        assert state.keys() - {"kept"} == {"name", "questions", "done", "total", "image"}
        shown.append(opened(state["image"]).getpixel((0, 0))[0])
        state = answer(client, ada, state["done"] + 1).json()
    assert [int(stored.face) for stored in study.all()] == shown and sorted(shown) == [0, 1, 2, 3]
    assert client.get("api/next", headers=bearer(bo)).json()["done"] == 0


def test_only_a_key_opens_anything_and_never_the_truth(study, client):
    ada = study.participants()[0]
    for headers in ({}, {"Authorization": "Bearer Ada"}, {"Authorization": f"Bearer {ada.key[:-1]}"}):
        assert client.get("api/next", headers=headers).status_code == 403
        assert client.post("api/answer?place=1&milliseconds=1", headers=headers).status_code == 403
    for path in ("study.json", "answers.sqlite", "images/00.png", "openapi.json"):
        assert client.get(path, headers=bearer(ada)).status_code == 404
    assert client.get("api/next", headers=bearer(ada) | {"Host": "study.invalid"}).status_code == 403


def test_bad_answers_are_refused_in_plain_words(study, client):
    ada = study.participants()[0]
    for place, changes, words in [
        (2, {}, "face 2 has not been shown"),
        (10**30, {}, "has not been shown"),
        (1, {"race": "green"}, "one of the offered choices"),
        (1, {"sex": ""}, "one of the offered choices"),
        (1, {"milliseconds": -1}, "milliseconds must be a whole number"),
    ]:
        reply = answer(client, ada, place, **changes)
        assert reply.status_code == 400 and words in reply.json()["error"]
    assert not study.all()


def test_an_answer_that_cannot_be_stored_is_not_acknowledged(study, client, caplog):
    ada, database = study.participants()[0], study.folder / "answers.sqlite"
    moved = database.rename(study.folder / "moved")
    reply = answer(client, ada, 1)
    assert reply.status_code == 503 and "sqlite" not in reply.text and "answers.sqlite" in caplog.text
    moved.rename(database)
    assert answer(client, ada, 1).json()["done"] == 1


def test_twenty_at_once_in_two_tabs_each_lose_and_repeat_nothing(study, client):
    def sit(tab):
        participant, race = tab
        return [answer(client, participant, place, race=race).json()["kept"] for place in (1, 2, 3)]

    people = study.invite(unnamed=20)  # while the server runs
    tabs = [(participant, race) for participant in people for race in ("white", "black")]
    with ThreadPoolExecutor(40) as pool:
        replies = list(pool.map(sit, tabs))
    kept = [(p.name, n + 1, race) for (p, race), own in zip(tabs, replies, strict=True) for n in range(3) if own[n]]
    assert len(kept) == 60
    assert sorted(kept) == [(stored.participant, stored.place, stored.choices["race"]) for stored in study.all()]


def test_a_killed_server_loses_nothing_that_it_acknowledged(tmp_path):
    def sit(participant):
        with suppress(httpx.TransportError):
            for place in range(1, 49):
                assert answer(client, participant, place).status_code == 200
                acknowledged[participant] = place
                if sum(acknowledged.values()) >= 20:
                    busy.set()

    study, busy = small_study(tmp_path / "s", 48, "ABCDEF"), threading.Event()
    acknowledged = dict.fromkeys(study.participants(), 0)
    with command(study.folder, "--port", "0") as (process, client, links), ThreadPoolExecutor(6) as pool:
        sittings = pool.map(sit, acknowledged)
        assert busy.wait(60)
        process.kill()
        list(sittings)
    assert client.base_url.host == "127.0.0.1"
    with command(study.folder, "--port", str(client.base_url.port)) as (_, client, again):
        assert [line.split()[0] for line in again] == [line.split()[0] for line in links]
        for participant, count in acknowledged.items():
            done = client.get("api/next", headers=bearer(participant)).json()["done"]
            assert count <= done <= count + 1
            assert answer(client, participant, count + 1).json()["done"] == count + 1  # the one that got no reply


def test_links_can_lead_through_a_proxy(study, run):
    ada, study.address = study.participants()[0], "http://old.invalid/"
    with command(study.folder, "--port", "0", "--url", "https://lab.invalid/faces") as (_, client, lines):
        headers = bearer(ada) | {"Host": "lab.invalid", "Origin": "https://lab.invalid"}
        assert client.get("api/next", headers=headers).json()["name"] == "Ada"
    assert lines[0] == f"https://lab.invalid/faces/#{ada.key}  0/4  Ada\n" and "address has changed" in lines[-1]
    assert run("study", "invite", study.folder, "Cy").out.startswith("https://lab.invalid/faces/#")


def test_a_bad_address_or_a_taken_port_stops_the_command(study, client, run):
    for options, words in [
        (["--port", client.base_url.port], "cannot be used"),
        (["--port", 0, "--host", "a..b"], "host must be an address of this computer"),
        (["--port", 0, "--url", "lab.invalid"], "--url must be an address"),
    ]:
        refused = run("study", "serve", study.folder, *options)
        assert refused.code == 1 and words in refused.err
