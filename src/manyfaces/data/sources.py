"""Recognises face data sets by their layout, and lists their photos with labels. docs/data.md shows each layout."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from manyfaces.data import tables
from manyfaces.data.labels import RACES, SEXES, WORN, Entry, LeftOut, amount, split_of, word, years
from manyfaces.errors import DataError
from manyfaces.photo.frame import FACE, Frame
from manyfaces.photo.reading import SUFFIXES

Listing = Iterator[Entry | LeftOut]

CELEBA = Frame(0.5 + 0.511j, 0.5 + 0.697j)
LONDON_TEST = {"005", "014", "025", "036", "061", "081", "096", "107", "120", "129", "139"}
_KDEF_ANGLES = {"FL": "profile", "HL": "three-quarter", "S": "front", "HR": "three-quarter", "FR": "profile"}
_CVL_ANGLES = dict(enumerate(["profile", "three-quarter", "front", "three-quarter", "profile"], 1))
_LONDON = r"(?P<mood>neutral|smiling)_(?:left_|right_)?(?P<angle>front|3quarter|profile)"


def _walk(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files' names, in order, without hidden ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield Path(parent), sorted(name for name in names if not name.startswith("."))


def _utkface(path: Path) -> Entry | LeftOut | None:
    if not re.match(r"\d+_[\d_]*_\d{15,}", path.name):
        return None
    name = f"utkface/{path.name}"
    if not (match := re.match(r"(\d{1,3})_([01])_([0-4])_\d{15,}", path.name)):
        return LeftOut(name, "its name lacks the age, sex or race")
    labels: dict[str, str | float] = {"age": float(match[1]), "sex": SEXES[int(match[2])]}
    labels["race"] = [*RACES, "other"][int(match[3])]
    return Entry(name, path, name, split_of(path.name), labels, frame=FACE if "chip" in path.name else None)


def _kdef(path: Path) -> Entry | LeftOut | None:
    if not (match := re.match(r"([AB])(([FM])\d\d)", stem := path.stem.upper())):
        return None
    name, person = f"kdef/{path.name}", f"kdef/{match[2]}"  # series A and B show the same people
    if not (rest := re.fullmatch(r"(AF|AN|DI|HA|NE|SA|SU)(FL|HL|S|HR|FR)", stem[4:])):
        return LeftOut(name, "its name lacks the expression or the view")
    sex, shot = SEXES[match[3] == "F"], match[1] + rest[1]
    return Entry(name, path, person, split_of(person), {"sex": sex}, shot, _KDEF_ANGLES[rest[2]])


def _cvl(path: Path) -> Entry | LeftOut | None:
    if not (path.parent.name.isdecimal() and (match := re.fullmatch(r"MVC-(\d+)F", path.stem.upper()))):
        return None
    person, angle = f"cvl/{int(path.parent.name)}", _CVL_ANGLES.get(int(match[1]), "")  # later ones are lone smiles
    return Entry(f"{person}/{path.name}", path, person, split_of(person), shot="neutral" if angle else "", angle=angle)


def _london(path: Path) -> Entry | LeftOut | None:
    text = f"{path.parent.name}/{path.stem}".lower()
    match = re.fullmatch(_LONDON + r"/(?P<id>\d{3})_\d\d", text) or re.search(r"/(?P<id>\d{3})_" + _LONDON + "$", text)
    if not match:
        return None
    split, angle = "test" if match["id"] in LONDON_TEST else "train", match["angle"].replace("3", "three-")
    name = f"london/{path.parent.name}/{path.name}"
    return Entry(name, path, f"london/{match['id']}", split, shot=match["mood"], angle=angle)


def _by_name(folder: Path) -> Listing:
    """The sets whose labels are in their files' names."""
    for parent, names in _walk(folder):
        for path in (parent / name for name in names if os.path.splitext(name)[1].lower() in SUFFIXES):
            known = next(filter(None, (reader(path) for reader in (_utkface, _kdef, _cvl, _london))), None)
            yield known or LeftOut(f"unknown/{path.relative_to(folder).as_posix()}", "its name fits no known data set")


def _locate(file: str, roots: Sequence[Path]) -> Path:
    file = file.replace("\\", "/")
    return next((root / file for root in roots if os.path.isfile(root / file)), roots[0] / file)


