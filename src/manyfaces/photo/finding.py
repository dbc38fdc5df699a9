"""Finds the faces in a photo and measures them. It tells where a face is and how it is held, never whose it is."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from manyfaces.models.folder import Model
from manyfaces.photo import landmarks
from manyfaces.photo.frame import FACE, Square
from manyfaces.photo.landmarks import CLOSE_UP, POINTS, POSE, SCAN_DROP, SCORE, STRIDE
from manyfaces.photo.pixels import to_planes
from manyfaces.photo.reading import Photo

# Each search is the longer side to scan from, and quarter turns. The next runs only if one finds nothing.
SEARCHES = ((320, 0), (640, 0), (320, 1), (320, 3), (320, 2), (1920, 0))
SCAN_LOGIT, FACE_LOGIT = -0.6, 3.5  # the least that the scanner passes on, and that the refiner accepts
MOST_CANDIDATES = 100
EYES_AND_MOUTH = np.array([FACE.eyes - 0.18, FACE.eyes + 0.18, FACE.mouth])

Guess = tuple[complex, complex]  # between the eyes, and between the mouth corners


@dataclass(frozen=True, eq=False)
class Face:
    """A face in a photo, in the pixels of that photo as `read` holds it."""

    points: NDArray[np.complex128] = field(repr=False)  # in the order of `landmarks`
    yaw: float  # degrees; positive with the nose to the image's right
    pitch: float  # degrees; positive looking down
    smile: float
    score: float

    @property
    def anchors(self) -> Guess:
        return complex(self.points[0]), complex(self.points[1])

    @property
    def centre(self) -> complex:
        return sum(self.anchors) / 2

    @property
    def width(self) -> float:
        """The side of a square from hairline to chin."""
        return abs(FACE.over(*self.anchors).side)

    @property
    def square(self) -> Square:
        """The portrait frame, fitted to both eyes and the mouth by least squares."""
        seen = np.array([self.points[11:13].mean(), self.points[25:27].mean(), self.points[1]])
        side, corner = np.polyfit(EYES_AND_MOUTH, seen, 1)
        return Square(complex(corner), complex(side))


def find(photo: Photo, finder: Model, every: bool = True) -> list[Face]:
    """The faces, the largest first. Without `every` it is quicker, and may leave out small ones behind a larger."""
    for side, turns in SEARCHES[every:]:
        if side > SEARCHES[1][0] >= max(photo.pixels.size):
            continue
        faces: list[Face] = []
        for guess in _scan(photo, finder, side, turns):
            if not _among(guess, [f.anchors for f in faces]) and (face := measure(photo, finder, guess)):
                faces += [] if _among(face.anchors, [f.anchors for f in faces]) else [face]
        if faces:
            return sorted(faces, key=lambda face: -face.width)
    return []


def _among(guess: Guess, others: list[Guess]) -> bool:
    eyes, mouth = guess
    return any(abs(eyes + mouth - a - b) / 2 < 0.8 * max(abs(mouth - eyes), abs(b - a)) for a, b in others)


def _scan(photo: Photo, finder: Model, side: int, turns: int) -> list[Guess]:
    """Likely faces, the likeliest first, from the photo at each halving of its size."""
    image = photo.within(side)
    found: list[tuple[float, Guess]] = []
    while True:
        upright = np.rot90(to_planes(image), turns, (1, 2))
        margins = [(0, 0), *((STRIDE, STRIDE + -n % STRIDE) for n in upright.shape[1:])]
        cells = finder.run("scan", image=np.pad(upright, margins)[None])[0][0]
        rows, columns = np.nonzero(cells[0] > SCAN_LOGIT)
        score, dx, dy, ax, ay = cells[:, rows, columns]
        centre = (columns - 0.5 + dx + 1j * (rows - 0.5 + dy)) * STRIDE - complex(*upright.shape[:0:-1]) / 2
        ends = (centre + np.outer([-0.5, 0.5], ax + 1j * ay) * SCAN_DROP) * 1j**turns
        across, down = np.divide(photo.pixels.size, image.size)
        ends = ends.real * across + 1j * ends.imag * down + complex(*photo.pixels.size) / 2
        found += zip(score.tolist(), map(tuple, ends.T.tolist()), strict=True)
        if min(image.size) < 5 * STRIDE:
            break
        image = image.resize((image.width // 2, image.height // 2), Image.Resampling.BILINEAR)
    guesses: list[Guess] = []
    for _, (eyes, mouth) in sorted(found, key=lambda pair: -pair[0]):
        if len(guesses) < MOST_CANDIDATES and abs(mouth - eyes) > 1 and not _among((eyes, mouth), guesses):
            guesses.append((eyes, mouth))
    return guesses


def measure(photo: Photo, finder: Model, guess: Guess, rounds: int = 3) -> Face | None:
    """The face near a guess. Each round looks again from the last one's answer, so that the result depends on the face
    and not on the guess; and each looks in a mirror too, so that left and right are treated alike."""
    # The rounds share one patch, twice as wide as the close-up, which spares them the full photo's pixels.
    first = CLOSE_UP.over(*guess)
    around = Square(first.corner - first.side * (0.5 + 0.5j), first.side * 2)
    patch, face = photo.cut(around, 2 * finder.size), None
    step = around.side / patch.width
    for remaining in reversed(range(rounds)):
        square = CLOSE_UP.over(*guess)
        close = Square((square.corner - around.corner) / step, square.side / step).cut(
            patch, finder.size, Image.Resampling.BILINEAR
        )
        planes = to_planes(close)
        crop = planes[:3] * (planes[3] > 0)
        seen, mirrored = finder.run("refine", crops=np.stack([crop, crop[..., ::-1]]))[0].astype(float)
        score = (seen[SCORE] + mirrored[SCORE]) / 2
        if score < FACE_LOGIT - 2.5 * remaining:
            return None
        offsets = (seen[POINTS].view(complex) - mirrored[POINTS].view(complex)[landmarks.MIRRORED].conj()) / 2
        points = square.corner + square.side * (offsets * landmarks.POINT_UNIT + 0.5 + 0.5j)
        yaw, pitch, smile = ((seen[POSE] + mirrored[POSE] * [-1, 1, 1]) / 2 * landmarks.POSE_UNITS).tolist()
        face = Face(points, yaw, pitch, smile, 1 / (1 + math.exp(-score)))
        guess = face.anchors
    return face
