"""The matte's recipe. Cut-out heads over new backgrounds teach it edges and hair; ordinary photos with a teacher's
mask, trusted only away from its edges, teach it what people wear and stand in front of."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageFilter
from torch import Tensor

from manyfaces.data.labelled import Labelled, LabelledPhotos
from manyfaces.errors import DataError
from manyfaces.models.folder import Model
from manyfaces.nets.layers import resize
from manyfaces.nets.matte import Matte
from manyfaces.photo.frame import FACE, HEAD, Square, on_white
from manyfaces.training import spoil
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe, follow, one_cycle
from manyfaces.training.settings import Position, Settings

SIZE = Matte.size
AXIS = (torch.arange(SIZE) + 0.5) / SIZE
TIGHT = FACE.over(HEAD.eyes, HEAD.mouth)


def is_trusted(row: Labelled) -> bool:
    """Whether the teacher's mask is sure of itself and shows one person, clear of the photo's sides."""
    person = row.person()
    if person is None or row.others:
        return False
    mask = np.asarray(person) / 255
    upper = mask[: len(mask) * 6 // 10]
    return bool((abs(mask - 0.5) < 0.4).mean() < 0.2 and max(upper[:, 0].mean(), upper[:, -1].mean()) < 0.3)


def without_halo(on_white: Tensor, alpha: Tensor) -> Tensor:
    """A thinner matte. Cut-outs keep a pale rim of their old wall, and a network would learn to look for it."""
    ink, core = 1 - on_white, -F.max_pool2d(-resize(alpha, SIZE // 2), 3, 1, 1)[None]
    core = resize(core, SIZE)[0]
    nearby = resize(F.avg_pool2d(resize(torch.cat([ink * core, core]), SIZE // 4), 5, 1, 2)[None], SIZE)[0]
    solid = (nearby[:3] + 1e-3) / (nearby[3:] + 1e-3)
    share = ((ink * solid).sum(0, True) + 0.05) / (solid.square().sum(0, True) + 0.05)
    return alpha.minimum((share * 1.2).maximum(core))


class MatteRecipe(Recipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        self.batch, self.images = settings.batch or 8, 48 if settings.recipe == "debug" else 48_000
        self.data = LabelledPhotos(settings.store)
        self.data_id, self.data_sources = self.data.id, self.data.sources
        self.photos = [row for row in self.data.faces if is_trusted(row)]
        self.cutouts = [row for row in self.data.faces if row.file.suffix != ".jpg" and row.image().mode == "RGBA"]
        if not self.photos or not self.cutouts:
            raise DataError(f"{settings.store} needs photos labelled as `heads`, and cut-out heads with transparency")
        self.frontal = [row for row in self.cutouts if abs(row.pose[0]) < 20] or self.cutouts
        self.net = self.restore(Matte) if start else Matte()
        encoder = self.net.encoder
        if start is None and settings.recipe != "debug":
            encoder.load_imagenet()
        for early in (encoder.conv1, encoder.layer1):
            early.requires_grad_(False)
        later = [p for p in encoder.parameters() if p.requires_grad]
        decoder = [p for name, p in self.net.named_parameters() if not name.startswith("encoder.")]
        self.learner = self.learn("matte", self.net, (0.9, 0.99), groups=[(decoder, 1.0), (later, 0.12)], clip=1.0)
        self.product = self.average = self.average_of(self.net)

    def photo(self, rng: np.random.Generator, aside: complex = 0) -> tuple[Tensor, Tensor, Tensor]:
        """An ordinary photo in the head frame, its teacher's mask, and where the frame lies inside the photo."""
        row = spoil.pick(rng, self.photos)
        square = spoil.jiggle(rng, HEAD.over(*row.points[:2]), 0.015, 0.07, 0.06)
        square = Square(square.corner + square.side * aside, square.side)
        person = row.person()
        assert person is not None
        cut = square.cut(row.image(), SIZE, spoil.BILINEAR)
        mask = square.cut(person, SIZE, spoil.BILINEAR).getchannel(0)
        layers = spoil.to_tensor([mask, cut.getchannel("A")]) / 2 + 0.5
        return spoil.to_tensor([on_white(cut)])[0], layers[0], layers[1].floor()

    def cutout(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """A head's own colours, in other clothes, and its matte."""
        row = spoil.pick(rng, self.frontal if rng.random() < 0.55 else self.cutouts)
        image = row.image()
        side = image.width * rng.uniform(0.84, 1, 2) ** rng.choice([0.3, 1])
        left, top = (image.width - side) * rng.uniform(0.2, 0.8, 2)
        bands = [
            b.resize((SIZE, SIZE), Image.Resampling.BICUBIC, (left, top, left + side[0], top + side[1]))
            for b in image.split()
        ]
        layers = spoil.to_tensor(bands)[:, 0]
        alpha = layers[3:] / 2 + 0.5
        if rng.random() < 0.7:
            alpha = without_halo(layers[:3], alpha)
        colours = (1 - (1 - layers[:3]) / alpha.clamp(min=0.02)).clamp(-1, 1)  # the file shows the head over white
        if rng.random() < 0.7:
            pale = ((colours[2:] - colours[:1] + 0.12) * 10).clamp(0, 1) * (colours.mean(0) * 4).clamp(0, 1)
            cloth = spoil.to_tensor([spoil.backdrop(rng, self.data.scenes, SIZE, plain=0.6)])[0]
            colours = colours.lerp((colours + 1) * (cloth + 1) / 2 - 1, pale * (AXIS[:, None] > 0.78))
        return colours, alpha

    def sample(self, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """A head frame, its matte, and how much each pixel counts."""
        kind = rng.random()
        if kind < 0.4:
            image, mask, known = self.photo(rng)
            alpha = ((mask - 0.5) * 3 + 0.5).clamp(0, 1)
            doubt = F.max_pool2d(resize(((mask - 0.5).abs() < 0.42).float(), SIZE // 2), 3, 1, 1)
            weight = 1 - 0.85 * resize(doubt[None], SIZE)[0]
            behind = None
        else:
            scene = spoil.backdrop(rng, self.data.scenes, SIZE)
            if rng.random() < 0.4:
                scene = scene.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 5)))
            behind = spoil.to_tensor([scene])[0]
            if kind < 0.52:
                colours, mask, known = self.photo(rng)
                alpha = ((mask - 0.75) * 6 + 0.5).clamp(0, 1)
            else:
                colours, alpha = self.cutout(rng)
                known = torch.ones_like(alpha)
            lamp = F.interpolate(torch.randn(1, 1, 3, 3), SIZE, mode="bilinear", align_corners=True).mul(0.18).exp()
            colours = spoil.relight((colours[None] + 1) * lamp - 1, 0.8)[0]
            image, weight = behind.lerp(colours, alpha), torch.ones_like(alpha)
        if rng.random() < 0.2:  # a neighbour, who is background
            other, mask, inside = self.photo(
                rng, complex(rng.choice([-1, 1]) * rng.uniform(0.4, 0.62), rng.normal(0, 0.12))
            )
            image = image + (other - (image if behind is None else behind)) * ((mask - 0.6) * 5).clamp(
                0, 1
            ) * inside * (1 - alpha)
        if rng.random() < 0.25:  # a photo that ends inside the frame, at worst as tight as a generated portrait
            corner, side = TIGHT.corner, TIGHT.side
            a, b, c, d = (rng.random(4) * 2).clip(0, 1)
            across = (corner.real * a < AXIS) & ((1 - corner.real - side.real) * b < 1 - AXIS)
            down = (corner.imag * c < AXIS) & ((1 - corner.imag - side.real) * d < 1 - AXIS)
            known = known * across * down[:, None]
        pixels = (spoil.relight(image[None], 0.6)[0] * 127.5 + 128).clamp(0, 255).byte().permute(1, 2, 0).numpy()
        image = spoil.grain(spoil.to_tensor([spoil.degrade(rng, Image.fromarray(pixels), 1.3)]))[0]
        layers = torch.cat([torch.ones(()).lerp(image, known), alpha, weight * known])
        return (layers.flip(2) if rng.random() < 0.5 else layers).split([3, 1, 1])

    def gather(self, rng: np.random.Generator, count: int) -> list[Tensor]:
        parts = zip(*(self.sample(rng) for _ in range(count)), strict=True)
        return [torch.stack(part).to(self.machine.device) for part in parts]

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        image, alpha, weight = self.gather(rng, self.batch)
        with self.machine.autocast():
            logits = self.net(image)
        error, exact = logits.sigmoid() - alpha, weight.floor()
        losses = {
            "matte/entropy": F.binary_cross_entropy_with_logits(logits, alpha, weight),
            "matte/error": (error.abs() * weight).mean(),
            "matte/edges": 2 * sum((error.diff(dim=d).abs() * exact.narrow(d, 1, SIZE - 1)).mean() for d in (2, 3)),
        }
        self.learner.descend(torch.stack(list(losses.values())).sum(), 0.0012 * one_cycle(at))
        follow(self.average, self.net, at.step, 0.01)
        return losses

    @torch.no_grad()
    def samples(self) -> Tensor:
        image, alpha, _ = self.gather(np.random.default_rng(0), 8)
        return torch.stack([image, alpha.expand_as(image) * 2 - 1, 1 + (image - 1) * self.average(image).sigmoid()])
