"""Turns a data set's photos into what a store holds: aligned, measured faces, and heads on white in five views."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

from manyfaces.data import appearance
from manyfaces.data.labels import Entry, LeftOut
from manyfaces.errors import PhotoError
from manyfaces.models.folder import Model
from manyfaces.photo import finding, matting
from manyfaces.photo.finding import Face
from manyfaces.photo.frame import HEAD, Frame, Square
from manyfaces.photo.pixels import resized, to_image
from manyfaces.photo.reading import Photo, read

# Where a head turned to the left lies in its frame. One turned to the right lies in the mirror image.
TURNED = {"three-quarter": Frame(0.345 + 0.485j, 0.337 + 0.699j), "profile": Frame(0.228 + 0.473j, 0.24 + 0.699j)}
SLOTS = [("profile", -1), ("three-quarter", -1), ("front", 0), ("three-quarter", 1), ("profile", 1)]
LEAST_WIDTH, MOST_YAW = 24, 45


@dataclass(frozen=True)
class CutFace:
    entry: Entry
    image: Image.Image
    points: NDArray[np.complex64]  # as shares of the side
    measures: dict[str, float]


@dataclass(frozen=True)
class CutHeads:
    front: Entry
    images: list[Image.Image]  # RGBA: the head on white, and its matte
    mirrored: int  # how many of them stand in for a missing opposite


def _look(entry: Entry, finder: Model) -> tuple[Photo, Face]:
    try:
        photo = read(entry.path, enough=1024)
    except PhotoError as error:
        raise PhotoError(str(error).removeprefix(f"{entry.path}: ")) from None
    (width, height), face = photo.pixels.size, None
    if entry.frame:
        eyes, mouth = (complex(p.real * width, p.imag * height) for p in (entry.frame.eyes, entry.frame.mouth))
        face = finding.measure(photo, finder, (eyes, mouth), rounds=2)
    if face is None or face.score < 0.99:
        if ImageStat.Stat(photo.within(32).convert("L")).extrema[0][1] < 32:
            raise PhotoError("it is nearly black")
        face = max(
            finding.find(photo, finder, every=False), key=lambda face: (face.score > 0.999, face.width), default=None
        )
    if face is None:
        raise PhotoError("no face was found")
    if face.width < LEAST_WIDTH:
        raise PhotoError("the face is too small")
    return photo, face


def _filled(photo: Photo, square: Square, size: int) -> Image.Image:
    """The square, with the photo mirrored wherever it runs past its edge."""
    width, height = photo.pixels.size
    margin = math.ceil(max(0, *(max(-c.real, -c.imag, c.real - width, c.imag - height) + 2 for c in square.corners())))
    if margin:
        padded = np.pad(np.asarray(photo.pixels), ((margin, margin), (margin, margin), (0, 0)), "symmetric")
        photo = replace(photo, pixels=Image.fromarray(padded))
    return photo.cut(Square(square.corner + complex(margin, margin), square.side), size).convert("RGB")


def _cut_face(entry: Entry, photo: Photo, face: Face, size: int) -> CutFace:
    square = face.square
    image, points = _filled(photo, square, size), square.shares(face.points).astype(np.complex64)
    measures = {"yaw": face.yaw, "pitch": face.pitch, "smile": face.smile, **appearance.quality(photo, square)}
    measures |= {"padded": appearance.padded(photo.pixels.size, square), "spot": appearance.spot(image, points)}
    return CutFace(entry, image, points, measures)


def face(entry: Entry, models: Mapping[str, Model], size: int) -> list[CutFace | CutHeads | LeftOut]:
    try:
        photo, found = _look(entry, models["finder"])
    except PhotoError as error:
        return [LeftOut(entry.name, str(error))]
    if abs(found.yaw) > MOST_YAW:
        return [LeftOut(entry.name, f"the face is turned more than {MOST_YAW} degrees")]
    return [_cut_face(entry, photo, found, size)]


def sitting(entries: Sequence[Entry], models: Mapping[str, Model], size: int) -> list[CutFace | CutHeads | LeftOut]:
    """The five views of one sitting. A side that is missing or unusable is the mirror image of the other."""
    out: list[CutFace | CutHeads | LeftOut] = []
    seen: dict[tuple[str, int], tuple[Entry, Photo, Face]] = {}
    for entry in entries:
        try:
            photo, found = _look(entry, models["finder"])
            if (abs(found.yaw) < 20) != (entry.angle == "front") and not 12 < abs(found.yaw) < 28:
                raise PhotoError(f"it should show the {entry.angle}, but is turned {abs(found.yaw):.0f} degrees")
            slot = entry.angle, 0 if entry.angle == "front" else int(np.sign(found.yaw))
            if slot in seen:
                raise PhotoError(f"it shows the same view as {seen[slot][0].name}")
            seen[slot] = entry, photo, found
        except PhotoError as error:
            out.append(LeftOut(entry.name, str(error)))
    if lacking := [angle for angle, side in SLOTS if (angle, side) not in seen and (angle, -side) not in seen]:
        return out + [LeftOut(e.name, f"its sitting has no usable {lacking[0]} view") for e, _, _ in seen.values()]

    front, photo, found = seen["front", 0]
    usual = found.width / photo.pixels.height
    heads = {
        slot: _cut_head(photo, found, slot, usual, models["matte"], size) for slot, (_, photo, found) in seen.items()
    }
    images = [heads.get((angle, side)) or ImageOps.mirror(heads[angle, -side]) for angle, side in SLOTS]
    return [*out, CutHeads(front, images, len(SLOTS) - len(heads)), _cut_face(*seen["front", 0], size)]


def _cut_head(photo: Photo, face: Face, slot: tuple[str, int], usual: float, matte: Model, size: int) -> Image.Image:
    """Landmarks are less sure from the side, so the scale leans on the front's, and the tilt on the camera's."""
    angle, side = slot
    frame, (eyes, mouth) = TURNED.get(angle, HEAD), face.anchors
    if side > 0:
        frame = Frame(1 - frame.eyes.conjugate(), 1 - frame.mouth.conjugate())
    square = frame.over(eyes, mouth)
    if side:
        scale = np.clip(usual * photo.pixels.height / face.width, 0.8, 1.25) ** 0.5
        edge = square.side * scale * (square.side / abs(square.side)) ** -0.3
        square = replace(square, corner=eyes - edge * frame.eyes, side=edge)
    head = photo.cut(square, size)
    share = matting.alpha(head, matte)
    return to_image(np.concatenate([matting.whiten(head, share), resized(share, size) * 2 - 1]))
