"""Faces as the measures take them: RGB bytes in the portrait frame, one face or a stack of them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from manyfaces.models.folder import Model
from manyfaces.photo import finding
from manyfaces.photo.finding import Face
from manyfaces.photo.frame import FACE, Frame
from manyfaces.photo.reading import Photo

Pixels = NDArray[np.uint8]
Vectors = NDArray[np.float32]


def planes(faces: Iterable[Pixels], size: int) -> NDArray[np.float32]:
    """[n, 3, size, size] in [-1, 1]. This is the one resize of every measure: Pillow's antialiased bicubic."""
    small = np.array([Image.fromarray(face).resize((size, size), Image.Resampling.BICUBIC) for face in faces])
    return np.ascontiguousarray(small.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1


def batches(items: NDArray[Any], size: int = 24) -> Iterator[NDArray[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def locate(pixels: Pixels, finder: Model, frame: Frame = FACE) -> Face | None:
    """The landmarks and pose of the face that lies in a frame, or None if the finder sees no face there."""
    photo, side = Photo("the face", Image.fromarray(pixels)), len(pixels)
    return finding.measure(photo, finder, (frame.eyes * side, frame.mouth * side), rounds=2)
