"""The generic features in which faces are compared."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from manyfaces.errors import ModelError, SettingError, TrainingError
from manyfaces.evaluation.faces import Pixels, Vectors, batches, planes
from manyfaces.models.folder import Model

# The side at which each sees a face, and the side at which it compares two pictures patch by patch.
SIZES = {
    "dinov2": (112, 224),
    "dinov2-224": (224, 224),
    "resnet50": (128, 256),
    "resnet18": (128, 256),
    "inception": (299, 299),
    "pixels": (12, 64),
}


@dataclass
class Features:
    """One of SIZES, or the path of Inception's weights. The network is loaded when it is first needed."""

    name: str
    file: Path | None = None

    def __post_init__(self) -> None:
        if self.name not in SIZES:
            self.name, self.file = "inception", Path(self.name).expanduser()
            if not self.file.is_file():
                raise SettingError(f"features must be {', '.join(SIZES)} or a file of Inception, not '{self.file}'")
        self.network = self.name.partition("-")[0]
        self._networks: dict[int, Callable[[Vectors], tuple[Vectors, Vectors]]] = {}

    @cached_property
    def id(self) -> str:
        digest = f"-{hashlib.sha256(self.file.read_bytes()).hexdigest()[:8]}" if self.file else ""
        return f"{self.network}-{SIZES[self.name][0]}{digest}"

    def _run(self, faces: Pixels, size: int) -> tuple[Vectors, Vectors]:
        images = planes(faces, size)
        if self.name == "pixels":
            return images.reshape(len(images), -1), images
        if size not in self._networks:
            from manyfaces.nets import features, inception

            try:
                forward = (
                    inception.load(self.file) if self.name == "inception" else getattr(features, self.network)(size)
                )
            except TrainingError as error:
                raise ModelError(
                    f"{self.name} could not be downloaded from huggingface.co; --features pixels needs no download"
                ) from error
            self._networks[size] = features.on_arrays(forward)
        return self._networks[size](images)

    def embed(self, faces: Pixels) -> Vectors:
        return np.concatenate([self._run(part, SIZES[self.name][0])[0] for part in batches(faces)])

    def patches(self, images: Pixels) -> Vectors:
        """[n, channels, places]: local features, which have unit length unless they are pixels."""
        maps = self._run(images, SIZES[self.name][1])[1]
        maps = maps.reshape(*maps.shape[:2], -1)
        return maps if self.name == "pixels" else maps / np.linalg.norm(maps, axis=1, keepdims=True).clip(1e-9)

    def trained_against(self, model: Model) -> bool:
        """Whether the model's losses looked through this network, which flatters every distance in it."""
        command = str(model.card.get("recipe", {}).get("command", ""))
        return self.name == "resnet18" and "--recipe paper" not in command and "--recipe debug" not in command
