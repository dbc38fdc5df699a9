"""Classifiers of faces: a VGG-style one as in the 24-GAN paper, and a MobileNetV2 that no generator learns from."""

import torch
from torch import Tensor, nn

from manyfaces.nets.layers import channels_last, conv
from manyfaces.nets.network import Graph, Network
from manyfaces.nets.pretrained import imagenet_weights


class VGG(nn.Sequential):
    """VGG-16's thirteen convolutions. Group norms let it train from scratch, and keep images apart."""

    def __init__(self, outputs: int, width: int) -> None:
        layers: list[nn.Module] = []
        n_in = 3
        for factor, repeats in ((1, 2), (2, 2), (4, 3), (8, 3), (8, 3)):
            for _ in range(repeats):
                layers += [conv(n_in, width * factor), nn.GroupNorm(4, n_in := width * factor), nn.ReLU()]
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
        super().__init__(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(n_in, outputs))


def _normed(n_in: int, n_out: int, size: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(n_in, n_out, size, stride, size // 2, groups=groups, bias=False), nn.BatchNorm2d(n_out)]


class _Inverted(nn.Sequential):
    def __init__(self, n_in: int, n_out: int, stride: int, expand: int) -> None:
        wide = n_in * expand
        widen = [*_normed(n_in, wide, 1), nn.ReLU6()] if expand > 1 else []
        super().__init__(*widen, *_normed(wide, wide, 3, stride, wide), nn.ReLU6(), *_normed(wide, n_out, 1))
        self.residual = n_in == n_out and stride == 1

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) + input if self.residual else super().forward(input)


class MobileNet(nn.Sequential):
    """MobileNetV2 (Sandler et al., 2018)."""

    HUB_NAME = "timm/mobilenetv2_100.ra_in1k"

    def __init__(self, outputs: int) -> None:
        layers, n_in = [*_normed(3, 32, 3, 2), nn.ReLU6()], 32
        for n_out, repeats, stride in (
            (16, 1, 1),
            (24, 2, 2),
            (32, 3, 2),
            (64, 4, 2),
            (96, 3, 1),
            (160, 3, 2),
            (320, 1, 1),
        ):
            for i in range(repeats):
                layers.append(_Inverted(n_in, n_out, 1 if i else stride, 1 if n_out == 16 else 6))
                n_in = n_out
        layers += [*_normed(n_in, 1280, 1), nn.ReLU6(), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        super().__init__(*layers, nn.Linear(1280, outputs))

    def load_imagenet(self) -> None:
        names = ["conv_stem", "bn1", *(f"blocks.0.0.{part}" for part in ("conv_dw", "bn1", "conv_pw", "bn2"))]
        for stage, repeats in enumerate((2, 3, 4, 3, 3, 1), 1):
            parts = ("conv_pw", "bn1", "conv_dw", "bn2", "conv_pwl", "bn3")
            names += [f"blocks.{stage}.{i}.{part}" for i in range(repeats) for part in parts]
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
        weights = imagenet_weights(self.HUB_NAME)
        for name, layer in zip([*names, "conv_head", "bn2"], layers, strict=True):
            layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})


class Judge(Network):
    """Scores labelled sets of faces. With a `width` it is a VGG, and without one a MobileNet."""

    kind = "judge"

    def __init__(self, outputs: int, size: int, width: int | None = None) -> None:
        super().__init__(outputs=outputs, size=size, width=width)
        self.size, self.body = size, VGG(outputs, width) if width else MobileNet(outputs)

    def forward(self, faces: Tensor) -> Tensor:
        return self.body(channels_last((faces + 0.1) / 0.45)).float()

    def graphs(self) -> dict[str, Graph]:
        faces = torch.zeros(2, 3, self.size, self.size)
        return {"judge": Graph(self.forward, {"faces": faces}, ("logits",), {"faces": {0: "batch"}})}
