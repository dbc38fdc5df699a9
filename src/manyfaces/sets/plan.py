"""A set's settings, and every file name and label that follows from them. Nothing here depends on the set's size
but for its end, which is what lets a set be resumed, extended and shared between processes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from PIL import ImageColor

from manyfaces import portraits, seeds, turning
from manyfaces.attributes import Value, whole_in
from manyfaces.errors import SettingError
from manyfaces.models import folder
from manyfaces.output import marking
from manyfaces.portraits import Identity
from manyfaces.sets.design import Design, Values, listed

SPLITS = ("train", "validation", "test")
KINDS = (*portraits.KINDS, *turning.KINDS)


@dataclass(frozen=True)
class Slot:
    """One of the images that every identity has."""

    name: str
    cell: tuple[str, ...]
    face: int  # its place in `Design.faces`
    view: str  # empty for the portrait itself


class Plan:
    def __init__(
        self,
        identities: int,
        *,
        seed: int,
        given: Mapping[str, Values],
        shots: int,
        views: bool,
        background: str | None,
        splits: Values,
        pairs: int,
        format: str,
        variety: float | None,
        size: int | None,
        model: folder.Models,
    ) -> None:
        self.models = folder.choose(KINDS, model)
        seed = whole_in("seed", seed, 0, seeds.LARGEST)
        self._first = first = Identity(seed, variety, [self.models[kind].folder for kind in portraits.KINDS], size)
        first.enlarger = first.enlarger and first.enlarger.paired
        first.model = first.model.paired  # two faces at once lose less to the writers than one on every core
        self.seed, self.variety, self.model = first.seed, first.variety, first.model
        self.identities = whole_in("identities", identities, 1, seeds.LARGEST - self.seed + 1)
        self.design = Design(first.layout, given, whole_in("shots", shots, 1, 1000))
        self.views, self.background, self.shares = bool(views), _colour(background), _shares(splits)
        self.suffix = _suffix(format)
        self.slots = list(self._slots())
        self.per_cell = len(self.slots) // len(self.design.cells)
        # Adams's apportionment: every split gets an identity at once, and each full round is in exact proportion.
        turns = sorted((Fraction(k, share), i) for i, share in enumerate(self.shares) for k in range(share))
        self._round = [SPLITS[i] for _, i in turns]
        self.pairs = self._checked_pairs(pairs)

    def settings(self) -> dict[str, Any]:
        """All that decides the set's bytes, but for the number of identities."""
        helpers = ["finder", "matte", "views"] if self.views else ["matte"] if self.background else []
        return {
            "model": self.model.id,
            "seed": self.seed,
            "variety": self.variety,
            "attributes": self.design.values,
            "shots": self.design.shots,
            "views": self.views,
            "background": self.background,
            "splits": self.shares,
            "pairs": self.pairs,
            "suffix": self.suffix,
            "other models": [self.models[kind].id for kind in helpers],
            **self._first.sizing(),
        }

    def identity(self, number: int) -> Identity:
        return self._first.with_seed(self.seed + number)

    def split(self, number: int) -> str:
        return self._round[number % len(self._round)]

    def members(self, split: str) -> Iterator[int]:
        return (number for number in range(self.identities) if self.split(number) == split)

    def sizes(self) -> dict[str, int]:
        """How many identities each split has, if it has any."""
        rounds, rest = divmod(self.identities, len(self._round))
        sizes = {split: rounds * self._round.count(split) + self._round[:rest].count(split) for split in SPLITS}
        return {split: size for split, size in sizes.items() if size}

    def folder(self, number: int) -> str:
        """Where an identity's images lie, from the set's own folder."""
        return f"{self.split(number)}/{number:06d}"

    def rows(self, number: int) -> Iterator[dict[str, Value]]:
        """An identity's lines of `metadata.csv`."""
        labels = [self.design.labels(face) for face in self.design.faces(self.seed + number)]
        for slot in self.slots:
            yield {
                "file_name": f"{self.folder(number)}/{slot.name}".partition("/")[2],
                "identity": number,
                "seed": self.seed + number,
                **labels[slot.face],
                **({"view": slot.view} if self.views else {}),
                "variety": float(self.variety),
                "model": self.model.id,
            }

    def _slots(self) -> Iterator[Slot]:
        count = self.design.per_cell
        for i, cell in enumerate(self.design.cells):
            for k in range(count):
                for view in ("", *turning.NAMES) if self.views else ("",):
                    parts = (*(cell or ["face"]), str(k + 1) if count > 1 else "", view)
                    yield Slot("_".join(filter(None, parts)) + self.suffix, cell, i * count + k, view)

    def _checked_pairs(self, pairs: int) -> int:
        if pairs and self.per_cell < 2:
            raise SettingError("pairs need two images or more in each cell: add shots, views, or several poses")
        if pairs and (alone := [split for split, size in self.sizes().items() if size < 2]):
            raise SettingError(f"pairs need two identities or more in each split, and {alone[0]} would have one")
        return whole_in("pairs", pairs, 0, self.per_cell * (self.per_cell - 1) // 2)


def _colour(background: str | None) -> str | None:
    try:
        return None if background is None else "#" + bytes(ImageColor.getrgb(background)[:3]).hex()
    except (ValueError, TypeError, AttributeError):
        raise SettingError(f"background must be a colour such as white, gray or #c0c0c0, not {background!r}") from None


def _shares(splits: Values) -> list[int]:
    words = ["100", "0", "0"] if splits is None else [str(share).strip() for share in listed(splits)]
    if len(words) != len(SPLITS) or not all(map(str.isdecimal, words)) or sum(map(int, words)) != 100:
        raise SettingError(f"splits must be whole percentages for {', '.join(SPLITS)}, as in 80,10,10, not {splits!r}")
    return [int(word) for word in words]


def _suffix(format: str) -> str:
    if (kind := marking.FORMATS.get(f".{format}".lower())) is None:
        raise SettingError(f"format must be png, jpg or webp, not {format!r}")
    return next(suffix for suffix in marking.FORMATS if marking.FORMATS[suffix] == kind)
