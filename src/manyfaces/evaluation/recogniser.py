"""A face recogniser, which the user gets from its makers: dlib's ResNet, or an ONNX network of the ArcFace kind."""

import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from manyfaces.errors import ModelError
from manyfaces.evaluation.faces import Pixels, Vectors, batches, locate
from manyfaces.models import folder, runtime
from manyfaces.photo.frame import FACE, Frame, Square

Points = NDArray[np.complexfloating[Any, Any]]


class Recogniser(ABC):
    """Turns faces into vectors whose Euclidean distance is small for one person."""

    size: int
    landmarks: list[list[int]]  # for each point of the template, the finder's points whose mean belongs there
    template: Points  # as shares of the side
    frame: Frame  # the same crop, for a face without landmarks

    def __init__(self, file: Path) -> None:
        with file.open("rb") as content:
            self.id = f"{file.stem}-{hashlib.file_digest(content, 'sha256').hexdigest()[:8]}"
        self.finder = folder.load("finder")

    @abstractmethod
    def vectors(self, chips: list[Pixels]) -> Vectors:
        """A vector for each crop from `chip`."""

    def chip(self, pixels: Pixels, frame: Frame = FACE, points: Points | None = None) -> Pixels:
        """The crop that the network was trained on, from a square image with its face in `frame`. `points` are the
        face's landmarks in pixels, where they are known."""
        if points is None and (face := locate(pixels, self.finder, frame)):
            points = face.points
        if points is None:
            return self.framed(pixels, frame)
        side, corner = np.polyfit(self.template, [points[picks].mean() for picks in self.landmarks], 1)
        return self._cut(pixels, Square(complex(corner), complex(side)))

    def framed(self, pixels: Pixels, frame: Frame) -> Pixels:
        """As `chip`, by the frame alone. In a profile the eyes coincide, so landmarks would give no scale."""
        return self._cut(pixels, self.frame.over(frame.eyes * len(pixels), frame.mouth * len(pixels)))

    def _cut(self, pixels: Pixels, square: Square) -> Pixels:
        return np.asarray(square.cut(Image.fromarray(pixels), self.size, Image.Resampling.BILINEAR).convert("RGB"))

    def embed(self, faces: Iterable[Pixels], frame: Frame = FACE) -> Vectors:
        """A vector for each square RGB image, all with their faces in `frame`."""
        return self.vectors([self.chip(face, frame) for face in faces])


class Dlib(Recogniser):
    """dlib_face_recognition_resnet_model_v1.dat. Its makers call two faces one person below a distance of 0.6."""

    size, landmarks = 150, [[11], [12], [26], [25], [5]]  # the eyes' corners and the foot of the nose
    template = (
        np.array([0.1206 + 0.2137j, 0.3341 + 0.2291j, 0.6461 + 0.229j, 0.8596 + 0.2135j, 0.4901 + 0.6278j])
        + 0.25
        + 0.25j
    ) / 1.5
    frame = Frame(0.493 + 0.314j, 0.493 + 0.69j)

    def __init__(self, file: Path) -> None:
        from manyfaces.nets import dlib_resnet

        super().__init__(file)
        try:
            self._net = dlib_resnet.load(file.read_bytes())
        except ValueError as error:
            raise ModelError(f"{file} is not dlib's face recognition model, or is damaged") from error

    def vectors(self, chips: list[Pixels]) -> Vectors:
        return np.concatenate([self._net(part) for part in batches(np.stack(chips))])


class ArcFace(Recogniser):
    """SFace, ArcFace and their kin: a 112 px RGB crop in, and a vector out, which is scaled to unit length."""

    size, landmarks = 112, [[11, 12], [25, 26], [4], [13], [27]]  # the eyes, the nose's tip and the mouth's corners
    template = np.array([38.29 + 51.7j, 73.53 + 51.5j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.2j]) / 112
    frame = Frame(0.5 + 0.461j, 0.5 + 0.824j)

    def __init__(self, file: Path) -> None:
        import onnx

        super().__init__(file)
        self._session = runtime.open_graph(file, 1)
        self._input, *others = self._session.get_inputs()
        if others or self._input.shape[1:] != [3, self.size, self.size] or self._input.type != "tensor(float)":
            raise ModelError(f"{file} is not a face recogniser: it must take one float input of [n, 3, 112, 112]")
        # Some of these graphs scale their own input, and so take levels from 0 to 255.
        steps = [node.op_type for node in onnx.load(file, load_external_data=False).graph.node]
        self._scales_itself = "Sub" in steps[: steps.index("Conv") if "Conv" in steps else 0]

    def vectors(self, chips: list[Pixels]) -> Vectors:
        levels = np.stack(chips).transpose(0, 3, 1, 2).astype(np.float32, order="C")
        inputs = levels if self._scales_itself else levels / 127.5 - 1
        vectors = np.stack([self._session.run(None, {self._input.name: x[None]})[0].ravel() for x in inputs])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def load(source: str | os.PathLike[str]) -> Recogniser:
    """From a .dat or .onnx file, or from Hugging Face as hub:OWNER/NAME/FILE."""
    file = Path(source).expanduser()
    kinds: dict[str, type[Dlib | ArcFace]] = {".dat": Dlib, ".onnx": ArcFace}
    if file.suffix.lower() not in kinds:
        raise ModelError(f"the recogniser must be a .dat or .onnx file, or hub:OWNER/NAME/FILE, not {source}")
    if named := re.fullmatch(r"hub:([^/]+/[^/]+)/(.+)", os.fspath(source)):
        from huggingface_hub import hf_hub_download

        try:
            file = Path(hf_hub_download(named[1], named[2]))
        except (OSError, ValueError) as error:
            raise ModelError(f"{named[2]} could not be downloaded from {named[1]} on huggingface.co") from error
    try:
        return kinds[file.suffix.lower()](file)
    except OSError as error:
        raise ModelError(f"{file}: {error.strerror}") from error
