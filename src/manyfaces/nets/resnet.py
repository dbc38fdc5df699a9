"""The first three stages of ResNet-18, with its batch norms folded in, so that no image depends on its batch."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.layers import channels_last, conv
from manyfaces.nets.pretrained import imagenet_weights

HUB_NAME = "timm/resnet18.a1_in1k"
WIDTHS = (64, 64, 128, 256)  # at 1/2, 1/4, 1/8 and 1/16 of the image's size


class Block(nn.Module):
    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        stride = n_out // n_in
        self.conv1, self.conv2 = conv(n_in, n_out, 3, stride), conv(n_out, n_out, gain=0.3)
        self.downsample = conv(n_in, n_out, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv2(F.relu(self.conv1(x))) + self.downsample(x))


class ResNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = conv(3, 64, 7, 2)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))

    def forward(self, image: Tensor) -> list[Tensor]:
        """Features of an image in [-1, 1], one map for each of WIDTHS."""
        features = [F.relu(self.conv1(channels_last((image + 0.1) / 0.45)))]  # ImageNet's mean and spread
        features.append(self.layer1(F.max_pool2d(features[0], 3, 2, 1)))
        features.append(self.layer2(features[1]))
        features.append(self.layer3(features[2]))
        return features

    @torch.no_grad()
    def load_imagenet(self) -> "ResNet":
        weights = imagenet_weights(HUB_NAME)
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d):
                kernel, norm = (f"{name}.0", f"{name}.1") if "down" in name else (name, name.replace("conv", "bn"))
                gain = weights[f"{norm}.weight"] * (weights[f"{norm}.running_var"] + 1e-5).rsqrt()
                bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
                layer.load_state_dict({"weight": weights[f"{kernel}.weight"] * gain[:, None, None, None], "bias": bias})
        return self
