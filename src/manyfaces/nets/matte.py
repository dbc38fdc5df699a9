"""The matte: how much of each pixel of the head frame belongs to the person in its middle."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.layers import channels_last, conv, leaky
from manyfaces.nets.network import Graph, Network
from manyfaces.nets.resnet import WIDTHS, ResNet

DECODER = (16, 32, 64, 96)  # at 1/2, 1/4, 1/8 and 1/16 of the size


class Matte(Network):
    """A U-Net on ResNet features. The head is aligned, so the coarsest layer also learns where it is."""

    kind = "matte"
    size = 256

    def __init__(self) -> None:
        super().__init__()
        wide = DECODER[-1]
        self.encoder = ResNet()
        self.skip = nn.ModuleList(conv(a, b, 1, gain=0.4) for a, b in zip(WIDTHS, DECODER, strict=True))
        self.place = nn.Parameter(torch.zeros(1, wide, self.size // 16, self.size // 16))
        self.context = nn.ModuleList([conv(wide, wide, 4, 2), conv(wide, wide), conv(wide, wide), conv(wide, wide)])
        self.narrow = nn.ModuleList(conv(a, b, 1) for a, b in zip((*DECODER[1:], wide), DECODER, strict=True))
        self.mix = nn.ModuleList(conv(n, n) for n in DECODER)
        self.pixels = conv(3, DECODER[0], 4, 2)
        self.last = conv(DECODER[0], DECODER[0])
        self.out = conv(DECODER[0], 4, gain=0.3)

    def forward(self, head: Tensor) -> Tensor:
        """Logits of the matte, for a head frame in [-1, 1]."""
        skips = [skip(features) for skip, features in zip(self.skip, self.encoder(head), strict=True)]
        skips[0] = skips[0] + self.pixels(channels_last(head))
        skips[-1] = skips[-1] + (self.place * 8).to(skips[-1].dtype)
        x = leaky(skips[-1])
        for layer in self.context:
            x = leaky(layer(x))
        for i in reversed(range(len(DECODER))):
            x = F.interpolate(self.narrow[i](x), scale_factor=2.0, mode="bilinear")
            x = leaky(self.mix[i](leaky(x + skips[i])))
        return F.pixel_shuffle(self.out(x + leaky(self.last(x))).float(), 2)

    def graphs(self) -> dict[str, Graph]:
        head = torch.zeros(1, 3, self.size, self.size)
        return {"matte": Graph(lambda head: self(head).sigmoid(), {"head": head}, ("alpha",))}
