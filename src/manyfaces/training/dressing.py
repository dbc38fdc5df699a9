"""Paints on studio sitters what everyday photos have and theirs lack: loose hair, and high shoulders.

Heads are RGBA in [-1, 1], on white, in the head frame. Views are numbered as the view network numbers them.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.nets.layers import resize
from manyfaces.nets.turner import FRONT, warp


class Canvas:
    """Coordinates, shapes and random fields for a batch of square images."""

    def __init__(self, size: int, device: torch.device) -> None:
        self.size, self.device = size, device
        axis = (torch.arange(size, device=device) + 0.5) / size
        self.x, self.y = axis.view(1, 1, 1, -1), axis.view(1, 1, -1, 1)

    def ellipse(self, x: float, y: float, across: float, down: float, edge: float) -> Tensor:
        return ((1 - torch.hypot((self.x - x) / across, (self.y - y) / down)) * edge).clamp(0, 1)

    def rand(self, *shape: int) -> Tensor:
        return torch.rand(*shape, 1, 1, 1, device=self.device)

    def dye(self, n: int, darkness: float) -> Tensor:
        """Colours in [0, 1], more often dull than vivid. A `darkness` over 1 favours dark ones."""
        hue = torch.rand(n, 3, 1, 1, device=self.device)
        return (0.06 + 0.86 * self.rand(n) ** darkness) * (1 - (1 - hue / hue.amax(1, True)) * self.rand(n))

    def smooth(self, n: int, rows: int, columns: int) -> Tensor:
        coarse = torch.randn(n, 1, rows, columns, device=self.device)
        return resize(F.interpolate(coarse, self.size // 4, mode="bicubic", align_corners=True), self.size)

    def strands(self, n: int, sway: Tensor) -> Tensor:
        """Upright streaks at several widths, with a spread of about 0.6."""
        scales = ((8, self.size // 2, 0.55), (6, self.size // 5, 0.3), (4, self.size // 14, 0.3), (4, 4, 0.5))
        fields = (torch.randn(n, 1, rows, columns, device=self.device) * gain for rows, columns, gain in scales)
        streaks = torch.stack([F.interpolate(x, self.size, mode="bilinear") for x in fields]).sum(0)
        return warp(streaks, torch.cat([sway, torch.zeros_like(sway)], 1))


def ramp(x: Tensor, width: float) -> Tensor:
    return (x / width + 0.5).clamp(0, 1)


def over(head: Tensor, colour: Tensor, share: Tensor) -> Tensor:
    return head.lerp(F.pad(colour.clamp(-1, 1).expand(-1, 3, *head.shape[2:]), (0, 0, 0, 0, 0, 1), value=1.0), share)


def _behind(head: Tensor, colour: Tensor, share: Tensor) -> Tensor:
    """The white that shows through a head gives way to a colour."""
    share = share * (1 - head[:, 3:]) / 2
    return head + torch.cat([(colour.clamp(-1, 1) - 1) * share, 2 * share], 1)


def let_hair_down(canvas: Canvas, front: Tensor, side: Tensor, view: Tensor, chance: float) -> tuple[Tensor, Tensor]:
    """A fall of hair over the ears and neck, of one colour, length and fullness in both views."""
    n, x, y = len(front), canvas.x, canvas.y
    crown = canvas.ellipse(0.5, 0.2, 0.2, 0.09, 4) * (front[:, 3:] > 0.98)
    colour = ((front[:, :3] + 1) * crown).sum((2, 3), True) / crown.sum((2, 3), True).clamp(min=1)
    chosen = (canvas.rand(n) < chance) & (crown.mean((2, 3), True) > 0.01)
    length, full, wavy = 0.74 + 0.5 * canvas.rand(n), 0.06 * canvas.rand(n), 0.012 + 0.025 * canvas.rand(n) ** 2
    fall = (y - 0.34).clamp(min=0)
    flare, row = (full + 0.01) * (1 - (-fall * 7).exp()), round(0.36 * canvas.size)

    def hair(edge: Tensor | float) -> tuple[Tensor, Tensor, Tensor]:
        """Its colour, how far down it reaches, and a little unevenness for its edges."""
        sway = canvas.smooth(n, 8, 6) * wavy
        streaks = canvas.strands(n, sway * 2 - 2 * flare * (x - edge).clamp(-0.2, 0.2) * 5)
        reach = ramp(length + 0.05 * streaks - y, 0.05) * ramp(y - 0.36 + 0.02 * streaks, 0.12) * chosen
        return colour * (0.28 * streaks - 0.5 * fall - 0.1).exp() - 1, reach, 0.006 * streaks + 0.5 * sway

    def width(head: Tensor) -> Tensor:
        """Where the skull ends on the right, above the ears."""
        return 0.5 + (head[:, 3:, row : row + 1, canvas.size // 2 :] > 0).sum(3, True) / canvas.size

    paint, reach, uneven = hair(0.5)
    away = (x - 0.5).abs() + uneven
    fringe = reach * ramp(width(front) - 0.5 + flare - away, 0.012)
    cheek = 0.205 + 0.03 * canvas.rand(n) - 0.25 * (y - 0.6).clamp(0, 0.2)
    shaded = (paint + 1) * (0.45 + 0.55 * ramp(away - cheek, 0.12)) - 1
    loose = over(_behind(front, shaded, fringe * (y > 0.5)), shaded, fringe * ramp(away - cheek, 0.012))

    profile = view.view(-1, 1, 1, 1) == 1
    start = torch.where(profile, 0.44, 0.57) + 0.07 * (1 - (-fall * 6).exp())
    paint, reach, uneven = hair(start)
    near = reach * ramp(x + uneven - start, 0.012) * ramp(width(side) + flare - x + uneven, 0.012)
    far = reach * ramp(x + uneven - 0.29 + flare, 0.012) * (x < 0.6) * ramp(y - 0.62, 0.06) * ~profile
    turned = over(_behind(side, (paint + 1) * 0.6 - 1, far), paint, near)
    return loose, torch.where(view.view(-1, 1, 1, 1) == FRONT, loose, turned)


def raise_shoulders(canvas: Canvas, front: Tensor, cloth: Tensor, chosen: Tensor) -> Tensor:
    """Clothes of a colour in [0, 1] behind the neck and jaw, as a camera above the head sees them. Some also hide
    the neck, like a scarf."""
    n = len(front)
    top = 0.66 + 0.2 * canvas.rand(n) + 0.6 * canvas.rand(n) * (canvas.x - 0.5).abs() + 0.02 * canvas.smooth(n, 1, 4)
    folds = (0.4 * canvas.rand(n) * canvas.smooth(n, 14, 14)).exp()
    colour, share = cloth * folds * 2 - 1, ramp(canvas.y - top, 0.01) * chosen
    neck = ramp(0.24 - (canvas.x - 0.5).abs(), 0.02) * (1 - canvas.ellipse(0.5, 0.58, 0.235, 0.305, 40))
    return over(_behind(front, colour, share), colour, share * neck * (canvas.rand(n) < 0.4))
