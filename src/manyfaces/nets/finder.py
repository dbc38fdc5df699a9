"""The face finder: a scanner that proposes faces all over a photo, and a refiner that measures one."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from manyfaces.nets.layers import channels_last, conv
from manyfaces.nets.network import Graph, Network
from manyfaces.photo.landmarks import POINT_COUNT, POINTS


def unit(n_in: int, n_out: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(n_in, n_out, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(n_out), nn.ReLU())


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.unit = unit(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.unit(x)


def stages(widths: tuple[int, ...]) -> list[nn.Module]:
    """Halves the size once for each width."""
    layers: list[nn.Module] = [unit(3, widths[0], 4, 2)]
    for n_in, n_out in pairwise(widths):
        layers += [unit(n_in, n_out, 4, 2), Residual(n_out)]
    return layers


class Finder(Network):
    """Images are in [-1, 1]. `manyfaces.photo.landmarks` describes the outputs."""

    kind = "finder"
    size = 96

    def __init__(self) -> None:
        super().__init__()
        self.scanner = nn.Sequential(*stages((16, 32, 48)), *(Residual(48) for _ in range(3)), conv(48, 5, 1, gain=0.1))
        self.refiner = nn.Sequential(*stages((16, 48, 80, 128)), unit(128, 32, 1), nn.Flatten())
        self.reader = nn.Sequential(nn.Linear(32 * 36, 256), nn.SiLU(), nn.Linear(256, POINTS.start + 2 * POINT_COUNT))

    def scan(self, image: Tensor) -> Tensor:
        return self.scanner(channels_last(image)).float()

    def refine(self, crops: Tensor) -> Tensor:
        features = self.refiner(channels_last(crops))
        with torch.autocast(crops.device.type, enabled=False):  # landmarks need more digits than bf16 has
            return self.reader(features.float())

    def graphs(self) -> dict[str, Graph]:
        image, crops = torch.zeros(1, 3, 64, 96), torch.zeros(2, 3, self.size, self.size)
        return {
            "scan": Graph(self.scan, {"image": image}, ("cells",), {"image": {2: "height", 3: "width"}}),
            "refine": Graph(self.refine, {"crops": crops}, ("measures",), {"crops": {0: "batch"}}),
        }
