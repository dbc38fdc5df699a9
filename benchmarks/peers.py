"""Plain PyTorch stand-ins for the peers: their published shapes, with random weights, computed as they do on a CPU."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.pix2pix import UNet


def filtered(x: Tensor, before: int, after: int) -> Tensor:
    taps = torch.tensor([0.25, 0.75, 0.75, 0.25])
    kernel = torch.outer(taps, taps).repeat(x.shape[1], 1, 1, 1)
    return F.conv2d(F.pad(x, (before, after, before, after)), kernel, groups=x.shape[1])


class Modulated(nn.Module):
    """Each face gets its own copy of the weights, scaled by its style."""

    def __init__(self, n_in: int, n_out: int, size: int, up: bool = False) -> None:
        super().__init__()
        self.affine, self.up = nn.Linear(512, n_in), up
        self.weight, self.bias = (
            nn.Parameter(torch.randn(n_out, n_in, size, size)),
            nn.Parameter(torch.zeros(n_out, 1, 1)),
        )

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        weight = self.weight * self.affine(w).view(1, -1, 1, 1)
        if weight.shape[-1] == 1:
            return F.conv2d(x, weight) + self.bias
        weight = weight * (weight.square().sum((1, 2, 3), True) + 1e-8).rsqrt()
        x = (
            filtered(F.conv_transpose2d(x, weight.transpose(0, 1), stride=2), 1, 1)
            if self.up
            else F.conv2d(x, weight, padding=1)
        )
        return F.leaky_relu(x.add_(torch.randn(x.shape[2:]) * 0.1) + self.bias, 0.2) * math.sqrt(2)


class StyleGAN2(nn.Module):
    """NVIDIA's generator at the width that it uses up to 256 px (Karras et al., 2020), for one face."""

    def __init__(self, size: int) -> None:
        super().__init__()
        widths = [min(512, 16384 >> i) for i in range(2, size.bit_length())]
        self.mapping = nn.Sequential(*(layer for _ in range(8) for layer in (nn.Linear(512, 512), nn.LeakyReLU(0.2))))
        self.const, self.first = nn.Parameter(torch.randn(1, 512, 4, 4)), Modulated(512, 512, 3)
        self.blocks = nn.ModuleList(
            nn.ModuleList([Modulated(a, b, 3, True), Modulated(b, b, 3)]) for a, b in pairwise(widths)
        )
        self.to_rgb = nn.ModuleList(Modulated(n, 3, 1) for n in widths)

    def forward(self) -> Tensor:
        w = self.mapping(F.normalize(torch.randn(1, 512)))
        x = self.first(self.const, w)
        image = self.to_rgb[0](x, w)
        for (up, same), to_rgb in zip(self.blocks, self.to_rgb[1:], strict=True):
            x = same(up(x, w), w)
            spread = F.pixel_shuffle(F.pad(image[:, :, None], (0, 0, 0, 0, 0, 3)).flatten(1, 2), 2)
            image = filtered(spread, 2, 1) + to_rgb(x, w)
        return image


class FourUNets(nn.Module):
    """The write-up's four pix2pix generators, given a photo that is already aligned and cut out."""

    def __init__(self) -> None:
        super().__init__()
        self.nets = nn.ModuleList(UNet(256, 64) for _ in range(4))

    def forward(self) -> list[Tensor]:
        return [net(torch.rand(1, 3, 256, 256)) for net in self.nets]
