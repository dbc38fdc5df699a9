"""Participants and their answers, in SQLite. A change is on the disk before its call returns."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from manyfaces.errors import DataError, SettingError
from manyfaces.study.plan import ANSWERS, FORMAT, Plan, check_format

LONGEST_NAME = 80
_SCHEMA = f"""
    BEGIN;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE study (id TEXT NOT NULL, address TEXT);
    CREATE TABLE participants (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, key TEXT NOT NULL UNIQUE);
    CREATE TABLE answers (
        participant INTEGER NOT NULL REFERENCES participants,
        place INTEGER NOT NULL,
        face TEXT NOT NULL,
        choices TEXT NOT NULL,
        milliseconds INTEGER NOT NULL,
        stored_at TEXT NOT NULL,
        PRIMARY KEY (participant, place),
        UNIQUE (participant, face)
    );
"""
_PARTICIPANTS = "SELECT number, name, key, (SELECT count(*) FROM answers WHERE participant = number) FROM participants"


@dataclass(frozen=True)
class Participant:
    number: int
    name: str
    key: str  # the secret in their link
    done: int  # faces answered


@dataclass(frozen=True)
class Answer:
    participant: str
    place: int  # in the participant's own order, from 1
    face: str
    choices: dict[str, str]
    milliseconds: int
    stored_at: str


class Answers:
    """A study's plan and its database. Any number of threads and processes may use one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.plan = folder, Plan.load(folder)
        self._turn = threading.Lock()  # SQLite's own waiting polls, and can starve one of many writers

    @classmethod
    def begin(cls, folder: Path) -> "Answers":
        """Adds an empty database to a folder that holds a plan."""
        answers = cls(folder)
        with closing(sqlite3.connect(folder / ANSWERS)) as database, database:
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO study (id) VALUES (?)", [answers.plan.id])
        return answers

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Opens the file anew, so that no answer goes to one that has been deleted or replaced meanwhile."""
        path = self.folder / ANSWERS
        address = f"{path.absolute().as_uri()}?mode=rw"
        try:
            with self._turn, closing(sqlite3.connect(address, timeout=30, uri=True)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                check_format(path, database.execute("PRAGMA user_version").fetchone()[0])
                if database.execute("SELECT id FROM study").fetchone() != (self.plan.id,):
                    raise DataError(f"{path} belongs to another study")
                yield database
        except sqlite3.Error as error:
            raise DataError(f"{path} cannot be used: {error}") from error

    def participants(self) -> list[Participant]:
        with self._transaction() as database:
            return [Participant(*row) for row in database.execute(f"{_PARTICIPANTS} ORDER BY number")]

    def holder(self, key: str) -> Participant | None:
        with self._transaction() as database:
            row = database.execute(f"{_PARTICIPANTS} WHERE key = ?", [key]).fetchone()
        return row and Participant(*row)

    def invite(self, names: Sequence[str] = (), unnamed: int = 0) -> list[Participant]:
        """Adds all of these participants, or none. Unnamed ones are called P01, P02 and so on."""
        with self._transaction(write=True) as database:
            taken = {name for (name,) in database.execute("SELECT name FROM participants")}
            names = [_checked(name) for name in names]
            spare = (f"P{number:02}" for number in range(1, len(taken) + len(names) + unnamed + 1))
            added = []
            for name in names + [name for name in spare if name not in taken and name not in names][:unnamed]:
                if name in taken:
                    raise SettingError(f"there is already a participant called {name!r}")
                taken.add(name)
                key = secrets.token_hex(16)
                row = database.execute("INSERT INTO participants (name, key) VALUES (?, ?)", [name, key])
                added.append(Participant(row.lastrowid or 0, name, key, 0))
        return added

    def record(self, participant: Participant, place: int, choices: Mapping[str, str], milliseconds: int) -> bool:
        """Stores the answer for a participant's next face. For an earlier face the first answer stands, and the
        result says whether this one is the same."""
        questions = self.plan.questions
        if choices.keys() != questions.keys() or any(choices[name] not in questions[name] for name in questions):
            raise SettingError(f"an answer needs one of the offered choices for each of {', '.join(questions)}")
        content = json.dumps({name: choices[name] for name in questions})
        with self._transaction(write=True) as database:
            done = database.execute(f"{_PARTICIPANTS} WHERE number = ?", [participant.number]).fetchone()[-1]
            if not 1 <= place <= min(done + 1, len(self.plan.faces)):
                raise SettingError(f"face {place} has not been shown; reload the page")
            if place <= done:
                query = "SELECT choices FROM answers WHERE participant = ? AND place = ?"
                return database.execute(query, [participant.number, place]).fetchone() == (content,)
            face, now = self.plan.order(participant.key)[place - 1], datetime.now(UTC).isoformat(timespec="seconds")
            row = participant.number, place, face.name, content, milliseconds, now
            database.execute("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", row)
        return True

    def all(self) -> list[Answer]:
        with self._transaction() as database:
            rows = database.execute(
                "SELECT name, place, face, choices, milliseconds, stored_at"
                " FROM answers JOIN participants ON participant = number ORDER BY number, place"
            ).fetchall()
        return [Answer(name, place, face, json.loads(choices), *times) for name, place, face, choices, *times in rows]

    @property
    def address(self) -> str | None:
        """Where the study was last served."""
        with self._transaction() as database:
            return database.execute("SELECT address FROM study").fetchone()[0]

    @address.setter
    def address(self, address: str) -> None:
        with self._transaction(write=True) as database:
            database.execute("UPDATE study SET address = ?", [address])


def _checked(name: str) -> str:
    # Bytes that are not text arrive from a command line as surrogates.
    plain = not any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in name)
    if not (plain and 0 < len(name.strip()) <= LONGEST_NAME):
        raise SettingError(f"a participant's name must be one line of 1 to {LONGEST_NAME} characters, not {name!r}")
    return name.strip()
