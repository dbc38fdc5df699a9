"""A run's whole state in one safetensors file, which is only ever replaced by a complete and finite one."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open

from manyfaces.errors import TrainingError
from manyfaces.output.files import write
from manyfaces.training.recipe import Recipe
from manyfaces.training.settings import Position

FORMAT = 1


@dataclass
class State:
    """All of a run but its tensors."""

    identity: dict[str, Any]  # the settings and data that define it
    position: Position = field(default_factory=Position)
    history: list[dict[str, float]] = field(default_factory=list)  # mean losses, with `images` as the time


def save(path: Path, recipe: Recipe, state: State) -> None:
    tensors = {f"nets/{name}": value for name, value in recipe.nets.state_dict().items()}
    for name, optimiser in recipe.optimisers().items():
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{name}/{index}/{key}": value for key, value in moments.items()}
    if not all(value.isfinite().all() for value in tensors.values()):
        raise TrainingError("the weights are no longer finite numbers; the last good checkpoint is kept")
    tensors = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
    write(path, safetensors.torch.save(tensors, {"run": json.dumps({"format": FORMAT, **asdict(state)})}), durable=True)


def load(path: Path, recipe: Recipe, identity: dict[str, Any]) -> State:
    """Restores the recipe's networks and optimisers, if the checkpoint is of the run that `identity` describes."""
    try:
        with safe_open(path, "pt") as file:
            stored = json.loads(file.metadata()["run"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError) as error:
        raise TrainingError(f"{path} is damaged ({error})") from error
    if stored["format"] > FORMAT:
        raise TrainingError(f"{path} was written by a newer manyfaces; upgrade to resume it")
    if changed := [
        f"{key} was {was}, now {identity[key]}"
        for key, was in stored["identity"].items()
        if was != identity.get(key, was)
    ]:
        raise TrainingError(f"{path.parent} holds another run ({'; '.join(changed)}); repeat its command or change -o")

    def under(prefix: str) -> dict[str, Any]:
        return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

    recipe.nets.load_state_dict(under("nets/"))
    for name, optimiser in recipe.optimisers().items():
        moments: dict[int, dict[str, Any]] = {}
        for key, value in under(f"{name}/").items():
            index, moment = key.split("/")
            moments.setdefault(int(index), {})[moment] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return State(identity, Position(**stored["position"]), stored["history"])
