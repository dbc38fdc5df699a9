"""Writing files safely: whole or not at all, and never over an existing one unless asked."""

import os
import secrets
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
def replacing(path: Path, durable: bool = False) -> Iterator[BinaryIO]:
    """A hidden file that takes the place of `path` once it is complete. `durable` also survives a power cut."""
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"{path} cannot be written: {cause or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write(path: Path, content: bytes, durable: bool = False) -> None:
    with replacing(path, durable) as file:
        file.write(content)
