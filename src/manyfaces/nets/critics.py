"""The discriminators: one for quality, and the auxiliary ones for attributes."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from manyfaces.nets.layers import channels_last, conv, leaky
from manyfaces.nets.resnet import WIDTHS


class _Layer(nn.Module):
    """An equalised convolution and its activation."""

    def __init__(self, n_in: int, n_out: int, size: int, stride: int = 1, padding: int | None = None) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(n_out, n_in, size, size))
        self.bias = nn.Parameter(torch.zeros(n_out))
        self.stride, self.padding = stride, (size - 1) // 2 if padding is None else padding

    def linear(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        return F.conv2d(x, self.weight * math.sqrt(2 / self.weight[0].numel()), bias, self.stride, self.padding)

    def forward(self, both: list[Tensor], shift: Tensor | None = None) -> list[Tensor]:
        """Maps a value, and if one is given a tangent at that value."""
        before = self.linear(both[0], self.bias) if shift is None else self.linear(both[0], self.bias) + shift
        return [leaky(before), *(torch.where(before > 0, t, 0.2 * t) for t in map(self.linear, both[1:]))]


class QualityCritic(nn.Module):
    """The primary discriminator: StyleGAN2's residual one, with a projection on the condition if it has one.

    `widths` holds a width for each size from 4 px up, of which it uses those to `size`, or with `halve` to half of it.
    """

    def __init__(self, widths: Sequence[int], size: int, condition: int, halve: bool = True) -> None:
        super().__init__()
        widths = widths[: size.bit_length() - 2 - halve][::-1]
        self.stem = _Layer(3, widths[0], 4, 2) if halve else _Layer(3, widths[0], 1)
        self.first = nn.ModuleList(_Layer(n, n, 3) for n in widths[:-1])
        self.second = nn.ModuleList(_Layer(a, b, 4, 2) for a, b in pairwise(widths))
        self.skip = nn.ParameterList(torch.randn(b, a, 1, 1) for a, b in pairwise(widths))
        wide = widths[-1]
        self.spread = nn.Parameter(torch.zeros(wide, 1, 1))
        self.last, self.dense = _Layer(wide, wide, 3), _Layer(wide, wide, 4, padding=0)
        self.out = nn.Parameter(torch.randn(1 + condition, wide))

    def forward(
        self, image: Tensor, condition: Tensor, tangent: Tensor | None = None, batchwise: bool = True
    ) -> Tensor:
        """Each image's score; or with a `tangent`, the score's derivative along it. Without `batchwise`, the minibatch
        standard deviation counts as a constant."""
        both = self.stem([channels_last(x) for x in (image, tangent) if x is not None])
        for first, second, skip in zip(self.first, self.second, self.skip, strict=True):
            direct = [F.conv2d(F.avg_pool2d(x, 2), skip / math.sqrt(skip.shape[1])) for x in both]
            both = [(a + b) * math.sqrt(0.5) for a, b in zip(second(first(both)), direct, strict=True)]
        group = math.gcd(len(image), 4)
        deviation = (both[0].float().reshape(group, len(image) // group, -1).var(0, correction=0) + 1e-8).sqrt().mean(1)
        shift = (deviation if batchwise else deviation.detach()).repeat(group)[:, None, None, None] * self.spread
        x = self.dense(self.last(both, shift.to(both[0].dtype)))[-1].flatten(1)
        return project(F.linear(x, self.out / math.sqrt(x.shape[1])).float(), condition)

    def r1(self, image: Tensor, condition: Tensor) -> Tensor:
        """A loss with the gradient of R1, half the squared slope of the score (Mescheder et al., 2018).

        That gradient is the one of the derivative along the slope, with the slope held fixed. So it needs no second
        backward pass, which compiled graphs lack.
        """
        image = image.detach().requires_grad_()
        (slope,) = torch.autograd.grad(self(image, condition, batchwise=False).sum(), image)
        return self(image.detach(), condition, slope, batchwise=False).mean()


def project(scores: Tensor, condition: Tensor) -> Tensor:
    """A score of its own, plus one for each value of the condition (Miyato and Koyama, 2018)."""
    weights = F.pad(condition * 0.5, (1, 0), value=1.0)
    return (scores * weights.view(*weights.shape, *[1] * (scores.ndim - 2))).sum(1)


class FeatureCritic(nn.Module):
    """The fast recipes' auxiliary discriminator. On frozen ResNet features, it scores each patch as real or not for
    the condition, and names the attributes of the whole face."""

    def __init__(self, condition: int, width: int = 96) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                spectral_norm(nn.Conv2d(n, width, 3, stride, 1)),
                nn.LeakyReLU(0.2),
                spectral_norm(nn.Conv2d(width, width, 3, stride, 1)),
                nn.LeakyReLU(0.2),
                spectral_norm(nn.Conv2d(width, 1 + condition, 1)),
            )
            for n, stride in zip(WIDTHS[1:], (2, 1, 1), strict=True)
        )
        wide = max(48, width // 2)
        self.namer = nn.Sequential(
            conv(WIDTHS[-1], wide, 1), nn.SiLU(), nn.AdaptiveAvgPool2d(4), nn.Flatten(), nn.Linear(wide * 16, condition)
        )

    def forward(self, features: Sequence[Tensor], condition: Tensor) -> tuple[list[Tensor], Tensor]:
        """Patch scores for each layer, and the attributes' logits, from features of unit length."""
        scores = [head(f * math.sqrt(f.shape[1])) for head, f in zip(self.heads, features[1:], strict=True)]
        return [project(score.float(), condition) for score in scores], self.name(features)

    def name(self, features: Sequence[Tensor]) -> Tensor:
        return self.namer(features[-1] * math.sqrt(WIDTHS[-1])).float()


