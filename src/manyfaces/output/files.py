"""Writing files safely: whole or not at all, and never over an existing one unless asked."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from manyfaces.errors import OutputError

StrPath = str | os.PathLike[str]


def refuse_existing(paths: Iterable[Path], force: bool) -> None:
    """Raises before any work is done if a result would replace a file."""
    for path in paths:
        if not force and os.path.lexists(path):
            raise OutputError(f"{path} already exists; use --force (in Python, force=True) to replace it")


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, which is cleared away afterwards."""
    partial = path.absolute().parent / f".{secrets.token_hex(6)}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"{path} cannot be written: {cause or error}") from error
    finally:
        with suppress(OSError):
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink()


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """A hidden folder that takes the place of `path`, and of all that it holds, once it is complete."""
    with _partial(path := path.resolve()) as partial:
        (partial / "new").mkdir(parents=True)
        yield partial / "new"
        if path.exists():
            path.rename(partial / "old")
        (partial / "new").rename(path)


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[BinaryIO]:
    """A hidden file that takes the place of `path` once it is complete. `durable` also survives a power cut."""
    with _partial(path) as partial:
        with open(partial, "xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)


def write(path: Path, content: bytes, durable: bool = False) -> None:
    with replacing(path, durable) as file:
        file.write(content)
