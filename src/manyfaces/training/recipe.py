"""What the loop asks of a recipe, and the learner that each recipe updates its networks with."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from manyfaces.errors import SettingError
from manyfaces.models.folder import Model
from manyfaces.nets import export
from manyfaces.nets.network import Network
from manyfaces.training.machine import Function, Machine
from manyfaces.training.muon import Muon, suits
from manyfaces.training.settings import Position, Settings

Net = TypeVar("Net", bound=nn.Module)


class _Gate(nn.Module):
    """Passes a loss through. Wrapped in DistributedDataParallel, it averages the gradients of the network it holds,
    however many forward passes made that loss."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, loss: Tensor) -> Tensor:
        return loss + 0


class Learner:
    """A network's optimisers, kept in step across processes."""

    def __init__(
        self,
        net: nn.Module,
        machine: Machine,
        betas: tuple[float, float],
        groups: Iterable[tuple[Iterable[nn.Parameter], float]] | None = None,
        clip: float | None = None,
        muon: bool = False,
    ) -> None:
        """`groups` pairs parameters with a factor on the learning rate. Adam moves all but, with `muon`, matrices."""
        self.parameters, self.clip = [p for p in net.parameters() if p.requires_grad], clip
        listed = [(list(parameters), factor) for parameters, factor in groups or [(self.parameters, 1.0)]]
        plain, matrices = (
            [{"params": [p for p in ps if (muon and suits(p)) == wanted], "factor": factor} for ps, factor in listed]
            for wanted in (False, True)
        )
        self.optimisers: dict[str, torch.optim.Optimizer] = {  # by the ending of their names in a checkpoint
            "": torch.optim.Adam(plain, 0.0, betas, fused=True, capturable=machine.gpu),
            "-matrices": Muon(matrices, betas, torch.bfloat16 if machine.bf16 else torch.float32),
        }
        self.gate: nn.Module = _Gate(net)
        if machine.processes > 1:
            self.gate = DistributedDataParallel(self.gate, forward_sync_buffers=False, find_unused_parameters=True)

    def descend(self, loss: Tensor, rate: float | Tensor, momentum: float | None = None) -> None:
        for optimiser in self.optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = rate * group["factor"]
                if momentum is not None:
                    group["betas"] = momentum, group["betas"][1]
            optimiser.zero_grad()
        self.gate(loss).backward(inputs=self.parameters)
        if self.clip:
            nn.utils.clip_grad_norm_(self.parameters, self.clip)
        for optimiser in self.optimisers.values():
            optimiser.step()

    def forget(self) -> None:
        for optimiser in self.optimisers.values():
            optimiser.state.clear()


class Recipe(ABC):
    """All that changes during a run must live in `nets` and `learners`, and all chance must come from `step`'s `rng`
    or from PyTorch's generator. The loop seeds both afresh for each step, so a resumed run repeats exactly."""

    batch: int  # images in a step, for each process
    images: int  # the budget where the user gives none
    data_id: str  # changes when the data do
    data_sources: list[str]
    product: Network  # what is exported
    replayed = False  # whether whole steps go through a `Replay`

    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        self.settings, self.machine, self.start = settings, machine, start
        self.inherits = [start] if start else []  # models whose weights, and so whose terms, pass to the product
        self.nets = nn.ModuleDict()
        self.learners: dict[str, Learner] = {}

    def restore(self, architecture: type[Net]) -> Net:
        """The network to fine-tune."""
        assert self.start
        if not isinstance(net := export.restore(self.start), architecture):
            raise SettingError(
                f"the {self.settings.recipe} recipe cannot fine-tune {self.start.id}, which another recipe made"
            )
        if self.settings.size not in (None, self.start.size) and self.settings.system != "portraits":
            raise SettingError(f"only portrait models can grow; {self.start.id} stays at {self.start.size} px")
        return net

    def compile(self, function: Function) -> Function:
        return self.machine.compile(function, graphs=not self.replayed)

    def remember(self, name: str, value: Tensor) -> Tensor:
        """Has a tensor saved in checkpoints. Change it in place."""
        self.nets.register_buffer(name, value)
        return value

    def keep(self, name: str, net: Net) -> Net:
        """Moves a network to the device and has it saved in checkpoints."""
        self.nets[name] = net.to(self.machine.device)
        return net

    def learn(self, name: str, net: nn.Module, betas: tuple[float, float], **options: Any) -> Learner:
        self.learners[name] = Learner(self.keep(name, net), self.machine, betas, **options)
        return self.learners[name]

    def optimisers(self) -> dict[str, torch.optim.Optimizer]:
        return {name + end: each for name, one in self.learners.items() for end, each in one.optimisers.items()}

    def average_of(self, net: Net) -> Net:
        """A copy for `follow` to keep a moving average in."""
        return self.keep("average", copy.deepcopy(net).requires_grad_(False).eval())

    @abstractmethod
    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        """Learns from one batch, and returns the losses to plot."""

    @abstractmethod
    def samples(self) -> Tensor:
        """Pictures of the product's work so far, in [-1, 1]: [rows, columns, 3, size, size]."""

    def warnings(self, samples: Tensor) -> list[str]:
        """Signs that the run is going wrong."""
        return []

    def finish(self) -> dict[str, Any]:
        """Readies the product for export, and returns what its card should add."""
        return {}


@torch.no_grad()
def follow(average: nn.Module, live: nn.Module, step: int, least: float) -> None:
    """Moves an exponential moving average by `least` of the way; by more early on, when the past is worthless."""
    torch._foreach_lerp_(list(average.parameters()), list(live.parameters()), max(least, 5 / (step + 5)))
    for kept, now in zip(average.buffers(), live.buffers(), strict=True):
        kept.copy_(now)


def one_cycle(at: Position) -> float:
    """A factor on the learning rate: up over 40 steps, then down a cosine."""
    return min(1, (at.step + 1) / 40) * (0.51 + 0.49 * math.cos(math.pi * at.done))
