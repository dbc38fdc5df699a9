"""The view network: a U-Net whose skip connections, and the photo itself, follow a learned flow.

It turns a head to the image's left by 45 degrees (view 0) or 90 (view 1), and to the right through a mirror. View 2
is the front, for painting the part of a head that the photo's edge cuts off.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.layers import channels_last, conv, leaky, resize
from manyfaces.nets.network import Graph, Network

FRONT = 2

# Where an average head's points go. For each view and row: x in the turned head, then the x that it shows of the photo.
TEMPLATE = (
    {
        0.12: ((0.1, 0.3, 0.55, 0.8, 1.0), (0.2, 0.38, 0.56, 0.66, 0.8)),
        0.47: (
            (0, 0.21, 0.255, 0.31, 0.43, 0.6, 0.74, 0.85, 1),
            (0.1, 0.3, 0.385, 0.5, 0.62, 0.725, 0.765, 0.785, 0.86),
        ),
        0.71: ((0.0, 0.24, 0.28, 0.33, 0.42, 0.68, 1.0), (0.1, 0.34, 0.41, 0.5, 0.59, 0.7, 0.82)),
        0.97: ((0.0, 0.4, 0.72, 1.0), (0.1, 0.38, 0.67, 0.85)),
    },
    {
        0.12: ((0.0, 0.3, 0.6, 1.0), (0.45, 0.52, 0.6, 0.66)),
        0.47: ((0.0, 0.19, 0.245, 0.42, 0.6, 0.9, 1.0), (0.48, 0.52, 0.62, 0.72, 0.765, 0.78, 0.8)),
        0.71: ((0.0, 0.19, 0.27, 0.55, 1.0), (0.48, 0.5, 0.59, 0.7, 0.76)),
        0.97: ((0.0, 0.45, 0.8, 1.0), (0.45, 0.5, 0.66, 0.78)),
    },
)


def template_flow(size: int) -> Tensor:
    axis, flow = (np.arange(size) + 0.5) / size, torch.zeros(3, 2, size, size)
    for view, rows in enumerate(TEMPLATE):
        lines = np.array([np.interp(axis, *knots) for knots in rows.values()])
        shown = np.array([np.interp(axis, list(rows), column) for column in lines.T]).T
        flow[view, 0] = torch.from_numpy(shown - axis) * 2
    return flow


def warp(x: Tensor, flow: Tensor) -> Tensor:
    """Each pixel fetches from `flow` away, where the side is 2. The flow may have any size."""
    return _fetch(x.float(), resize(flow.float(), x.shape[-1]))


def _fetch(x: Tensor, flow: Tensor) -> Tensor:
    axis = (torch.arange(x.shape[-1], device=x.device) * 2 + 1) / x.shape[-1] - 1
    grid = torch.stack([flow[:, 0] + axis, flow[:, 1] + axis[:, None]], -1)
    # The same as padding with the border, which ONNX Runtime does four times as slowly.
    return F.grid_sample(x, grid.clamp(axis[0], axis[-1]), align_corners=False)


def feather(known: Tensor) -> Tensor:
    """Fades to 0 on the way to the photo's edge, so that carried and painted pixels meet with no seam."""
    size = known.shape[-1]
    blurred = F.avg_pool2d(resize(known, size // 4), 5, 1, 2, count_include_pad=False)
    return (resize(blurred, size) * 2.2 - 1.2).clamp(0, 1) * known


class Turn(NamedTuple):
    """How to make a view: a share `keep` of the photo moved by `flow` and lit by `shade`, and for the rest `paint`."""

    paint: Tensor
    keep: Tensor
    flow: Tensor
    shade: Tensor

    def gain(self) -> Tensor:
        return self.keep * (1 + resize(self.shade, self.keep.shape[-1]))

    def image(self, photo: Tensor) -> Tensor:
        return self.gain() * (warp(photo, self.flow) + 1) - self.keep + (1 - self.keep) * self.paint


class Turner(Network):
    """`widths` holds a width for each size from `size` down; the flow has a quarter of that size.

    The decoder runs once for each view, so its finest layers, where most of the time goes, take the `narrowest` widths.
    """

    kind = "views"
    template: Tensor

    def __init__(
        self,
        widths: Sequence[int] = (24, 48, 96, 160, 208, 256),
        size: int = 256,
        summary: int = 256,
        narrowest: Sequence[int] = (16, 32),
    ) -> None:
        super().__init__(widths=list(widths), size=size, summary=summary, narrowest=list(narrowest))
        inner = [*narrowest, *widths[len(narrowest) :]]
        self.size, sizes = size, [size >> i for i in range(len(widths))]
        self.register_buffer("template", template_flow(size // 4))
        self.stem = conv(4, widths[0])
        self.down = nn.ModuleList(conv(a, b, 4, 2) for a, b in pairwise(widths))
        self.encode = nn.ModuleList(conv(n, n, gain=0.3) for n in widths[1:])
        self.summary = nn.Sequential(
            conv(widths[-1], 32, 1), nn.Flatten(), nn.Linear(32 * sizes[-1] ** 2, summary), nn.SiLU()
        )
        self.tint = nn.ModuleList(nn.Linear(summary, n) for n in inner)
        places = zip(inner[2:], sizes[2:], strict=True)
        self.place = nn.ParameterList(torch.zeros(3, n, min(s, size // 8), min(s, size // 8)) for n, s in places)
        self.narrow = nn.ModuleList(conv(b, a, 1) for a, b in pairwise(inner))
        self.skip = nn.ModuleList(conv(a, b, 1, gain=0.7) for a, b in zip(widths, inner, strict=True))
        self.first = nn.ModuleList(conv(n, n) for n in inner)
        self.second = nn.ModuleList(conv(n, n, gain=0.3) for n in inner)
        self.steer = nn.ModuleList(conv(n, 5, gain=0.0) for n in inner[2:-1])  # flow, and at the finest also shade
        self.out = conv(inner[0], 4, gain=0.1)  # paint and keep

    def look(self, photo: Tensor, known: Tensor) -> list[Tensor]:
        """The encoder, which every view of one side shares. `known` is 0 where the frame runs past the photo."""
        features = [leaky(self.stem(channels_last(torch.cat([photo * known, known], 1))))]
        for down, encode in zip(self.down, self.encode, strict=True):
            x = leaky(down(features[-1]))
            features.append(x + leaky(encode(x)))
        return features

    def carry(self, level: int, features: Tensor, flow: Tensor) -> Tensor:
        """A skip connection, moved along the flow."""
        if torch.compiler.is_exporting():  # the same result, with fewer channels to move and one mix for all views
            return warp(self.skip[level](features), flow)
        if level < 2:  # a gradient through these two warps would cost a fifth of a training step
            features, flow = features.detach(), flow.detach()
        return self.skip[level](channels_last(warp(features, flow).to(features.dtype)))

    def decode(self, features: list[Tensor], view: Tensor, finest: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """The decoder's features at level `finest`, the flow and the shade."""
        summary, flow = self.summary(features[-1]), self.template[view]
        moves = (view != FRONT).view(-1, 1, 1, 1)
        x = shade = torch.zeros(())
        for i, skip in reversed(list(enumerate(features))[finest:]):
            y = self.carry(i, skip, flow) + self.tint[i](summary)[:, :, None, None]
            if i < len(self.narrow):
                y = y + F.interpolate(self.narrow[i](x), scale_factor=2.0)
            if i > 1:
                y = y + (resize(self.place[i - 2], skip.shape[-1]) * 8)[view].to(y.dtype)
            x = leaky(self.first[i](y))
            x = x + leaky(self.second[i](x))
            if 0 <= i - 2 < len(self.steer):
                steer = self.steer[i - 2](x).float() * moves
                flow, shade = flow + resize(steer[:, :2], flow.shape[-1]) * 0.02, steer[:, 2:] * 0.1
        return x, flow, shade

    def flow(self, photo: Tensor, view: Tensor) -> Tensor:
        return self.decode(self.look(photo, torch.ones_like(photo[:, :1])), view, finest=2)[1]

    def turn(self, features: list[Tensor], known: Tensor, view: Tensor) -> Turn:
        x, flow, shade = self.decode(features, view)
        out = self.out(x).float()
        return Turn(out[:, :3], out[:, 3:].sigmoid() * warp(known, flow.detach()), flow, shade)

    def forward(self, photo: Tensor, known: Tensor, view: Tensor) -> Turn:
        return self.turn(self.look(photo, known), known, view)

    def left(self, photo: Tensor, known: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The three-quarter view and the profile of one photo, with the flow and gain that carry its pixels."""
        known = feather(known)
        features = self.look(photo, known)
        turns = [self.turn(features, known, torch.tensor([view])) for view in range(2)]
        image, flow, gain = zip(*((turn.image(photo), turn.flow, turn.gain()) for turn in turns), strict=True)
        return torch.cat(image), torch.cat(flow), torch.cat(gain)

    def front(self, photo: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
        """The whole front, and the share of it that the photo itself should give."""
        known = feather(known)
        return self(photo, known, torch.tensor([FRONT])).image(photo), known

    def graphs(self) -> dict[str, Graph]:
        photo, known = torch.zeros(1, 3, self.size, self.size), torch.ones(1, 1, self.size, self.size)
        image, flow, gain = (x[:1] for x in self.left(photo, known))
        large = {"image": image, "flow": flow, "gain": gain, "photo": photo, "large": torch.zeros(1, 3, 600, 600)}
        return {
            "left": Graph(self.left, {"photo": photo, "known": known}, ("image", "flow", "gain")),
            "front": Graph(self.front, {"photo": photo, "known": known}, ("image", "own")),
            "enlarge": Graph(enlarge, large, ("enlarged",), {"large": {2: "side", 3: "side"}}),
        }


def enlarge(image: Tensor, flow: Tensor, gain: Tensor, photo: Tensor, large: Tensor) -> Tensor:
    """A view at the size of `large`, a sharper copy of `photo`, whose pixels take the place of the photo's."""
    size = large.shape[-1]
    rest = image - gain * warp(photo, flow)
    rest, gain, flow = (F.interpolate(x, (size, size), mode="bilinear") for x in (rest, gain, flow))
    return rest + gain * _fetch(large, flow)
