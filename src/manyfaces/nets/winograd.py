"""A 3 x 3 convolution in a quarter of the multiplications: Winograd's F(4 x 4, 3 x 3) (Lavin and Gray, 2016).

ONNX Runtime has no such kernel, so exported graphs spell it out as matrix products. Only wide layers gain.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

# Toom-Cook matrices for the points 0, 1, -1, 2, -2 and infinity: for the input, the kernel and the output.
_INPUT = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_KERNEL = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]  # over 24
_OUTPUT = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]


def _both_ways(rows: list[list[int]]) -> Tensor:
    return torch.tensor(
        [[a * b for a in down for b in across] for down in rows for across in rows], dtype=torch.float32
    )


def convolve(x: Tensor, kernel: Tensor) -> Tensor:
    """As `conv2d` with a padding of 1, for a square whose side is a multiple of 4."""
    (n_out, n_in), size = kernel.shape[:2], x.shape[-1]
    tiles = size // 4
    reach = torch.arange(6)[:, None] + 4 * torch.arange(tiles) - 1  # [place in a tile, tile]
    rows, columns = reach[:, None, :, None], reach[None, :, None, :]
    inside = (rows >= 0) & (rows < size) & (columns >= 0) & (columns < size)
    pixels = F.pad(x.permute(0, 2, 3, 1).reshape(-1, size * size, n_in), (0, 0, 0, 1))  # the last is the padding
    patches = pixels.index_select(1, torch.where(inside, rows * size + columns, size * size).flatten())
    spectra = (_both_ways(_INPUT) @ patches.view(-1, 36, tiles * tiles * n_in)).view(-1, 36, tiles * tiles, n_in)
    filters = (_both_ways(_KERNEL) / 576 @ kernel.permute(2, 3, 1, 0).reshape(9, -1)).view(36, n_in, n_out)
    blocks = _both_ways(_OUTPUT) @ (spectra @ filters).view(-1, 36, tiles * tiles * n_out)
    order = torch.arange(size * size).view(4, 4, tiles, tiles).permute(2, 0, 3, 1).flatten()
    return blocks.view(-1, size * size, n_out).index_select(1, order).view(-1, size, size, n_out).permute(0, 3, 1, 2)
