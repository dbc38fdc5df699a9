"""Muon (Jordan et al., 2024): momentum, with each matrix's update made orthogonal.

PyTorch's own takes no convolutions, and computes in bf16 even on processors that must emulate it.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

QUINTIC = 3.4445, -4.775, 2.0315  # five rounds of it take each singular value near 1


def suits(parameter: nn.Parameter) -> bool:
    """Matrices and kernels do, unless a side is as thin as a picture's colours."""
    return parameter.ndim > 1 and min(len(parameter), parameter[0].numel()) > 3


def orthogonal(matrices: Sequence[Tensor], dtype: torch.dtype) -> list[Tensor]:
    """Nearly the nearest orthogonal matrix to each, scaled so that its entries are about 1.

    They are worked on as one batch, padded with zeros, which changes none of them.
    """
    wide = [m.T if len(m) > m.shape[1] else m for m in matrices]
    x = wide[0].new_zeros(len(wide), max(len(m) for m in wide), max(m.shape[1] for m in wide), dtype=dtype)
    for padded, m in zip(x, wide, strict=True):
        padded[: len(m), : m.shape[1]] = m
    (a, b, c), x = QUINTIC, x / (x.norm(dim=(1, 2), keepdim=True) + 1e-20)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    found = (padded[: len(m), : m.shape[1]] * math.sqrt(m.shape[1]) for padded, m in zip(x, wide, strict=True))
    return [new if new.shape == old.shape else new.T for new, old in zip(found, matrices, strict=True)]


class Muon(torch.optim.Optimizer):
    """Takes Adam's settings, of which it uses the rate and the first beta."""

    def __init__(self, groups: Iterable[dict[str, Any]], betas: tuple[float, float], dtype: torch.dtype) -> None:
        super().__init__(groups, {"lr": 0.0, "betas": betas})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            batches: dict[int, list[Tensor]] = {}  # a GPU is quickest with few, and a CPU with no padding
            for i, parameter in enumerate(p for p in group["params"] if p.grad is not None):
                batches.setdefault(parameter.ndim if parameter.is_cuda else i, []).append(parameter)
            for batch in batches.values():
                updates = orthogonal([self._ahead(p, group["betas"][0]).flatten(1) for p in batch], self.dtype)
                for parameter, update in zip(batch, updates, strict=True):
                    parameter.sub_(update.reshape(parameter.shape) * group["lr"])

    def _ahead(self, parameter: Tensor, beta: float) -> Tensor:
        """The gradient with Nesterov's momentum."""
        assert parameter.grad is not None
        if not (state := self.state[parameter]):
            state["mean"] = torch.zeros_like(parameter)
        return parameter.grad.lerp(state["mean"].lerp_(parameter.grad, 1 - beta), beta)
