"""24-GAN's generator: StyleGAN2 (Karras et al., 2020), with the condition vector joined to each layer's w."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets import winograd
from manyfaces.nets.layers import channels_last, leaky
from manyfaces.nets.network import Graph, Network
from manyfaces.nets.prior import Prior

CONDITION_GAIN = 4.0  # lets a few condition values compete with the many of w
ROOT_2 = math.sqrt(2)
WIDE, LARGE = 192, 32  # the least width and size at which a layer gains from Winograd's form


class Dense(nn.Module):
    """A linear layer with an equalised learning rate: weights are stored at unit scale."""

    def __init__(self, n_in: int, n_out: int, bias: float = 0.0, rate: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(n_out, n_in) / rate)
        self.bias = nn.Parameter(torch.full((n_out,), bias))
        self.gain, self.rate = rate / math.sqrt(n_in), rate

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight * self.gain, self.bias * self.rate)


def _blur(place: Tensor) -> Tensor:
    """[1, 3, 3, 1] at places 0 to 3, and 0 elsewhere, with the gain of 2 that doubling a side needs."""
    return (1 - (place - 1.5).abs() / 2).clamp(min=0)


def blur_kernel(x: Tensor) -> Tensor:
    """The blur, both ways, for each channel of x."""
    taps = _blur(torch.arange(4.0, device=x.device)).to(x.dtype)
    return torch.outer(taps, taps).expand(x.shape[1], 1, 4, 4)


def up_convolve_at_once(x: Tensor, kernel: Tensor) -> Tensor:
    """`up_convolve` with the blur folded into the kernel: more sums but fewer passes over memory, as suits a GPU."""
    n, _, size, _ = x.shape
    steps = torch.arange(3.0, device=x.device)
    spread = _blur(4 + steps[:2, None, None] - 2 * steps[:, None] - steps)  # [pixel of a pair, new tap, old tap]
    folded = torch.einsum("oikl,atk,bul->aboitu", kernel, spread, spread).flatten(0, 2)
    blocks = F.conv2d(x, folded, padding=1).permute(0, 2, 3, 1).unflatten(3, (2, -1))
    return blocks.transpose(2, 3).reshape(n, 2 * size, 2 * size, -1).permute(0, 3, 1, 2)


def up_convolve(x: Tensor, kernel: Tensor) -> Tensor:
    """A transposed convolution of stride 2, blurred."""
    if x.is_cuda:
        return up_convolve_at_once(x, kernel)
    if not torch.compiler.is_exporting():
        x = F.conv_transpose2d(x, kernel.transpose(0, 1), stride=2)
        return F.conv2d(x, blur_kernel(x), padding=1, groups=x.shape[1])
    # ONNX Runtime does the same sums faster as a small convolution for each pixel of a 2 x 2 block, and weaves their
    # results fastest with the channels last.
    size, taps = x.shape[-1] + 1, kernel.flip(2, 3)
    pixels = [F.conv2d(F.pad(x, (1 - b, 1, 1 - a, 1)), taps[:, :, a::2, b::2]) for a in (0, 1) for b in (0, 1)]
    pixels = [p.permute(0, 2, 3, 1).reshape(-1, size * size, len(kernel)) for p in pixels]
    rows = [torch.cat(pair, 2).view(-1, size, 2 * size * len(kernel)) for pair in (pixels[:2], pixels[2:])]
    x = torch.cat(rows, 2).view(-1, 2 * size, 2 * size, len(kernel)).permute(0, 3, 1, 2)
    return F.conv2d(F.pad(x, (1, 0, 1, 0)), blur_kernel(x), groups=x.shape[1])


class StyledConv(nn.Module):
    """Modulation scales the input and demodulation the output, so that all faces share one convolution."""

    def __init__(self, n_style: int, n_in: int, n_out: int, up: bool) -> None:
        super().__init__()
        self.affine = Dense(n_style, n_in, bias=1.0)
        self.weight = nn.Parameter(torch.randn(n_out, n_in, 3, 3))
        self.bias = nn.Parameter(torch.zeros(n_out))
        self.noise_strength = nn.Parameter(torch.zeros(()))
        self.up = up

    def styles(self, w: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The kernel, a scale for each input channel, and one for each output channel (eq. 1 and 3)."""
        with torch.autocast(w.device.type, enabled=False):
            kernel, style = self.weight / math.sqrt(self.weight[0].numel()), self.affine(w)
            return kernel, style, (style.square() @ kernel.square().sum((2, 3)).T + 1e-8).rsqrt()

    def forward(self, x: Tensor, w: Tensor, noise: Tensor) -> Tensor:
        kernel, style, demodulation = self.styles(w)
        x = channels_last(x * style.to(x.dtype)[:, :, None, None])
        if self.up:
            x = up_convolve(x, kernel)
        elif torch.compiler.is_exporting() and len(kernel) >= WIDE and x.shape[-1] >= LARGE:
            x = winograd.convolve(x, kernel)
        else:
            x = F.conv2d(x, kernel, padding=1)
        terms = demodulation[:, :, None, None], noise * self.noise_strength, self.bias[:, None, None]
        scale, noise, bias = ((term * ROOT_2).to(x.dtype) for term in terms)  # the activation's gain, applied early
        return leaky(x * scale + noise + bias)


