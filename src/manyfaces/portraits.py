"""Seed and attributes to pixels."""

import copy
import itertools
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image

from manyfaces import seeds
from manyfaces.attributes import Layout, Value, number_in, whole_in
from manyfaces.errors import ModelError, SettingError
from manyfaces.models import folder
from manyfaces.models.folder import Models
from manyfaces.output import marking, sheets
from manyfaces.output.gallery import Gallery
from manyfaces.photo.pixels import to_image, to_planes

KINDS = ("portraits", "enlarger")
GPU_BATCH, LEAST_SIZE = 96, 32


class Identity:
    """One seed's latent and noise under one model: a face that can be drawn with any attributes."""

    def __init__(
        self, seed: int | None = None, variety: float | None = None, model: Models = None, size: int | None = None
    ) -> None:
        self.seed, (self.model, enlarger) = seeds.check(seed), folder.choose(KINDS, model).values()
        self.size = self.model.size if size is None else whole_in("size", size, LEAST_SIZE, 2 * self.model.size)
        self.enlarger = enlarger if self.size > self.model.size else None
        try:
            self.layout = Layout.from_card(self.model.card["conditions"])
            self.variety = number_in("variety", self.model.card["variety"] if variety is None else variety, (0, 1))
        except (KeyError, TypeError) as error:
            raise ModelError(f"{self.model.folder}: its card does not describe its conditions ({error!r})") from error

    def with_seed(self, seed: int) -> "Identity":
        """Another identity under the very same weights, even if a training run has since replaced their folder."""
        other = copy.copy(self)
        other.seed = seeds.check(seed)
        return other

    def attributes(self, **given: Value | None) -> dict[str, Value]:
        """Every attribute: as given, or else from the seed."""
        return self.layout.complete(self.seed, given)

    def cells(self, **given: Value | None) -> dict[str, dict[str, Value]]:
        """The attributes of each face of a grid, by name. All share the given ones."""
        for name in self.layout.axes.keys() & self.layout.check(given).keys():
            raise SettingError(f"a grid shows every {name}, so {name} cannot be set; use portrait for one face")
        shared = self.attributes(**given)
        return {"_".join(cell.values()): shared | cell for cell in self.layout.cells()}

    def record(self, attributes: Mapping[str, Value]) -> dict[str, Any]:
        """All that redraws a face."""
        return {"model": self.model.id, "seed": self.seed, "variety": self.variety, **attributes, **self.sizing()}

    def sizing(self) -> dict[str, Any]:
        """The size and the enlarger, where the face is not as the generator draws it."""
        sizing: dict[str, Any] = {"size": self.size} if self.size != self.model.size else {}
        return sizing | ({"enlarger": self.enlarger.id} if self.enlarger else {})

    def sized(self, pixels: Any) -> Image.Image:
        """One of the generator's faces, at the size asked for."""
        face = Image.fromarray(pixels)
        if self.enlarger:
            face = to_image(self.enlarger.run("enlarge", face=to_planes(face)[None])[0][0])
        return face.resize((self.size, self.size), Image.Resampling.LANCZOS)

    def draw(self, faces: Iterable[Mapping[str, Value]]) -> Iterator[Image.Image]:
        """A marked portrait for each complete set of attributes."""
        faces, inputs = iter(faces), self.inputs()

        def run(batch: list[Mapping[str, Value]]) -> list[Image.Image]:
            (pixels,) = self.model.run("draw", condition=np.stack([self.layout.encode(a) for a in batch]), **inputs)
            return [*map(self.sized, pixels)]

        with ThreadPoolExecutor(self.model.lanes) as pool:
            while some := list(itertools.islice(faces, GPU_BATCH)):
                # A CPU is no quicker in batches, and one face at a time cannot depend on its neighbours.
                batches = [some] if self.model.on_gpu("draw") else [[face] for face in some]
                drawn = pool.map(run, batches) if self.model.lanes > 1 else map(run, batches)
                for attributes, face in zip(some, itertools.chain.from_iterable(drawn), strict=True):
                    yield marking.mark(face, marking.GENERATED, self.record(attributes))

    def inputs(self) -> dict[str, Any]:
        """The graph's inputs, but for the condition."""
        latent = seeds.stream(self.seed, "latent").standard_normal(self.model.input_shape("draw", "latent"))
        noise = seeds.noise(self.seed, self.model.input_shape("draw", "noise")[1])
        return {
            "latent": latent.astype(np.float32),
            "noise": noise[None],
            "variety": np.full(1, self.variety, np.float32),
        }


class Grid(Gallery):
    """One identity in every combination of groups, by names such as "female_old_indian"."""

    sheet_name = "sheet"

    def __init__(self, identity: Identity, cells: Mapping[str, Mapping[str, Value]]) -> None:
        super().__init__(dict(zip(cells, identity.draw(cells.values()), strict=True)))
        self.seed, self._axes = identity.seed, list(identity.layout.axes.values())
        shared = {name: value for name, value in next(iter(cells.values())).items() if name not in identity.layout.axes}
        self._record = identity.record(shared)

    def sheet(self) -> Image.Image:
        *across, down = self._axes if len(self._axes) > 1 else (*self._axes, [""])
        columns, faces = list(itertools.product(*across)), list(self.values())
        page = sheets.sheet(
            [faces[row :: len(down)] for row in range(len(down))],
            [[sheets.title(group) for group in column] for column in columns],
            [sheets.title(group) for group in down if group],
            f"Synthetic faces, drawn by manyfaces from seed {self.seed} with model {self._record['model']}.",
        )
        return marking.mark(page, marking.GENERATED, self._record)


def portrait(
    seed: int | None = None,
    *,
    sex: str | None = None,
    age: str | float | None = None,
    race: str | None = None,
    yaw: float | None = None,
    pitch: float | None = None,
    smile: float | None = None,
    variety: float | None = None,
    size: int | None = None,
    model: Models = None,
    **others: Value | None,
) -> Image.Image:
    """Draws one face. The seed is its identity, and picks every attribute that is not given.

    `age` is a group or years; `yaw` (nose to the image's right) and `pitch` (down) are degrees; `variety` runs from
    0, the average face, to 1. Above the model's own `size`, and up to twice it, an enlarger draws the detail. `model`
    is a model folder of either kind, or a list of both; `others` are its further attributes. The image's
    `info["manyfaces"]` holds all that redraws it.
    """
    identity = Identity(seed, variety, model, size)
    return next(
        identity.draw([identity.attributes(sex=sex, age=age, race=race, yaw=yaw, pitch=pitch, smile=smile, **others)])
    )


def grid(
    seed: int | None = None,
    *,
    yaw: float | None = None,
    pitch: float | None = None,
    smile: float | None = None,
    variety: float | None = None,
    size: int | None = None,
    model: Models = None,
    **others: Value | None,
) -> Grid:
    """Draws one identity in every combination of sex, age and race, with one pose and smile. Options as `portrait`."""
    identity = Identity(seed, variety, model, size)
    return Grid(identity, identity.cells(yaw=yaw, pitch=pitch, smile=smile, **others))