def _table(table: Path, roots: Sequence[Path]) -> Listing:
    """FairFace's tables, and any other with a row for each file."""
    own = table.name.lower() == "metadata.csv"
    for line, row in tables.rows(table):
        file = row.get(tables.FILE, "").replace("\\", "/")
        name = f"{'metadata' if own else 'fairface'}/{file}"
        try:
            if not file:
                raise DataError(f"it has no {tables.FILE}")
            labels: dict[str, str | float] = {k: word(k, row[k]) for k in ("sex", "race") if k in row}
            labels |= {k: amount(k, row[k]) for k in WORN if k in row}
            if age := row.get("age") or row.get("age_group"):
                labels["age"] = years(age)
            path, person = _locate(file, roots), f"identity/{row['identity']}" if "identity" in row else name
            if "split" in row:
                split = word("split", row["split"])
            elif not own:
                split = "test" if file.startswith("val") else "train"
            else:
                folder = next((f for f in (table.parent.name, file.split("/")[0]) if re.fullmatch(_SPLIT, f)), None)
                split = word("split", folder) if folder else split_of(person)
            angle = word("view", row["view"]) if "view" in row else ""
            if angle and "identity" not in row:
                raise DataError("it has a view but no identity")
        except DataError as error:
            yield LeftOut(name, f"{table.name}, line {line}: {error}")
            continue
        shot = (
            "|".join(row.get(k, "") for k in ("shot", "sex", "age", "race", "yaw", "pitch", "smile")) if angle else ""
        )
        yield Entry(name, path, person, split, labels, shot, angle, None if angle else FACE)


_SPLIT = "train|val|validation|test"


def _celeba(table: Path, roots: Sequence[Path]) -> Listing:
    """`Young` is all that CelebA says of age, and it has no race."""
    people = table.with_name("identity_CelebA.txt")
    person_of = dict(line.split()[:2] for line in tables.lines(people) if line.strip()) if people.exists() else {}
    roots = [root / sub for root in (*roots, table.parent.parent) for sub in _CELEBA_FOLDERS if (root / sub).is_dir()]
    if table.suffix.lower() == ".csv":
        rows = tables.rows(table)
    else:
        cells = ((n, line.lower().split()) for n, line in enumerate(tables.lines(table), 1) if len(line.split()) > 1)
        columns = [tables.FILE, *next(cells, (0, []))[1]]
        rows = ((n, dict(zip(columns, row, strict=False))) for n, row in cells)
    for line, row in rows:
        file = row.get(tables.FILE, "")
        if {row.get("male"), row.get("young")} - {"1", "-1", "0"}:
            yield LeftOut(f"celeba/{file}", f"{table.name}, line {line}: Male and Young must each be 1 or -1")
            continue
        labels: dict[str, str | float] = {
            "sex": SEXES[row["male"] != "1"],
            "age": 27.0 if row["young"] == "1" else 53.0,
        }
        labels |= {"glasses": float(row["eyeglasses"] == "1")} if "eyeglasses" in row else {}
        labels |= {"beard": float(row["no_beard"] != "1")} if "no_beard" in row else {}
        person = f"celeba/{person_of.get(file, file)}"
        yield Entry(f"celeba/{file}", _locate(file, roots), person, split_of(person), labels, frame=CELEBA)


_CELEBA_FOLDERS = ("", "img_align_celeba", "img_align_celeba/img_align_celeba", "Img/img_align_celeba")


@dataclass(frozen=True)
class Sources:
    """Folders and label files. A table's images may lie beside it or in any of the folders."""

    paths: Sequence[Path]

    def __iter__(self) -> Listing:
        folders = [path for path in self.paths if path.is_dir()]
        for path in self.paths:
            if not path.exists():
                raise DataError(f"{path}: no such file or folder")
        found = {path: _tables_in(path) if path.is_dir() else [path] for path in self.paths}
        for path, its_tables in found.items():
            for table in its_tables:
                yield from (_celeba if "celeba" in table.name.lower() else _table)(table, [table.parent, *folders])
            if not its_tables and any(not item.name.startswith("unknown/") for item in _by_name(path)):
                yield from _by_name(path)
            elif not its_tables and not self._holds_images_of(path, [t for ts in found.values() for t in ts]):
                raise DataError(
                    f"{path} is not UTKFace, FairFace, CelebA, KDEF, CVL or London, and has no metadata.csv"
                )

    @staticmethod
    def _holds_images_of(folder: Path, label_files: list[Path]) -> bool:
        listings = ((_celeba if "celeba" in t.name.lower() else _table)(t, [folder]) for t in label_files)
        return any(
            isinstance(e, Entry) and e.path.is_relative_to(folder) and e.path.exists() for s in listings for e in s
        )


def _tables_in(folder: Path) -> list[Path]:
    pattern = r"metadata\.csv|.*fairface.*\.csv|(train|val)_labels\.csv|list_attr_celeba\.(txt|csv)"
    return [parent / name for parent, names in _walk(folder) for name in names if re.fullmatch(pattern, name.lower())]
