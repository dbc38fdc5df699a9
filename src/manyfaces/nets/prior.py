"""The prior: a flow (Lipman et al., 2023) that carries a seed's Gaussian latent to a code such as real faces have."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

BLOCKS, CONTEXT, WAVES = 3, 128, 8
STEPS = 4
QUARTER = math.pi / 2


class Prior(nn.Module):
    """A point on the way is `latent cos(a) + code sin(a)`, as the angle goes from 0 to a quarter turn. That keeps
    its variance, so a new prior, whose velocity is 0, is already right for Gaussian codes."""

    heeded: Tensor  # 0 for each value of the condition that must not move the code
    neutral: Tensor  # a matrix that every code passes through at the end

    def __init__(self, latent: int, condition: int, width: int) -> None:
        super().__init__()
        self.register_buffer("heeded", torch.ones(condition))
        self.register_buffer("neutral", torch.eye(latent))
        self.context, self.first = nn.Linear(condition + WAVES, CONTEXT), nn.Linear(latent, width)
        self.gains = nn.ModuleList(nn.Linear(CONTEXT, width) for _ in range(BLOCKS))
        self.inner = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(BLOCKS))
        self.outer = nn.ModuleList(nn.Linear(width, width) for _ in range(BLOCKS))
        self.last = nn.Linear(width, latent, bias=False)
        nn.init.zeros_(self.last.weight)

    def velocity(self, point: Tensor, angle: Tensor, condition: Tensor) -> Tensor:
        waves = (angle * torch.arange(1.0, WAVES + 1, device=angle.device)).cos()
        context, x = F.silu(self.context(torch.cat([condition * self.heeded, waves], 1))), self.first(point)
        for gain, inner, outer in zip(self.gains, self.inner, self.outer, strict=True):
            gate, value = inner(F.layer_norm(x, x.shape[1:]) * (1 + gain(context))).chunk(2, 1)
            x = x + outer(F.silu(gate) * value)
        return self.last(x).float()

    def forward(self, latent: Tensor, condition: Tensor) -> Tensor:
        """A code for each condition. One latent may serve all."""
        point = latent.expand(condition.shape[0], -1)
        for step in range(STEPS):
            angle = torch.full_like(condition[:, :1], (step + 0.5) * QUARTER / STEPS)
            point = point + self.velocity(point, angle, condition) * (QUARTER / STEPS)
        return point @ self.neutral

    def loss(self, code: Tensor, condition: Tensor) -> Tensor:
        latent, angle = torch.randn_like(code), torch.rand_like(code[:, :1]) * QUARTER
        point, wanted = latent * angle.cos() + code * angle.sin(), code * angle.cos() - latent * angle.sin()
        return F.mse_loss(self.velocity(point, angle, condition), wanted)
