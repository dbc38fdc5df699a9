"""The write-up's view networks: four pix2pix U-Nets (Isola et al., 2017), one for each angle."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.layers import channels_last, leaky
from manyfaces.nets.network import Graph, Network


class UNet(nn.Module):
    """At 256 px and width 64: C64-C128-C256-C512-C512-C512-C512-C512, then CD512-CD512-CD512-C512-C256-C128-C64."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        widths = [3] + [width << min(i, 3) for i in range(size.bit_length() - 1)]
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, (outer, inner) in enumerate(pairwise(widths)):
            first, last = level == 0, level == len(widths) - 2
            down = nn.Conv2d(outer, inner, 4, 2, 1, bias=False)
            self.down.append(down if first or last else nn.Sequential(down, nn.BatchNorm2d(inner)))
            up = nn.ConvTranspose2d(inner if last else 2 * inner, outer, 4, 2, 1, bias=first)
            dropout = nn.Dropout(0.5 if level >= len(widths) - 4 else 0.0)
            self.up.append(up if first else nn.Sequential(up, nn.BatchNorm2d(outer), dropout))

    def forward(self, photo: Tensor) -> Tensor:
        skips = [self.down[0](channels_last(photo))]
        for down in self.down[1:]:
            skips.append(down(leaky(skips[-1])))
        x = skips.pop()
        for up in reversed(self.up[1:]):
            x = torch.cat([skips.pop(), up(F.relu(x))], 1)
        return self.up[0](F.relu(x)).float().tanh()


class Pix2Pix(Network):
    """Exported with the batch norms' running statistics and no dropout, so a view depends on its photo alone."""

    kind = "views"

    def __init__(self, size: int = 256, width: int = 64) -> None:
        super().__init__(size=size, width=width)
        self.size = size
        self.nets = nn.ModuleList(UNet(size, width) for _ in range(4))  # 0, 45, 135 and 180 degrees

    def left(self, photo: Tensor, known: Tensor) -> Tensor:
        return torch.cat([self.nets[i](photo.lerp(torch.ones_like(photo), 1 - known)) for i in (1, 0)])

    def right(self, photo: Tensor, known: Tensor) -> Tensor:
        """Like every view graph it turns to the left, so it is given a mirrored photo."""
        photo = photo.lerp(torch.ones_like(photo), 1 - known).flip(3)
        return torch.cat([self.nets[i](photo) for i in (2, 3)]).flip(3)

    def graphs(self) -> dict[str, Graph]:
        inputs = {"photo": torch.zeros(1, 3, self.size, self.size), "known": torch.ones(1, 1, self.size, self.size)}
        return {"left": Graph(self.left, inputs, ("image",)), "right": Graph(self.right, inputs, ("image",))}


def initialise(net: nn.Module) -> None:
    """N(0, 0.02) for convolutions and N(1, 0.02) for batch norms."""
    for layer in net.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.BatchNorm2d):
            nn.init.normal_(layer.weight, float(isinstance(layer, nn.BatchNorm2d)), 0.02)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
