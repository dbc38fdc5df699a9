"""Runs an editor's graphs: the age of a face, and that face as the generator draws it at any age."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from manyfaces.attributes import Layout, Number, Scale
from manyfaces.errors import ModelError
from manyfaces.models.folder import Model
from manyfaces.photo import finding
from manyfaces.photo.finding import Face
from manyfaces.photo.frame import FACE, Points, Square
from manyfaces.photo.pixels import Planes, to_image, to_planes
from manyfaces.photo.reading import Photo


@dataclass(frozen=True)
class Drawn:
    rgb: Planes  # from 0 to 1, in the portrait frame
    points: Points | None  # as shares of that frame; None if the finder sees no face in it


def layout_of(editor: Model) -> Layout:
    """The conditions that an editor is given. Those that it guesses for itself are not among them."""
    try:
        return Layout.from_card(editor.card["conditions"])
    except (KeyError, TypeError) as error:
        raise ModelError(f"{editor.folder}: its card does not describe its conditions ({error!r})") from error


def encoder_input(photo: Photo, square: Square, size: int) -> Planes:
    """A face as the encoder sees it: grey past the photo's edge."""
    planes = to_planes(photo.cut(square, size * 4 // 3).resize((size, size), Image.Resampling.BICUBIC))
    return planes[:3] * (planes[3] > 0)


class Likeness:
    """A face of a photo as an editor sees it."""

    def __init__(self, photo: Photo, face: Face, editor: Model, finder: Model) -> None:
        self.editor, self.finder, self.layout = editor, finder, layout_of(editor)
        self.pose = {"yaw": face.yaw, "pitch": face.pitch, "smile": face.smile}
        self.seen = encoder_input(photo, face.square, editor.input_shape("age", "face")[-1])[None]

    def age(self) -> float:
        return float(self.editor.run("age", face=self.seen)[0][0])

    def _given(self, values: Mapping[str, float]) -> Planes:
        """The values, held to the range that the generator has learned."""
        held = {}
        for name, value in (self.pose | dict(values)).items():
            if isinstance(condition := self.layout.conditions.get(name), Scale):
                held[name] = float(np.clip(value, condition.knots[0], condition.limits[1]))
            elif isinstance(condition, Number) and condition.limits:
                held[name] = float(np.clip(value, *condition.limits))
        return self.layout.encode(held)

    def draw(self, age: float, wanted: Mapping[str, float]) -> Drawn:
        """The face, which is of `age` in the photo, with the `wanted` age or smile."""
        now, given = self._given({"age": age}), self._given({"age": age, **wanted})
        (faces,) = self.editor.run("redraw", face=self.seen, now=now[None], given=given[None])
        size = faces.shape[-1]
        found = finding.measure(Photo("", to_image(faces[0])), self.finder, (FACE.eyes * size, FACE.mouth * size))
        return Drawn((faces[0].clip(-1, 1) + 1) / 2, found.points / size if found else None)