class ToRGB(nn.Module):
    def __init__(self, n_style: int, n_in: int) -> None:
        super().__init__()
        self.affine = Dense(n_style, n_in, bias=1.0)
        self.weight = nn.Parameter(torch.randn(3, n_in))
        self.bias = nn.Parameter(torch.zeros(3))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        n, width, size, _ = x.shape
        mix = self.affine(w)[:, None] * (self.weight / math.sqrt(width))
        if torch.compiler.is_exporting():
            rgb = mix @ x.flatten(2)
        elif torch.compiler.is_compiling():  # fuses with the layer before, where so thin a product would crawl
            rgb = torch.stack([(x.float() * colour[:, :, None, None]).sum(1) for colour in mix.unbind(1)], 1)
        else:
            rgb = (x.permute(0, 2, 3, 1).flatten(1, 2) @ mix.mT).mT
        return rgb.float().reshape(n, 3, size, size) + self.bias[:, None, None]


class Generator(Network):
    """`channels` holds a width for each size from 4 px up; `prior` is a width too, or 0 for none. With no
    `mapping` layers and no prior, w is the latent itself."""

    kind = "portraits"
    w_mean: Tensor

    def __init__(
        self,
        channels: Sequence[int] = (256, 320, 320, 320, 192, 96, 32),
        latent: int = 512,
        condition: int = 18,
        mapping: int = 4,
        prior: int = 0,
    ) -> None:
        super().__init__(channels=list(channels), latent=latent, condition=condition, mapping=mapping)
        if prior:
            self.shape["prior"] = prior
        n_style, self.size = latent + condition, 2 << len(channels)
        self.mapping = nn.ModuleList(Dense(latent, latent, rate=0.01) for _ in range(mapping))
        self.register_buffer("w_mean", torch.zeros(latent))
        self.const = nn.Parameter(torch.randn(1, channels[0], 4, 4))
        self.convs = nn.ModuleList([StyledConv(n_style, channels[0], channels[0], up=False)])
        for n_in, n_out in pairwise(channels):
            self.convs.extend([StyledConv(n_style, n_in, n_out, up=True), StyledConv(n_style, n_out, n_out, up=False)])
        self.to_rgb = nn.ModuleList(ToRGB(n_style, n) for n in channels)
        self.prior = Prior(latent, condition, prior).requires_grad_(False) if prior else None
        self.noise_sizes = [4 << (i + 1) // 2 for i in range(len(self.convs))]
        self.noise_length = sum(size**2 for size in self.noise_sizes)

    def map(self, latent: Tensor, condition: Tensor | None = None) -> Tensor:
        """Only a prior needs the condition."""
        if self.prior:
            return self.prior(latent, condition)
        w = latent * (latent.square().mean(1, keepdim=True) + 1e-8).rsqrt() if len(self.mapping) else latent
        for layer in self.mapping:
            w = leaky(layer(w)) * ROOT_2
        return w.float()

    def forward(self, latent: Tensor, condition: Tensor, noise: Tensor, variety: Tensor | float = 1.0) -> Tensor:
        """Faces in [-1, 1]. `noise` holds every layer's in one row. One latent or row of noise may serve all faces."""
        w = self.w_mean + (self.map(latent, condition) - self.w_mean) * variety
        return self.synthesise([w] * len(self.convs), condition, noise)

    def synthesise(self, ws: Sequence[Tensor], condition: Tensor, noise: Tensor, stop: int = 0) -> Tensor:
        """Faces from a w for each layer. They are finished at the size `stop`, if one is given."""
        rows = noise.split([size**2 for size in self.noise_sizes], 1)
        x, image = self.const, None
        for i, (layer, row, size) in enumerate(zip(self.convs, rows, self.noise_sizes, strict=True)):
            w = torch.cat([ws[i].expand(condition.shape[0], -1), condition * CONDITION_GAIN], 1)
            x = layer(x, w, row.view(-1, 1, size, size))
            if i % 2 == 0:
                rgb = self.to_rgb[i // 2](x, w)
                image = rgb if image is None else double(image) + rgb
                if size == stop:
                    break
        assert image is not None
        return image

    @torch.no_grad()
    def quieten(self, asleep: slice = slice(0)) -> None:
        """Weakens new weights' styles and colours, and has them ignore the part of the latent that is `asleep`."""
        for layer in self.modules():
            if isinstance(layer, StyledConv | ToRGB):
                layer.affine.weight.mul_(0.25)
                layer.affine.weight[:, asleep] = 0
            if isinstance(layer, ToRGB):
                layer.weight.mul_(0.1)

    @torch.no_grad()
    def grown(self, channels: Sequence[int]) -> "Generator":
        """A copy with new blocks for the sizes of `channels` that this one lacks. At first they add nothing."""
        own = self.shape["channels"]
        rest = {name: value for name, value in self.shape.items() if name != "channels"}
        larger = Generator([*own, *channels[len(own) :]], **rest)
        larger.load_state_dict(self.state_dict(), strict=False)
        for new in larger.to_rgb[len(own) :]:
            new.get_parameter("weight").zero_()
        return larger

    @torch.no_grad()
    def reconditioned(self, latent: int, matrix: Tensor, offset: Tensor, prior: int = 0) -> "Generator":
        """A copy that draws for a condition c what this one draws for `c @ matrix + offset`, at its mean w.

        It has no mapping network, and at first it ignores its latent. Any prior is new.
        """
        fresh = Generator(self.shape["channels"], latent, len(matrix), 0, prior)
        state = {name: value for name, value in self.state_dict().items() if not name.startswith("prior.")}
        for name, layer in self.named_modules():
            if name.endswith("affine"):
                assert isinstance(layer, Dense)
                weight = F.pad(layer.weight[:, self.shape["latent"] :] @ matrix.T, (latent, 0))
                state[f"{name}.weight"] = weight * layer.gain * math.sqrt(weight.shape[1])
                state[f"{name}.bias"] = layer(torch.cat([self.w_mean, offset * CONDITION_GAIN]))
        fresh.load_state_dict(state | {"w_mean": fresh.w_mean}, strict=False)
        return fresh

    def pixels(self, latent: Tensor, condition: Tensor, noise: Tensor, variety: Tensor) -> Tensor:
        image = self(latent, condition, noise, variety)
        return (image * 127.5 + 128).clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 1)

    def graphs(self) -> dict[str, Graph]:
        inputs = {
            "latent": torch.zeros(1, self.shape["latent"]),
            "condition": torch.zeros(2, self.shape["condition"]),
            "noise": torch.zeros(1, self.noise_length),
            "variety": torch.ones(1),
        }
        return {"draw": Graph(self.pixels, inputs, ("pixels",), {"condition": {0: "batch"}})}


def double(image: Tensor) -> Tensor:
    """Twice the size, through the blur kernel."""
    with torch.autocast(image.device.type, enabled=False):
        return F.conv_transpose2d(image, blur_kernel(image), stride=2, padding=1, groups=3)
