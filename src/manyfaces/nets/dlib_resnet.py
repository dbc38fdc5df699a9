"""dlib's face recogniser (King, 2017), run from its own file: that needs no compiler, and is far quicker than a
dlib without BLAS."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from manyfaces.nets.layers import channels_last

_BLOCKS = [(32, 1)] * 3 + [(64, 2), *[(64, 1)] * 3, (128, 2), *[(128, 1)] * 2, (256, 2), *[(256, 1)] * 2, (256, 2)]
_MEAN = torch.tensor([122.782, 117.001, 104.298])


class _Reader:
    """The file lists the layers from first to last, each as its name and then a tensor of all its weights."""

    def __init__(self, content: bytes) -> None:
        self.content, self.at = content, 0

    def weights(self, layer: bytes, *shape: int) -> Tensor:
        """dlib writes a whole number as its length and its bytes, and a tensor as 2, four sides and raw floats."""
        sides = [(n, max(1, (n.bit_length() + 7) // 8)) for n in (2, *shape, 1, 1, 1)[:5]]
        header = b"".join(bytes([length]) + n.to_bytes(length, "little") for n, length in sides)
        found = re.compile(layer + rb".{0,16}?" + re.escape(header), re.DOTALL).search(self.content, self.at)
        if not found:
            raise ValueError(f"no {layer.decode()} layer of {shape} weights")
        values = np.frombuffer(self.content, "<f4", int(np.prod(shape)), found.end())
        self.at = found.end() + values.nbytes
        return torch.from_numpy(values.astype(np.float32))

    def conv(self, n_in: int, n_out: int, size: int = 3) -> tuple[Tensor, Tensor]:
        """A convolution's kernel and bias, with the affine layer after it folded in."""
        both = self.weights(b"con_", n_out * n_in * size**2 + n_out)
        gain, shift = self.weights(b"affine_", 2 * n_out).chunk(2)
        kernel = both[:-n_out].view(n_out, n_in, size, size) * gain[:, None, None, None]
        return channels_last(kernel), both[-n_out:] * gain + shift


def _padded(*maps: Tensor) -> Iterator[Tensor]:
    """dlib adds maps of different shapes as if zeros followed the smaller one."""
    channels, side = (max(x.shape[axis] for x in maps) for axis in (1, 2))
    return (F.pad(x, (0, side - x.shape[3], 0, side - x.shape[2], 0, channels - x.shape[1])) for x in maps)


def load(content: bytes) -> Callable[[NDArray[np.uint8]], NDArray[np.float32]]:
    """A function from [n, 150, 150, 3] RGB bytes to [n, 128]. Raises ValueError for any other file."""
    reader, n_in, blocks = _Reader(content), 32, []
    stem = reader.conv(3, n_in, 7)
    for n_out, stride in _BLOCKS:
        blocks.append((reader.conv(n_in, n_out), reader.conv(n_out, n_out), stride))
        n_in = n_out
    last = reader.weights(b"fc_", n_in, 128).view(n_in, 128)

    @torch.inference_mode()
    def run(chips: NDArray[np.uint8]) -> NDArray[np.float32]:
        x = ((torch.from_numpy(chips) - _MEAN) / 256).permute(0, 3, 1, 2)
        x = F.max_pool2d(F.conv2d(x, *stem, stride=2).relu_(), 3, 2)
        for first, second, stride in blocks:
            y = F.conv2d(F.conv2d(x, *first, stride=stride, padding=2 - stride).relu_(), *second, padding=1)
            x = torch.add(*_padded(F.avg_pool2d(x, 2), y) if stride > 1 else (x, y)).relu_()
        return (x.mean((2, 3)) @ last).numpy()

    return run
