"""A set of named images with a sheet of them all: what `grid` and `views` return."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from PIL import Image

from manyfaces.output import marking
from manyfaces.output.files import StrPath


class Gallery(Mapping[str, Image.Image]):
    """A read-only dict of Pillow images. A notebook shows its sheet."""

    sheet_name: ClassVar[str]

    def __init__(self, images: Mapping[str, Image.Image]) -> None:
        self._images = dict(images)

    def __getitem__(self, name: str) -> Image.Image:
        return self._images[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._images)

    def __len__(self) -> int:
        return len(self._images)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(self)}>"

    def _repr_png_(self) -> bytes:
        return marking.encode(self.sheet())

    @abstractmethod
    def sheet(self) -> Image.Image:
        """All the images on one labelled page."""

    @classmethod
    def paths(cls, folder: StrPath, names: Iterable[str]) -> list[Path]:
        """The files that `save` writes for images of these names, the sheet last."""
        return [Path(folder).expanduser() / f"{name}.png" for name in (*names, cls.sheet_name)]

    def files(self, folder: StrPath) -> dict[Path, Image.Image]:
        """What `save` would write."""
        return dict(zip(self.paths(folder, self), (*self.values(), self.sheet()), strict=True))

    def save(self, folder: StrPath, *, force: bool = False) -> list[Path]:
        """Writes each image and the sheet as PNG files, and returns their paths. Only `force` replaces files."""
        marking.save(files := self.files(folder), force)
        return list(files)
