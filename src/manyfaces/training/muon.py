"""Muon (Jordan et al., 2024): momentum, with each matrix's update made orthogonal.

PyTorch's own takes no convolutions, and computes in bf16 even on processors that must emulate it.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

QUINTIC = 3.4445, -4.775, 2.0315  # five rounds of it take each singular value near 1


def suits(parameter: nn.Parameter) -> bool:
    """Matrices and kernels do, unless a side is as thin as a picture's colours."""
    return parameter.ndim > 1 and min(len(parameter), parameter[0].numel()) > 3


def orthogonal(matrix: Tensor) -> Tensor:
    """Nearly the nearest orthogonal matrix, scaled so that its entries are about 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    (a, b, c), x = QUINTIC, matrix / (matrix.norm() + 1e-20)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x * math.sqrt(x.shape[1])


class Muon(torch.optim.Optimizer):
    """Takes Adam's settings, of which it uses the rate and the first beta."""

    def __init__(self, groups: Iterable[dict[str, Any]], betas: tuple[float, float], dtype: torch.dtype) -> None:
        super().__init__(groups, {"lr": 0.0, "betas": betas})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in (p for p in group["params"] if p.grad is not None):
                if not (state := self.state[parameter]):
                    state["mean"] = torch.zeros_like(parameter)
                mean, beta = state["mean"], group["betas"][0]
                ahead = parameter.grad.lerp(mean.lerp_(parameter.grad, 1 - beta), beta)
                parameter.sub_(orthogonal(ahead.flatten(1).to(self.dtype)).reshape(parameter.shape), alpha=group["lr"])
