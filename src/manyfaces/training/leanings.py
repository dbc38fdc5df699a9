"""Finds the directions in which a code makes a face look older, more male, of another race or oddly coloured.

Real people differ in all these from what their labels say, so their codes do too. A seed's should not, or it would
pull against what the user asks for.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.attributes import Category, Layout, Scale
from manyfaces.training.faces import skin
from manyfaces.training.machine import Machine

MEMORY, RIDGE = 20_000, 100  # images


class Leanings(nn.Module):
    """A running linear regression, from drawn faces' codes and conditions to how they look."""

    gram: Tensor
    moments: Tensor

    def __init__(self, length: int, layout: Layout, machine: Machine) -> None:
        super().__init__()
        self.length, self.layout, self.machine = length, layout, machine
        for name, kind in layout.conditions.items():
            if isinstance(kind, Scale):
                self.register_buffer(name, torch.tensor(kind.knots), persistent=False)
        known = length + layout.width + 1
        looks = 3 + self.groups(torch.zeros(1, layout.width)).shape[1]
        self.register_buffer("gram", torch.zeros(known, known, dtype=torch.float64))
        self.register_buffer("moments", torch.zeros(known, looks, dtype=torch.float64))

    def groups(self, logits: Tensor) -> Tensor:
        """From the auxiliary discriminator: the odds of each group against the first, and the age in decades."""
        parts = []
        for name in self.layout.axes:
            kind, own = self.layout.conditions[name], logits[:, self.layout.slices[name]]
            if isinstance(kind, Scale):
                parts.append(own.softmax(1) @ self.get_buffer(name)[:, None] / 10)
            elif isinstance(kind, Category):
                parts.append(own[:, 1 : len(kind.groups)] - own[:, :1])
        return torch.cat(parts, 1)

    @torch.no_grad()
    def observe(self, code: Tensor, condition: Tensor, images: Tensor, logits: Tensor) -> None:
        known = F.pad(torch.cat([code, condition], 1), (0, 1), value=1.0).double()
        looks = torch.cat([skin(images), self.groups(logits)], 1).double()
        for total, new in ((self.gram, known), (self.moments, looks)):
            total.mul_(1 - len(code) / MEMORY).add_(self.machine.mean(known.T @ new))

    def remover(self) -> Tensor:
        """The matrix that takes a code's leanings to any group out of it, and half its leaning in colour."""
        ridge = torch.full_like(self.gram[0], 0.1)
        ridge[: self.length] = RIDGE
        slopes = F.normalize(torch.linalg.solve(self.gram + ridge.diag(), self.moments)[: self.length], dim=0)
        both, groups = (part @ torch.linalg.pinv(part) for part in (slopes, slopes[:, 3:]))
        return (torch.eye(self.length, device=slopes.device) - (both + groups) / 2).float()
