"""One face of a photo, measured once and edited any number of times."""

import copy
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from manyfaces.editing import hair, shape, skin
from manyfaces.editing.drawing import Drawn, Likeness
from manyfaces.editing.patch import Change, box_around, shrunk
from manyfaces.models.folder import Model
from manyfaces.output import marking
from manyfaces.photo import matting, profiles
from manyfaces.photo.finding import Face
from manyfaces.photo.frame import HEAD, Square, on_white
from manyfaces.photo.pixels import Planes
from manyfaces.photo.reading import Photo

AROUND_HEAD = np.array(Square(-0.1 - 0.1j, 1.2).corners())


@dataclass(frozen=True)
class Edited:
    image: Image.Image  # the whole photo, marked
    photo: Photo  # the same, to cut sRGB pieces from
    head: Square  # the head frame, after the face's points have moved
    source: str
    record: dict[str, Any]


class Subject:
    """`age` is the face's age in the photo, or else it is estimated. `drawn` is the record of the portrait that the
    photo shows, if it shows one."""

    def __init__(
        self,
        photo: Photo,
        face: Face,
        models: dict[str, Model],
        age: float | None = None,
        drawn: dict[str, Any] | None = None,
    ) -> None:
        self.photo, self.face, self.models, self.square = photo, face, models, face.square
        self.points = self.square.shares(face.points)
        self.likeness = Likeness(photo, face, models["editor"], models["finder"])
        self.age = round(self.likeness.age()) if age is None else age
        portrait = {"portrait": drawn} if drawn and "seed" in drawn else {}
        self.source = marking.GENERATED if portrait else marking.FROM_PHOTO
        self.record = {"model": models["editor"].id, **portrait, "from_age": self.age}

    def tile(self, photo: Photo, size: int) -> Image.Image:
        """The head in this photo or in an edit of it. Where the head frame runs past the edge, it is made to fit."""
        frame, (width, height) = HEAD.over(*self.face.anchors), photo.pixels.size
        if not all(0 <= c.real <= width and 0 <= c.imag <= height for c in frame.corners()):
            half, middle = min(abs(frame.side), width, height) / 2, frame.corner + frame.side * (0.5 + 0.5j)
            middle = complex(np.clip(middle.real, half, width - half), np.clip(middle.imag, half, height - half))
            side = 2 * half * 1j ** round(np.angle(frame.side) / (np.pi / 2))
            frame = Square(middle - side * (0.5 + 0.5j), side)
        return on_white(photo.cut(frame, size))

    def closer(self, size: int) -> "Subject":
        """The same face in a copy of only its head, which is at most about `size` pixels wide."""
        head, closer = HEAD.over(*self.face.anchors), copy.copy(self)
        box = box_around(head.pixels(AROUND_HEAD), self.photo.pixels.size)
        small, pixel = shrunk(self.photo.pixels, box, size / abs(head.side))
        closer.photo = replace(self.photo, pixels=small, layered=None)
        closer.face = replace(self.face, points=pixel.shares(self.face.points).astype(complex))
        closer.square = closer.face.square
        return closer

    @cached_property
    def _as_it_is(self) -> Drawn:
        return self.likeness.draw(self.age, {})

    @cached_property
    def _matte(self) -> Planes:
        head = Square(self.square.corner + self.square.side * hair.FRAME.corner, self.square.side * hair.FRAME.side)
        return matting.alpha(self.photo.cut(head, self.models["matte"].size), self.models["matte"])[0]

    def _hair(self, canvas: Image.Image, ages: tuple[float, float]) -> Change:
        return hair.change(canvas, self.square, self.points, self._matte, ages)

    def edited(self, age: float | None = None, smile: float | None = None, recolour: bool = True) -> Edited:
        """What is not given stays as it is. Without `recolour`, so does the colour of the hair."""
        wanted = {"age": (age := self.age if age is None else age)} | ({} if smile is None else {"smile": smile})
        ages, layered, shift = (self.age, age), self.photo.layered, np.zeros_like(self.points)
        canvas, alpha = (
            (layered.convert("RGB"), [layered.getchannel("A")]) if layered else (self.photo.pixels.copy(), [])
        )
        if wanted != {"age": self.age}:
            with ThreadPoolExecutor(1) as other:
                greying = recolour and hair.grey_at(age) != hair.grey_at(self.age)
                pending = [other.submit(self._hair, canvas, ages)] if greying else []
                faces = self._as_it_is, self.likeness.draw(self.age, wanted)
                changes = [skin.change(canvas, self.square, self.points, faces, ages), *(x.result() for x in pending)]
            for change in changes:
                change.apply(canvas)
            shift = shape.moves(self.points, faces, ages)
            for image in (canvas, *alpha):
                shape.reshape(image, self.square, self.points, shift)
        if alpha:
            canvas.putalpha(*alpha)
        photo = replace(self.photo, pixels=on_white(canvas) if alpha else canvas, layered=None)
        marking.mark(canvas, self.source, self.record | wanted)
        if photo.profile:
            canvas.info["icc_profile"] = profiles.anonymous(photo.profile)
        head = HEAD.over(*self.square.pixels(self.points + shift)[:2].tolist())
        return Edited(canvas, photo, head, self.source, self.record | wanted)
