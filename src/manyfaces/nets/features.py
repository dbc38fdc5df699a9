"""Pretrained networks whose features evaluation measures distances in. No recipe trains against these two.

They only ever run, so each is a function of its makers' weights, under their own names. It takes images in [-1, 1],
and gives a vector for each, and a map of local features, [n, channels, height, width].
"""

from collections.abc import Callable, Mapping

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from manyfaces.nets.layers import channels_last
from manyfaces.nets.pretrained import imagenet_weights
from manyfaces.nets.resnet import ResNet

Weights = Mapping[str, Tensor]
Forward = Callable[[Tensor], tuple[Tensor, Tensor]]
Array = NDArray[np.float32]

_MEAN, _SPREAD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


def on_arrays(forward: Forward) -> Callable[[Array], tuple[Array, Array]]:
    @torch.inference_mode()
    def run(images: Array) -> tuple[Array, Array]:
        vectors, maps = forward(torch.from_numpy(images))
        return vectors.numpy(), maps.numpy()

    return run


def _imagenet_levels(images: Tensor) -> Tensor:
    return ((images + 1) / 2 - _MEAN) / _SPREAD


def dinov2(size: int) -> Forward:
    """DINOv2-small (Oquab et al., 2023): the class token, and the patch tokens of the last layer."""
    weights, side, heads = imagenet_weights("facebook/dinov2-small"), size // 14, 6
    places = weights["embeddings.position_embeddings"]
    grid = F.interpolate(places[:, 1:].mT.unflatten(2, (37, 37)), (side, side), mode="bicubic")
    places = torch.cat([places[:, :1], grid.flatten(2).mT], 1)

    def pair(name: str) -> tuple[Tensor, Tensor]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *pair(name), 1e-6)

    def linear(x: Tensor, name: str) -> Tensor:
        """As a convolution, which PyTorch runs faster on many CPUs than a matrix product."""
        matrix, bias = pair(name)
        return F.conv2d(x[None].permute(0, 3, 1, 2), matrix[..., None, None], bias).permute(0, 2, 3, 1)[0]

    def forward(images: Tensor) -> tuple[Tensor, Tensor]:
        patches = F.conv2d(_imagenet_levels(images), *pair("embeddings.patch_embeddings.projection"), stride=14)
        x = torch.cat([weights["embeddings.cls_token"].expand(len(images), -1, -1), patches.flatten(2).mT], 1) + places
        for layer in (f"encoder.layer.{i}" for i in range(12)):
            normed = norm(x, f"{layer}.norm1")
            query, key, value = (
                linear(normed, f"{layer}.attention.attention.{part}").unflatten(2, (heads, -1)).transpose(1, 2)
                for part in ("query", "key", "value")
            )
            mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
            x = x + linear(mixed, f"{layer}.attention.output.dense") * weights[f"{layer}.layer_scale1.lambda1"]
            hidden = F.gelu(linear(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
            x = x + linear(hidden, f"{layer}.mlp.fc2") * weights[f"{layer}.layer_scale2.lambda1"]
        x = norm(x, "layernorm")
        return x[:, 0], x[:, 1:].mT.unflatten(2, (side, side))

    return forward


def normed_conv(x: Tensor, weights: Weights, conv: str, norm: str, stride: int, pad: bool, eps: float) -> Tensor:
    """A convolution and its batch norm."""
    kernel = weights[f"{conv}.weight"]
    x = F.conv2d(x, kernel, None, stride, [n // 2 * pad for n in kernel.shape[2:]])
    mean, variance, gain, bias = (weights[f"{norm}.{k}"] for k in ("running_mean", "running_var", "weight", "bias"))
    return F.batch_norm(x, mean, variance, gain, bias, eps=eps)


def resnet50(size: int) -> Forward:
    """ResNet-50: the mean of its last map, and the map of its third stage."""
    stored = imagenet_weights("timm/resnet50.a1_in1k")
    weights = {name: channels_last(value) if value.ndim == 4 else value for name, value in stored.items()}

    def conv(x: Tensor, name: str, stride: int = 1) -> Tensor:
        kernel, norm = (f"{name}.0", f"{name}.1") if "down" in name else (name, name.replace("conv", "bn"))
        return normed_conv(x, weights, kernel, norm, stride, True, 1e-5)

    def forward(images: Tensor) -> tuple[Tensor, Tensor]:
        x, maps = F.max_pool2d(conv(channels_last(_imagenet_levels(images)), "conv1", 2).relu_(), 3, 2, 1), []
        for stage, blocks in enumerate((3, 4, 6, 3), 1):
            for i in range(blocks):
                block, stride = f"layer{stage}.{i}", 2 if stage > 1 and i == 0 else 1
                y = conv(conv(x, f"{block}.conv1").relu_(), f"{block}.conv2", stride).relu_()
                x = (conv(y, f"{block}.conv3") + (x if i else conv(x, f"{block}.downsample", stride))).relu_()
            maps.append(x)
        return x.mean((2, 3)), maps[2]

    return forward


def resnet18(size: int) -> Forward:
    """The very features that the fast recipes train against."""
    net = ResNet().load_imagenet()

    def forward(images: Tensor) -> tuple[Tensor, Tensor]:
        last = net(images)[-1]
        return last.mean((2, 3)), last

    return forward
