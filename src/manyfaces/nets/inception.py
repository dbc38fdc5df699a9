"""The Inception v3 of December 2015, in which FID is defined, as a function of its PyTorch port's weights."""

from pathlib import Path
from urllib.parse import urlsplit

import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.errors import ModelError
from manyfaces.nets.features import Forward, Weights, normed_conv

URL = "https://github.com/mseitzer/pytorch-fid/releases/download/fid_weights/pt_inception-2015-12-05-6726825d.pth"


def load(file: Path | None) -> Forward:
    """From a copy of the file at URL, or else downloaded once. Only tensors are read from it, never code."""
    try:
        if file:
            weights = torch.load(file, "cpu", weights_only=True)
        else:
            weights = torch.hub.load_state_dict_from_url(URL, None, "cpu", False, check_hash=True, weights_only=True)
        (forward := inception(weights))(torch.zeros(1, 3, 75, 75))
    except Exception as error:  # a damaged file can fail in any way
        if file:
            raise ModelError(f"{file} is not {Path(urlsplit(URL).path).name}, or cannot be read") from error
        raise ModelError(f"Inception could not be downloaded; fetch {URL} and give that file to --features") from error
    return forward


def inception(weights: Weights) -> Forward:
    """The 2048 pooled features, and the last map of 768."""

    def conv(x: Tensor, name: str, stride: int = 1, pad: bool = True) -> Tensor:
        return normed_conv(x, weights, f"{name}.conv", f"{name}.bn", stride, pad and stride == 1, 1e-3).relu_()

    def chain(x: Tensor, branch: str, steps: int, last_stride: int = 1) -> Tensor:
        for step in range(1, steps + 1):
            x = conv(x, f"{branch}_{step}", last_stride if step == steps else 1)
        return x

    def mixed(x: Tensor, block: str, *branches: Tensor) -> Tensor:
        # The original graph takes the maximum in its last block, and FID has kept that.
        pooled = F.max_pool2d(x, 3, 1, 1) if block == "Mixed_7c" else F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
        return torch.cat([conv(x, f"{block}.branch1x1"), *branches, conv(pooled, f"{block}.branch_pool")], 1)

    def forward(images: Tensor) -> tuple[Tensor, Tensor]:
        x = conv(conv(conv(images, "Conv2d_1a_3x3", 2), "Conv2d_2a_3x3", pad=False), "Conv2d_2b_3x3")
        x = F.max_pool2d(conv(conv(F.max_pool2d(x, 3, 2), "Conv2d_3b_1x1"), "Conv2d_4a_3x3", pad=False), 3, 2)
        for block in ("Mixed_5b", "Mixed_5c", "Mixed_5d"):
            x = mixed(x, block, chain(x, f"{block}.branch5x5", 2), chain(x, f"{block}.branch3x3dbl", 3))
        halved = conv(x, "Mixed_6a.branch3x3", 2), chain(x, "Mixed_6a.branch3x3dbl", 3, 2), F.max_pool2d(x, 3, 2)
        x = torch.cat(halved, 1)
        for block in ("Mixed_6b", "Mixed_6c", "Mixed_6d", "Mixed_6e"):
            x = mixed(x, block, chain(x, f"{block}.branch7x7", 3), chain(x, f"{block}.branch7x7dbl", 5))
        halved = chain(x, "Mixed_7a.branch3x3", 2, 2), chain(x, "Mixed_7a.branch7x7x3", 4, 2), F.max_pool2d(x, 3, 2)
        local, x = x, torch.cat(halved, 1)
        for block in ("Mixed_7b", "Mixed_7c"):
            stems = {"3x3_2": chain(x, f"{block}.branch3x3", 1), "3x3dbl_3": chain(x, f"{block}.branch3x3dbl", 2)}
            x = mixed(x, block, *(conv(y, f"{block}.branch{name}{half}") for name, y in stems.items() for half in "ab"))
        return x.mean((2, 3)), local

    return forward