class KeenCritic(nn.Module):
    """An auxiliary discriminator as `FeatureCritic`, that learns faster: it standardises each channel, is not held
    back by spectral norms, and also scores the face as a whole. `side` is that of the last features."""

    def __init__(self, condition: int, width: int, side: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.BatchNorm2d(n, affine=False, momentum=None) for n in WIDTHS[1:])
        firsts = _Layer(WIDTHS[1], width, 4, 2), _Layer(WIDTHS[2], width, 3), _Layer(WIDTHS[3], width, 3)
        self.heads = nn.ModuleList(nn.ModuleList([first, _Layer(width, width, 3)]) for first in firsts)
        self.whole, self.namer = (
            nn.ModuleList([_Layer(WIDTHS[-1], width, 4, 2), _Layer(width, 2 * width, side // 2, padding=0)])
            for _ in range(2)
        )
        widths = width, width, width, 2 * width, 2 * width
        self.outs = nn.ParameterList(torch.zeros(1 + condition, n, 1, 1) for n in widths)

    def observe(self, real: Sequence[Tensor]) -> None:
        """Adds to the channels' means and variances."""
        for norm, features in zip(self.norms, real[1:], strict=True):
            norm(features.float())

    def _read(self, layers: Iterable[nn.Module], out: Tensor, features: Sequence[Tensor], level: int) -> Tensor:
        mean, variance = (self.norms[level].get_buffer(f"running_{name}") for name in ("mean", "var"))
        x = [F.batch_norm(features[level + 1], mean, variance, eps=1e-4)]
        for layer in layers:
            x = layer(x)
        return F.conv2d(x[0], out * (4 / math.sqrt(out.shape[1]))).float()

    def forward(self, features: Sequence[Tensor], condition: Tensor) -> tuple[list[Tensor], Tensor]:
        parts = zip([*self.heads, self.whole], self.outs, (0, 1, 2, 2), strict=False)
        scores = [project(self._read(layers, out, features, level), condition) for layers, out, level in parts]
        return scores, self.name(features)

    def name(self, features: Sequence[Tensor]) -> Tensor:
        return self._read(self.namer, self.outs[-1], features, 2).flatten(1)[:, 1:]


class PatchCritic(nn.Sequential):
    """pix2pix's discriminator of a photo beside its view. Each score sees a patch of 70 or 286 px."""

    def __init__(self, patch: int, width: int) -> None:
        widths = [width * n for n in {70: (1, 2, 4, 8), 286: (1, 2, 4, 8, 8, 8)}[patch]]
        layers: list[nn.Module] = [nn.Conv2d(6, width, 4, 2, 1), nn.LeakyReLU(0.2)]
        for i, (a, b) in enumerate(pairwise(widths), 2):
            layers += [
                nn.Conv2d(a, b, 4, 1 if i == len(widths) else 2, 1, bias=False),
                nn.BatchNorm2d(b),
                nn.LeakyReLU(0.2),
            ]
        super().__init__(*layers, nn.Conv2d(widths[-1], 1, 4, 1, 1))
