"""A set's folder. Files appear whole or not at all, so those that exist are the only record of progress."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from manyfaces.errors import OutputError
from manyfaces.output import files, marking
from manyfaces.sets.plan import SPLITS, Plan

FORMAT = 1
SETTINGS, PAIRS = "manyfaces.json", "pairs"
BLOCK = 4096  # what a file may cost beyond its bytes, with its lines in the tables
_PARTIAL = re.compile(r"\.[0-9a-f]{12}\.partial")  # as `files.replacing` names them


class Store:
    def __init__(self, root: Path, plan: Plan) -> None:
        self.root, self.plan = root, plan

    def claimed(self) -> bool:
        """Whether the folder holds this set already. Raises if it holds anything else, hidden files aside."""
        names = _names(self.root)  # listed first: another rank may claim the folder and fill it at any moment
        if not (self.root / SETTINGS).exists():
            if foreign := sorted(name for name in names if not name.startswith(".")):
                raise OutputError(f"{self.root} holds other files, such as {foreign[0]}; choose a new or empty folder")
            return False
        try:
            stored = json.loads((self.root / SETTINGS).read_bytes())
            if stored["format"] > FORMAT:
                raise OutputError(f"{self.root} has format {stored['format']}, from a newer manyfaces; upgrade")
            theirs, ours = ({**s, **s["attributes"]} for s in (stored["settings"], self.plan.settings()))
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(f"{self.root / SETTINGS} is damaged ({error!r})") from error
        for name in ours | theirs:
            if name != "attributes" and theirs.get(name) != ours.get(name):
                was, now = (json.dumps(settings.get(name)) for settings in (theirs, ours))
                raise OutputError(f"{self.root} holds a set with {name} {was}, not {now}; choose another folder")
        return True

    def check(self) -> None:
        """Raises, before anything is written, unless the set can be finished here."""
        begun = 0
        for number in self._begun() if self.claimed() else ():
            if number >= self.plan.identities:
                least = max(self._begun()) + 1
                raise OutputError(f"{self.root} holds {least} identities; a set can grow, but not shrink")
            begun += 1
        needed = (self.plan.identities - begun) * self._bytes_per_identity()
        free = shutil.disk_usage(next(p for p in (self.root, *self.root.absolute().parents) if p.exists())).free
        if needed > free:
            raise OutputError(f"{self.root} needs about {needed / 1e6:,.0f} MB more, and {free / 1e6:,.0f} MB are free")

    @contextmanager
    def owned(self) -> Iterator[None]:
        """Claims the folder, and keeps other commands out until this one ends in whatever way."""
        self.root.mkdir(parents=True, exist_ok=True)
        with _locked(self.root):
            if not self.claimed():
                content = json.dumps({"format": FORMAT, "settings": self.plan.settings()}, indent=2) + "\n"
                files.write(self.root / SETTINGS, content.encode(), durable=True)
            for name in (".", PAIRS, *SPLITS):
                sweep(self.root / name)
            yield

    def missing(self, number: int) -> set[str]:
        """The names of an identity's images that are still to be written."""
        return {slot.name for slot in self.plan.slots}.difference(_names(self.root / self.plan.folder(number)))

    def _begun(self) -> Iterator[int]:
        return (int(name) for split in SPLITS for name in _names(self.root / split) if name.isdecimal())

    def _bytes_per_identity(self) -> int:
        """From one face, with a quarter to spare."""
        first = self.plan.identity(0)
        (face,) = first.draw([first.attributes()])
        portrait = 1.25 * len(marking.encode(face, marking.FORMATS[self.plan.suffix]))
        view = portrait * (self.plan.models["views"].size / face.width) ** 2 if self.plan.views else 0
        return round(sum((view if slot.view else portrait) + BLOCK for slot in self.plan.slots)) + BLOCK


def sweep(path: Path) -> None:
    """Removes what a killed process left half written in a folder."""
    for name in filter(_PARTIAL.fullmatch, _names(path)):
        (path / name).unlink(missing_ok=True)


def _names(path: Path) -> list[str]:
    try:
        return os.listdir(path)
    except FileNotFoundError:
        return []


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    if sys.platform == "win32":  # it cannot lock a folder
        yield
        return
    import fcntl

    handle = os.open(root, os.O_RDONLY)
    try:
        with suppress(OSError):  # nor can some network disks
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OutputError(f"another command is writing to {root}") from None
        yield
    finally:
        os.close(handle)
