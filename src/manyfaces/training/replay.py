"""Records a whole training step as a CUDA graph, so that its thousands of kernels cost Python one call."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from manyfaces.training.machine import Machine

Losses = dict[str, Tensor]
REHEARSALS = 3  # calls in which kernels are compiled and chosen, and optimisers make their state


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    losses: Losses


class Replay:
    """Calls `step` as it is, unless the run has exactly one GPU.

    All that varies between calls must come in the tensors, whose shapes are fixed, or in the flags, each setting of
    which is recorded apart. The losses that it returns last until the next call.
    """

    def __init__(self, machine: Machine, step: Callable[..., Losses]) -> None:
        self.step = step
        self.stream = torch.cuda.Stream() if machine.gpu and machine.processes == 1 else None
        self.calls: Counter[str] = Counter()
        self.recordings: dict[str, _Recording] = {}

    def __call__(self, *tensors: Tensor, **flags: bool) -> Losses:
        def run(*inputs: Tensor) -> Losses:
            return {name: loss.detach() for name, loss in self.step(*inputs, **flags).items()}

        if self.stream is None:
            return run(*tensors)
        self.calls[key := str(flags)] += 1
        if self.calls[key] <= REHEARSALS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                losses = run(*tensors)
            torch.cuda.synchronize()
            return losses
        if key not in self.recordings:
            inputs = [tensor.clone() for tensor in tensors]
            with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=self.stream):
                self.recordings[key] = _Recording(graph, inputs, run(*inputs))
        recording = self.recordings[key]
        for kept, tensor in zip(recording.inputs, tensors, strict=True):
            kept.copy_(tensor)
        recording.graph.replay()
        return recording.losses
