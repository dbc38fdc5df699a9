"""Where a run computes: the device, its precision, and the other processes under `torchrun`."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
import torch.distributed as dist
from numpy.typing import ArrayLike

Function = TypeVar("Function", bound=Callable[..., Any])


def send(values: ArrayLike, device: torch.device) -> torch.Tensor:
    """A tensor on the device, without waiting for the work that a GPU has queued."""
    tensor = torch.as_tensor(values)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


class Machine:
    def __init__(self) -> None:
        self.rank, self.processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self.gpu = torch.cuda.is_available()
        self.device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if self.gpu else torch.device("cpu")
        if self.gpu:
            torch.cuda.set_device(self.device)
            torch.backends.cudnn.benchmark = True
            self.bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            self.bf16 = any(torch.cpu.get_capabilities().get(unit) for unit in ("avx512_bf16", "amx_bf16"))
        if self.processes > 1 and not dist.is_initialized():
            dist.init_process_group("cpu:gloo,cuda:nccl" if self.gpu else "gloo")

    @property
    def leads(self) -> bool:
        """Whether this is the one process that writes."""
        return self.rank == 0

    def describe(self) -> str:
        if self.gpu:
            return f"{self.processes} x {torch.cuda.get_device_name(self.device)}"
        return f"{self.processes * torch.get_num_threads()} CPU thread(s)"

    def autocast(self) -> torch.autocast:
        """bf16 where the hardware multiplies in it."""
        return torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False)

    def compile(self, function: Function, graphs: bool) -> Function:
        """On a GPU, compiled, and with `graphs` replayed as CUDA graphs. On a CPU that would need a C++ compiler."""
        mode = "reduce-overhead" if graphs else "default"
        return cast(Function, torch.compile(function, mode=mode, dynamic=False)) if self.gpu else function

    def largest(self, *values: float) -> list[float]:
        """The largest of each value among the processes, so that all of them decide alike."""
        shared = torch.tensor(values, dtype=torch.float64)
        if self.processes > 1:
            dist.all_reduce(shared, dist.ReduceOp.MAX)
        return shared.tolist()

    def mean(self, value: torch.Tensor) -> torch.Tensor:
        """A value's mean over the processes."""
        if self.processes > 1:
            dist.all_reduce(value := value.clone())
        return value / self.processes

    def close(self) -> None:
        if dist.is_initialized():
            dist.destroy_process_group()
