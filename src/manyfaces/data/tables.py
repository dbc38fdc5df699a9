"""Reads label tables as spreadsheets save them: any of three delimiters, a title above the header, blank rows."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from manyfaces.errors import DataError

FILE = "file_name"
_SYNONYMS = {"file": FILE, "filename": FILE, "image_id": FILE, "gender": "sex", "person": "identity"}
_LINES_SEARCHED = 20


def _column(cell: str) -> str:
    name = re.sub(r"[\s-]+", "_", cell.strip().lower())
    return _SYNONYMS.get(name, name)


def lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from file
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error


def _header(path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its columns."""
    for number, line in enumerate(itertools.islice(lines(path), _LINES_SEARCHED), 1):
        for delimiter in ",;\t":
            columns = [_column(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            if FILE in columns:
                if twice := [name for name in columns if name and columns.count(name) > 1]:
                    raise DataError(f"{path}, line {number}: two columns both mean {twice[0]}")
                return number, delimiter, columns
    raise DataError(f"{path}: none of its first {_LINES_SEARCHED} lines is a header with a {FILE} column")


def rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells that are not empty, by standard column name."""
    try:
        start, delimiter, columns = _header(path)
        body = itertools.islice(lines(path), start, None)
        reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise DataError(f"{path}, line {start + reader.line_num}: it has more cells than the header")
            if row := {name: cell.strip() for name, cell in zip(columns, cells, strict=False) if cell.strip()}:
                yield start + reader.line_num, row
    except csv.Error as error:
        raise DataError(f"{path} is not a CSV table ({error})") from error
