"""A photo to five views of its head."""

import numbers
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from manyfaces.errors import SettingError
from manyfaces.models import folder
from manyfaces.models.folder import Model
from manyfaces.output import marking, sheets
from manyfaces.output.files import StrPath
from manyfaces.output.gallery import Gallery
from manyfaces.photo import finding, matting
from manyfaces.photo.finding import Face
from manyfaces.photo.frame import HEAD
from manyfaces.photo.pixels import Planes, resized, to_image, to_planes
from manyfaces.photo.reading import Photo, PhotoLike, read

NAMES = ("left-profile", "left-three-quarter", "front", "right-three-quarter", "right-profile")
SIZES = (64, 2048)
LEAST_WIDTH, MOST_YAW, MOST_PITCH = 52, 28, 30  # pixels from hairline to chin, and degrees

Models = StrPath | list[StrPath] | None


class Views(Gallery):
    """Five views of one head, by name. "Left" means that the nose points to the image's left."""

    sheet_name = "strip"

    def __init__(self, images: list[Image.Image], source: str, record: dict[str, Any], faces: int) -> None:
        pairs = zip(NAMES, images, strict=True)
        super().__init__({name: marking.mark(image, source, record | {"view": name}) for name, image in pairs})
        self._mark = source, record
        self.faces = faces  # how many the photo holds

    def sheet(self) -> Image.Image:
        caption = "Made by manyfaces. The side views are estimates, not evidence of how anyone looks."
        return marking.mark(
            sheets.sheet([list(self.values())], [[sheets.title(n)] for n in NAMES], [], caption), *self._mark
        )


@dataclass(frozen=True)
class FoundFace:
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels of the upright photo
    problem: str | None  # why `views` would refuse it


def choose_models(model: Models) -> dict[str, Model]:
    """The finder, matte and view models: the embedded ones, but for each kind that a given folder holds."""
    given = [
        folder.load(("views", "finder", "matte"), path)
        for path in (model if isinstance(model, list) else [model])
        if path
    ]
    return {kind: folder.load(kind) for kind in ("finder", "matte", "views")} | {m.kind: m for m in given}


def check_options(face: object, size: object) -> None:
    if not (isinstance(face, numbers.Integral) and int(face) >= 1):
        raise SettingError(f"face must be a whole number, counting from 1 for the largest face, not {face!r}")
    if size is not None and not (isinstance(size, numbers.Integral) and SIZES[0] <= int(size) <= SIZES[1]):
        raise SettingError(f"size must be a whole number from {SIZES[0]} to {SIZES[1]}, not {size!r}")


def _problem(face: Face, photo: Photo) -> str | None:
    if face.width < LEAST_WIDTH:
        high, least = int(face.width * photo.shrink), round(LEAST_WIDTH * photo.shrink)
        return f"the face is too small: {high} px from hairline to chin, and views need {least}"
    if abs(face.yaw) > MOST_YAW:
        return f"the face is turned too far: about {abs(face.yaw):.0f} degrees, and views need {MOST_YAW} or less"
    if abs(face.pitch) > MOST_PITCH:
        return f"the face is tilted too far {'down' if face.pitch > 0 else 'up'}: over {MOST_PITCH} degrees"
    width, height = photo.pixels.size
    if not all(0 <= p.real <= width and 0 <= p.imag <= height for p in face.points[[1, 11, 25]]):
        return "the photo's edge cuts off an eye or the mouth"
    return None


def find_faces(photo: PhotoLike | Photo, *, model: Models = None) -> list[FoundFace]:
    """Where the faces of a photo are, in the order that `views` counts them: the largest first."""
    photo, found = read(photo), []
    for face in finding.find(photo, choose_models(model)["finder"]):
        low, high = ((face.centre + face.width * corner) * photo.shrink for corner in (-0.5 - 0.5j, 0.5 + 0.5j))
        found.append(FoundFace((low.real, low.imag, high.real, high.imag), _problem(face, photo)))
    return found


def views(photo: PhotoLike | Photo, *, face: int = 1, size: int | None = None, model: Models = None) -> Views:
    """Both profiles, both three-quarter views and the front of a head, on white, from one frontal photo.

    `photo` is a path, a file's bytes, a Pillow image or an RGB array. `face` counts from the largest. Above the
    model's own `size`, the views carry the photo's full detail. `model` is a model folder (a view network, a finder or
    a matte), or a list of them. Raises PhotoError for a photo that cannot be read or has no usable face.
    """
    check_options(face, size)
    models = choose_models(model)
    turner, drawn = models["views"], marking.record_of(photo) if isinstance(photo, Image.Image) else {}
    size = int(size or turner.size)
    photo = read(photo, enough=max(3600, 8 * size))
    faces = finding.find(photo, models["finder"])
    if len(faces) < face:
        raise photo.error(f"there is no face {face}: it holds {len(faces)}" if faces else "no face was found")
    if problem := _problem(faces[face - 1], photo):
        raise photo.error(problem)

    head = photo.cut(HEAD.over(*faces[face - 1].anchors), max(size, turner.size))
    front = matting.whiten(head, matting.alpha(head, models["matte"]))
    known = resized(to_planes(head.getchannel("A")), turner.size) > 0.99
    with ThreadPoolExecutor(1) as other:
        right = other.submit(_turn, turner, front, known, mirror=True)
        images = [*reversed(_turn(turner, front, known, mirror=False)), to_image(front), *right.result()]
    images = [image.resize((size, size), Image.Resampling.LANCZOS) for image in images]
    if "seed" in drawn:
        return Views(images, marking.GENERATED, {"model": turner.id, "portrait": drawn}, len(faces))
    return Views(images, marking.FROM_PHOTO, {"model": turner.id}, len(faces))


def _turn(turner: Model, front: Planes, known: Any, mirror: bool) -> list[Image.Image]:
    """The three-quarter view and the profile to the left, or in a mirror to the right."""
    small, across = resized(front, turner.size, Image.Resampling.LANCZOS), slice(None, None, -1 if mirror else 1)
    large, small, known = (np.ascontiguousarray(x[None, ..., across], np.float32) for x in (front, small, known))
    images, *carriers = turner.run("right" if mirror and "right" in turner.graphs else "left", photo=small, known=known)
    turned = list(images)
    if "enlarge" in turner.graphs and large.shape != small.shape:
        for i, (image, flow, gain) in enumerate(zip(images[:, None], *(c[:, None] for c in carriers), strict=True)):
            turned[i] = turner.run("enlarge", image=image, flow=flow, gain=gain, photo=small, large=large)[0][0]
    return [to_image(planes[..., across]) for planes in turned]
