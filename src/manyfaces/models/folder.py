"""A model folder: `card.json`, half-precision `weights.safetensors`, and ONNX graphs that read those weights."""

import json
import threading
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from manyfaces.errors import ModelError
from manyfaces.models import runtime
from manyfaces.output.files import StrPath

FORMAT = 1
CARD, WEIGHTS = "card.json", "weights.safetensors"
EMBEDDED = Path(__file__).parent / "embedded"

Models = StrPath | list[StrPath] | None


class Model:
    """An opened model folder. Threads may share one."""

    def __init__(self, folder: Path, lanes: int = 1) -> None:
        """`lanes` is how many threads will call it side by side; each call then takes its share of the cores."""
        self.folder, self.lanes = folder, lanes
        try:
            self.card: dict[str, Any] = json.loads((folder / CARD).read_bytes())
            if self.card["format"] > FORMAT:
                raise ModelError(
                    f"{folder} has format {self.card['format']}, from a newer manyfaces; upgrade to use it"
                )
            self.id: str = self.card["id"]
            self.kind: str = self.card["kind"]
            self.size: int = self.card["size"]
            self.graphs: list[str] = self.card["graphs"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / CARD} is not a model card ({error!r})") from error
        self._sessions: dict[str, Any] = {}
        self._opening = threading.Lock()

    @cached_property
    def paired(self) -> "Model":
        """This model, for two threads that run side by side."""
        return Model(self.folder, lanes=2)

    def _session(self, graph: str) -> Any:
        with self._opening:
            if graph not in self._sessions:
                self._sessions[graph] = runtime.open_graph(self.folder / f"{graph}.onnx", self.lanes)
            return self._sessions[graph]

    def input_shape(self, graph: str, name: str) -> list[Any]:
        return next(value.shape for value in self._session(graph).get_inputs() if value.name == name)

    def on_gpu(self, graph: str) -> bool:
        return self._session(graph).get_providers()[0] != runtime.CPU

    def run(self, graph: str, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return self._session(graph).run(None, inputs)


@lru_cache(maxsize=8)
def _opened(folder: Path, changed: int) -> Model:
    return Model(folder)


def load(kind: str | tuple[str, ...], folder: StrPath | None = None) -> Model:
    """The model in a folder (or in a training run's `model`), or else the embedded one. Opened models are kept."""
    kinds = (kind,) if isinstance(kind, str) else kind
    path = EMBEDDED / kinds[0] if folder is None else Path(folder).expanduser()
    card = next((card for card in (path / CARD, path / "model" / CARD) if card.is_file()), None)
    if card is None:
        raise ModelError(
            f"{path} is not a model folder: {f'it has no {CARD}' if path.exists() else 'it does not exist'}"
        )
    model = _opened(card.parent.resolve(), card.stat().st_mtime_ns)
    if model.kind not in kinds:
        raise ModelError(f"{path} holds a {model.kind} model, and this needs a {kinds[0]} model")
    return model


def choose(kinds: tuple[str, ...], folders: Models) -> dict[str, Model]:
    """A model of each kind: the embedded one, unless one of the folders holds that kind."""
    given = (load(kinds, path) for path in (folders if isinstance(folders, list) else [folders]) if path)
    chosen = {model.kind: model for model in given}
    return {kind: chosen.get(kind) or load(kind) for kind in kinds}
