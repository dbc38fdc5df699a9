"""The finder's recipe: it learns its teachers' labels on faces that are pasted, turned and spoiled at random."""

import cmath
import math

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw
from torch import Tensor

from manyfaces.data.labelled import Labelled, LabelledPhotos
from manyfaces.models.folder import Model
from manyfaces.nets.finder import Finder
from manyfaces.photo import landmarks
from manyfaces.photo.frame import FACE, Square
from manyfaces.photo.landmarks import CLOSE_UP, POINTS, POSE, SCAN_DROP, SCORE, STRIDE
from manyfaces.training import spoil
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe, follow, one_cycle
from manyfaces.training.settings import Position, Settings

SIZE = Finder.size
CELLS = (np.arange(SIZE // STRIDE) + 0.5) * STRIDE
CENTRES = CELLS + 1j * CELLS[:, None]
IGNORED = -1.0


def lay(rng: np.random.Generator, canvas: Image.Image, row: Labelled, square: Square) -> NDArray[np.bool_]:
    """Pastes a square of the row's photo over the canvas, and returns which of the scanner's cells it covers."""
    cut = square.cut(row.image(), SIZE, spoil.BILINEAR)
    if not row.is_scene and rng.random() < 0.1:  # as tight as a generated portrait
        tight, mask = FACE.over(*row.points[:2]), Image.new("L", cut.size)
        corners = [(c - square.corner) / square.side * SIZE for c in tight.corners()]
        ImageDraw.Draw(mask).polygon([(c.real, c.imag) for c in corners], 255)
        cut.putalpha(ImageChops.darker(mask, cut.getchannel("A")))
    canvas.paste(cut, mask=cut)
    return np.asarray(cut)[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE, 3] > 127


def mark(target: NDArray[np.float32], eyes: complex, mouth: complex, sure: bool) -> None:
    """Writes a face into the scanner's target. Faces at the edge of its range count neither for nor against."""
    drop, offset = mouth - eyes, (eyes + mouth) / 2 - CENTRES
    tilt = abs(cmath.phase(drop / 1j))
    if 3.5 < abs(drop) < 27 and tilt < 1.2:
        target[0, abs(offset) < max(STRIDE * 1.2, abs(drop))] = IGNORED
    if sure and 5.5 < abs(drop) < 19 and tilt < 0.8:
        near = abs(offset) < STRIDE * 0.75
        target[0, near] = 1
        target[1:3, near] = offset[near].real / STRIDE, offset[near].imag / STRIDE
        target[3:, near] = [[drop.real / SCAN_DROP], [drop.imag / SCAN_DROP]]


def astray(rng: np.random.Generator, row: Labelled) -> Square:
    """A close-up that misses: of a face on its side or its head, or of an ear, a neck or an eye."""
    eyes, mouth = row.points[:2]
    drop, faces = mouth - eyes, [(eyes + mouth) / 2, *((a + b) / 2 for a, b in row.others)]
    turn, centre = (
        cmath.rect(1, rng.uniform(1.2, 2 * math.pi - 1.2)),
        faces[0] + drop * complex(*rng.normal(0, 0.15, 2)),
    )
    if (kind := rng.random()) < 0.15:
        turn, centre = rng.uniform(0.15, 0.4), faces[0] + drop * complex(*rng.normal(0, 0.8, 2))
    elif kind < 0.8:
        behind = 1j * np.sign(row.pose[0]) if abs(row.pose[0]) > 30 else cmath.rect(1, rng.uniform(0, 2 * math.pi))
        aside = faces[0] + drop * behind * cmath.rect(rng.uniform(1, 2), rng.normal(0, 0.4))
        if all(abs(aside - face) > 0.9 * abs(drop) for face in faces):
            turn, centre = cmath.exp(complex(rng.normal(-0.15, 0.3), rng.normal(0, 0.3))), aside
    return CLOSE_UP.over(centre - drop * turn / 2, centre + drop * turn / 2)


class FinderRecipe(Recipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        self.batch, self.images = settings.batch or 32, 320 if settings.recipe == "debug" else 320_000
        self.data = LabelledPhotos(settings.store)
        self.data_id, self.data_sources = self.data.id, self.data.sources
        self.turned = [row for row in self.data.faces if abs(row.pose[0]) > 30] or self.data.faces  # these are rare
        self.net = self.restore(Finder) if start else Finder()
        self.learner = self.learn("finder", self.net, (0.9, 0.99), clip=5.0)
        self.product = self.average = self.average_of(self.net)

    def scene(self, rng: np.random.Generator) -> tuple[Image.Image, NDArray[np.float32]]:
        """A canvas with up to three photos on it, and what the scanner should say of it."""
        canvas = spoil.backdrop(rng, self.data.scenes, SIZE, plain=0.2)
        target = np.zeros((5, *CENTRES.shape), np.float32)
        for _ in range(rng.choice([0, 1, 2, 3], p=[0.15, 0.3, 0.3, 0.25])):
            crowd = self.data.crowds and rng.random() < 0.05
            row = spoil.pick(rng, self.data.crowds if crowd else self.data.faces)
            eyes, mouth = spoil.pick(rng, row.others) if crowd else row.points[:2]
            length = rng.uniform(28, 90) if rng.random() < 0.12 else 5.5 * (19 / 5.5) ** rng.random()
            tilt = rng.uniform(1.2, 2 * math.pi - 1.2) if rng.random() < 0.06 else rng.normal(0, 0.28)
            step = (mouth - eyes) / cmath.rect(length, math.pi / 2 + tilt)
            square = Square((eyes + mouth) / 2 - step * complex(*rng.uniform(6, SIZE - 6, 2)), step * SIZE)
            covered = lay(rng, canvas, row, square)
            target[0, covered] = 0
            for face in [*row.others, (eyes, mouth)]:
                a, b = ((p - square.corner) / step for p in face)
                mark(target, a, b, sure=face == (eyes, mouth))
        return spoil.degrade(rng, canvas, 0.8), target

    def close_up(self, rng: np.random.Generator) -> tuple[Image.Image, NDArray[np.float32]]:
        """A crop, and what the refiner should say of it. NaN stands for what no teacher knew."""
        canvas = spoil.backdrop(rng, self.data.scenes, SIZE, plain=0.3)
        target = np.full(POINTS.start + 2 * landmarks.POINT_COUNT, np.nan, np.float32)
        target[SCORE], kind = 0, rng.random()
        row = spoil.pick(rng, self.turned if rng.random() < 0.15 else self.data.faces)
        if kind < 0.22:
            lay(rng, canvas, row, astray(rng, row))
        elif kind < 0.36:  # what the scanner mistakes for a face, as the run goes on
            canvas = self.lookalike(rng)
        else:
            loose = rng.choice([0.35, 1.0])  # the first look is rough, the later ones close
            square = spoil.jiggle(rng, CLOSE_UP.over(*row.points[:2]), 0.05 * loose, 0.16 * loose, 0.2 * loose)
            lay(rng, canvas, row, square)
            points, pose = (row.points - square.corner) / square.side - (0.5 + 0.5j), np.array(row.pose)
            if rng.random() < 0.5:
                canvas = canvas.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
                points, pose = -points[landmarks.MIRRORED].conj(), pose * [-1, 1, 1]
            target[SCORE], target[POSE] = 1, pose / landmarks.POSE_UNITS
            target[POINTS] = (
                np.where(np.isnan(points), complex(np.nan, np.nan), points).view(float) / landmarks.POINT_UNIT
            )
        return spoil.degrade(rng, canvas, 1.8), target

    @torch.no_grad()
    def lookalike(self, rng: np.random.Generator) -> Image.Image:
        """The part of a faceless scene that the scanner likes best."""
        scene = spoil.pick(rng, self.data.scenes).image().convert("RGB")
        scene = scene.crop((0, 0, min(scene.size), min(scene.size))).rotate(90 * rng.choice([0, 0, 0, 1, 2, 3]))
        side = int(rng.choice([48, 64, 96, 128]))
        small = spoil.to_tensor([scene.resize((side, side), spoil.BILINEAR, reducing_gap=1.5)])
        cells = self.average.scan(small.to(self.machine.device))[0].cpu()
        y, x = divmod(int(cells[0].argmax()), cells.shape[2])
        _, dx, dy, ax, ay = cells[:, y, x].tolist()
        centre = complex(x + 0.5 + dx, y + 0.5 + dy) * STRIDE * scene.width / side
        drop = cmath.rect(min(max(abs(complex(ax, ay)), 0.5), 2), math.atan2(ay, ax)) * SCAN_DROP * scene.width / side
        return CLOSE_UP.over(centre - drop / 2, centre + drop / 2).cut(scene, SIZE, spoil.BILINEAR).convert("RGB")

    def gather(self, pairs: list[tuple[Image.Image, NDArray[np.float32]]]) -> tuple[Tensor, Tensor]:
        images = spoil.grain(spoil.relight(spoil.to_tensor([image for image, _ in pairs])))
        return images.to(self.machine.device), torch.from_numpy(np.stack([t for _, t in pairs])).to(self.machine.device)

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        scenes, cells = self.gather([self.scene(rng) for _ in range((self.batch + 1) // 2)])
        crops, truth = self.gather([self.close_up(rng) for _ in range(self.batch)])
        with self.machine.autocast():
            seen, measures = self.net.scan(scenes), self.net.refine(crops)
        faces, counted = cells[:, 0] == 1, cells[:, 0] != IGNORED
        miss = F.binary_cross_entropy_with_logits(seen[:, 0], faces.float(), reduction="none")
        count = faces.sum().clamp(min=1)
        error = (measures - truth.nan_to_num()).abs() * truth.isfinite()
        losses = {
            "scanner/score": (miss * (1 - (-miss).exp()) * counted).sum() / count,  # focal loss, gamma 1
            "scanner/place": ((seen[:, 1:] - cells[:, 1:]).abs().sum(1) * faces).sum() / count,
            "refiner/score": F.binary_cross_entropy_with_logits(measures[:, SCORE], truth[:, SCORE]),
            "refiner/pose": error[:, POSE].mean(),
            "refiner/points": 3 * error[:, POINTS][:, :4].mean() + 3 * error[:, POINTS].mean(),
        }
        self.learner.descend(torch.stack(list(losses.values())).sum(), (0.001 if self.start else 0.003) * one_cycle(at))
        follow(self.average, self.net, at.step, 0.02)
        return losses

    @torch.no_grad()
    def samples(self) -> Tensor:
        rng = np.random.default_rng(0)
        crops = [self.close_up(rng)[0] for _ in range(48)]
        measures = self.average.refine(spoil.to_tensor(crops).to(self.machine.device)).cpu()
        for crop, measure in zip(crops, measures, strict=True):
            if measure[SCORE] > 0:
                ImageDraw.Draw(crop).point(((measure[POINTS] * landmarks.POINT_UNIT + 0.5) * SIZE).tolist(), "lime")
        return spoil.to_tensor(crops).unflatten(0, (4, 12))
