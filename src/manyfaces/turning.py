"""A photo to five views of its head."""

import numbers
from dataclasses import dataclass
from typing import Any

from PIL import Image

from manyfaces.attributes import whole_in
from manyfaces.errors import SettingError
from manyfaces.models import folder
from manyfaces.models.folder import Model, Models
from manyfaces.output import marking, sheets
from manyfaces.output.gallery import Gallery
from manyfaces.photo import finding
from manyfaces.photo.finding import Face
from manyfaces.photo.frame import HEAD
from manyfaces.photo.reading import Photo, PhotoLike, read
from manyfaces.photo.turner import five_views

NAMES = ("left-profile", "left-three-quarter", "front", "right-three-quarter", "right-profile")
SIZES = (64, 2048)
LEAST_WIDTH, MOST_YAW, MOST_PITCH = 52, 28, 30  # pixels from hairline to chin, and degrees
KINDS = ("views", "finder", "matte")


class Views(Gallery):
    """Five views of one head, by name. "Left" means that the nose points to the image's left."""

    sheet_name = "strip"

    def __init__(self, images: list[Image.Image], source: str, record: dict[str, Any], faces: int) -> None:
        pairs = zip(NAMES, images, strict=True)
        super().__init__({name: marking.mark(image, source, record | {"view": name}) for name, image in pairs})
        self._mark = source, record
        self.faces = faces  # how many were seen in the photo

    def sheet(self) -> Image.Image:
        caption = "Made by manyfaces. Side views, and anything past the photo's edge, are estimates, not evidence."
        return marking.mark(
            sheets.sheet([list(self.values())], [[sheets.title(n)] for n in NAMES], [], caption), *self._mark
        )


@dataclass(frozen=True)
class FoundFace:
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels of the upright photo
    problem: str | None  # why `views` would refuse it


def check_options(face: object, size: object) -> None:
    if not (isinstance(face, numbers.Integral) and int(face) >= 1):
        raise SettingError(f"face must be a whole number, counting from 1 for the largest face, not {face!r}")
    if size is not None:
        whole_in("size", size, *SIZES)


def face_problem(face: Face, photo: Photo, needs: str = "views need") -> str | None:
    if face.width < LEAST_WIDTH:
        high, least = int(face.width * photo.shrink), round(LEAST_WIDTH * photo.shrink)
        return f"the face is too small: {high} px from hairline to chin, and {needs} {least}"
    if abs(face.yaw) > MOST_YAW:
        return f"the face is turned too far: about {abs(face.yaw):.0f} degrees, and {needs} {MOST_YAW} or less"
    if abs(face.pitch) > MOST_PITCH:
        return f"the face is tilted too far {'down' if face.pitch > 0 else 'up'}: over {MOST_PITCH} degrees"
    width, height = photo.pixels.size
    if not all(0 <= p.real <= width and 0 <= p.imag <= height for p in face.points[[1, 11, 25]]):
        return "the photo's edge cuts off an eye or the mouth"
    return None


def choose_face(photo: Photo, finder: Model, face: int, needs: str = "views need") -> tuple[Face, int]:
    """A usable face, counting from the largest, and how many were seen. `needs` words the refusal."""
    faces = finding.find(photo, finder, every=face > 1)
    if len(faces) < face:
        raise photo.error(f"there is no face {face}: it holds {len(faces)}" if faces else "no face was found")
    if problem := face_problem(faces[face - 1], photo, needs):
        raise photo.error(problem)
    return faces[face - 1], len(faces)


def find_faces(photo: PhotoLike | Photo, *, model: Models = None) -> list[FoundFace]:
    """Where the faces of a photo are, in the order that `views` counts them: the largest first."""
    photo, found = read(photo), []
    for face in finding.find(photo, folder.choose(KINDS, model)["finder"]):
        low, high = ((face.centre + face.width * corner) * photo.shrink for corner in (-0.5 - 0.5j, 0.5 + 0.5j))
        found.append(FoundFace((low.real, low.imag, high.real, high.imag), face_problem(face, photo)))
    return found


def views(photo: PhotoLike | Photo, *, face: int = 1, size: int | None = None, model: Models = None) -> Views:
    """Both profiles, both three-quarter views and the front of a head, on white, from one frontal photo.

    `photo` is a path, a file's bytes, a Pillow image or an RGB array. `face` counts from the largest. Above the
    model's own `size`, the views carry the photo's full detail. `model` is a model folder (a view network, a finder or
    a matte), or a list of them. Raises PhotoError for a photo that cannot be read or has no usable face.
    """
    check_options(face, size)
    models = folder.choose(KINDS, model)
    turner, drawn = models["views"], marking.record_of(photo) if isinstance(photo, Image.Image) else {}
    size = int(size or turner.size)
    photo = read(photo, enough=max(3600, 8 * size))
    chosen, faces = choose_face(photo, models["finder"], face)
    head = photo.cut(HEAD.over(*chosen.anchors), max(size, turner.size))
    return views_of_head(head, models, size, drawn, faces)


def views_of_head(head: Image.Image, models: dict[str, Model], size: int, drawn: dict[str, Any], faces: int) -> Views:
    """`head` is a cut of the head frame; `drawn` is the record of the portrait that it shows, if it shows one."""
    turned = five_views(head, models["matte"], models["views"])
    images = [image.resize((size, size), Image.Resampling.LANCZOS) for image in turned]
    if "seed" in drawn:
        return Views(images, marking.GENERATED, {"model": models["views"].id, "portrait": drawn}, faces)
    return Views(images, marking.FROM_PHOTO, {"model": models["views"].id}, faces)
