"""The last block of a large portrait: it doubles a face's size, and draws the detail that a resize cannot."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.layers import channels_last, conv, leaky
from manyfaces.nets.network import Graph, Network


class Enlarger(Network):
    """`size` is the side that it learned to draw at. It takes any even side, and most of its work is at half that."""

    kind = "enlarger"

    def __init__(self, size: int = 512, narrow: int = 24, wide: int = 64, blocks: int = 3) -> None:
        super().__init__(size=size, narrow=narrow, wide=wide, blocks=blocks)
        self.size, self.stem, self.down = size, conv(3, narrow), conv(narrow, wide, 4, 2)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(wide, wide), nn.LeakyReLU(0.2), conv(wide, wide, gain=0.2)) for _ in range(blocks)
        )
        self.up, self.mix, self.out = conv(wide, 4 * narrow, 1), conv(narrow, narrow), conv(narrow, 12, gain=0.02)

    def forward(self, image: Tensor) -> Tensor:
        fine = leaky(self.stem(channels_last(image)))
        x = leaky(self.down(fine))
        for block in self.blocks:
            x = x + block(x)
        x = leaky(self.mix(fine + F.pixel_shuffle(self.up(x), 2)))
        detail = F.pixel_shuffle(self.out(x), 2).float()
        # What it adds averages to nothing over a few pixels, so it cannot shift the colour of skin.
        detail = detail - _doubled(_doubled(F.avg_pool2d(F.avg_pool2d(detail, 4), 7, 1, 3, count_include_pad=False)))
        return _doubled(image) + detail

    def graphs(self) -> dict[str, Graph]:
        face = torch.zeros(1, 3, self.size // 2, self.size // 2)
        return {"enlarge": Graph(self.forward, {"face": face}, ("enlarged",), {"face": {2: "side", 3: "side"}})}


def _doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")
