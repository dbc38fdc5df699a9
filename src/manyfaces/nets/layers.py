"""Small pieces that several networks share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv(n_in: int, n_out: int, size: int = 3, stride: int = 1, gain: float = 1.0) -> nn.Conv2d:
    """A convolution that keeps the size (or divides it by `stride`), He-initialised and scaled by `gain`."""
    layer = nn.Conv2d(n_in, n_out, size, stride, (size - 1) // 2)
    assert layer.bias is not None
    nn.init.kaiming_normal_(layer.weight, 0.2)
    nn.init.zeros_(layer.bias)
    layer.weight.data *= gain
    return layer


def leaky(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2)


def resize(x: Tensor, size: int) -> Tensor:
    """A square image at another size: averaged if smaller, interpolated if larger."""
    if size == x.shape[-1]:
        return x
    return F.avg_pool2d(x, x.shape[-1] // size) if size < x.shape[-1] else F.interpolate(x, size, mode="bilinear")


def channels_last(x: Tensor) -> Tensor:
    """The memory layout in which PyTorch convolves fastest. An exported graph chooses its own."""
    return x if torch.compiler.is_exporting() else x.contiguous(memory_format=torch.channels_last)
