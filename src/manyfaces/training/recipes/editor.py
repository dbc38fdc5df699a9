"""The editor's recipe. Real faces teach the encoder ages and the other conditions; the generator's own samples teach it
w, by least squares, because a thumbnail of a drawn face is nearly linear in its w and its condition."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageFilter
from torch import Tensor

from manyfaces.attributes import Category, Layout, Scale
from manyfaces.data.store import Store
from manyfaces.editing.drawing import encoder_input
from manyfaces.errors import DataError, SettingError
from manyfaces.models import folder
from manyfaces.models.folder import Model
from manyfaces.nets import export
from manyfaces.nets.editor import SEEN, THUMBNAIL, Editor
from manyfaces.nets.layers import resize
from manyfaces.photo.frame import Square
from manyfaces.photo.pixels import to_image
from manyfaces.photo.reading import Photo
from manyfaces.training import spoil
from manyfaces.training.faces import Batch, Faces, training_labels
from manyfaces.training.latents import face_weight
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe, follow, one_cycle
from manyfaces.training.settings import Position, Settings

RECIPES = {"fast": (24_000, 8), "debug": (320, 1)}  # the budget, and faces to draw for each dimension of w
VARIETY = 0.8  # of the drawn faces
DOUBT = 1.0  # the variance of a thumbnail's pixel about the linear model; more gives a more ordinary w


def seen(images: Tensor) -> Tensor:
    return F.interpolate(images, SEEN, mode="bicubic", antialias=True)


def snapshot(rng: np.random.Generator, face: Tensor) -> Tensor:
    """A stored face as the encoder might meet it: small, sharpened, compressed, a little off its frame. Without this,
    it takes coarse pixels for old skin."""
    side = round(len(face[0]) * min(1, rng.uniform(0.4, 1.3)))
    image = to_image(face.numpy()).resize((side, side), Image.Resampling.LANCZOS)
    image = image.filter(ImageFilter.UnsharpMask(rng.uniform(0.6, 2.5), int(130 * rng.random() ** 2), 0))
    square = spoil.jiggle(rng, Square(0, side), 0.01, 0.02, 0.02)
    return torch.from_numpy(encoder_input(Photo("", spoil.degrade(rng, image, 1.0)), square, SEEN))


class EditorRecipe(Recipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None) -> None:
        super().__init__(settings, machine, start)
        self.batch, self.store = settings.batch or 32, Store(settings.store)
        self.portraits = folder.load("portraits", settings.generator)
        self.data_id, self.data_sources = f"{self.store.id} {self.portraits.id}", self.store.sources
        self.inherits = [*self.inherits, self.portraits]
        self.layout = Layout.from_card(self.portraits.card["conditions"])
        if not isinstance(self.layout.conditions.get("age"), Scale):
            raise SettingError(f"{self.portraits.id} does not take an age in years, which an editor needs")
        if np.isnan(training_labels(self.store)["age"]).all():
            raise DataError(f"{settings.store} has no labels of age to learn")
        self.guessed = [n for n, c in self.layout.conditions.items() if isinstance(c, Category) or n == "beard"]
        self.net = self.first_network()
        self.faces = Faces(self.store, self.layout, self.store.size, machine.device)
        self.faces.weigh(np.where(self.faces.labels["age"] < 18, 0.7, 1.0))

        self.images, each = RECIPES[settings.recipe]
        self.to_draw, known = each * self.net.invert.shape[1], self.net.invert.shape[1] + len(self.net.explain)
        self.gram = self.remember("gram", torch.zeros(known, known, dtype=torch.float64))
        self.moments = self.remember("moments", torch.zeros(known, 3 * THUMBNAIL**2, dtype=torch.float64))

        encoder = self.net.encoder
        for early in (encoder.conv1, encoder.layer1):
            early.requires_grad_(False)
        heads = [*self.net.years.parameters(), *self.net.guesses.parameters()]
        later = [p for p in encoder.parameters() if p.requires_grad]
        self.learner = self.learn("editor", self.net, (0.9, 0.99), groups=[(heads, 1.0), (later, 0.1)], clip=2.0)
        self.product = self.average = self.average_of(self.net)

    def first_network(self) -> Editor:
        """An editor to start from lends its encoder, whichever generator it was made for."""
        parts = [self.layout.slices[name] for name in self.guessed]
        net = Editor(self.portraits.card["shape"], [(part.start, part.stop) for part in parts])
        net.generator.load_state_dict(export.restore(self.portraits).state_dict())
        if self.start:
            old = self.restore(Editor)
            net.encoder, net.years = old.encoder, old.years
            if old.guessed == net.guessed and old.guesses.out_features == net.guesses.out_features:
                net.guesses = old.guesses
        elif self.settings.recipe != "debug":
            net.encoder.load_imagenet()
        return net

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        picks = self.faces.pick(rng, self.batch)
        batch = self.faces.take(picks, rng.random(self.batch) < 0.5)
        if at.images < self.to_draw:
            self.draw(batch.condition)
        images = torch.stack([snapshot(rng, image) for image in batch.images.cpu()]).to(self.machine.device)
        with self.machine.autocast():
            ages, guesses = self.net(spoil.grain(spoil.relight(images, 0.5), 0.05))
        years = torch.from_numpy(self.faces.labels["age"][picks]).float().to(ages.device)
        losses = {"encoder/age": self.age_loss(ages, years), "encoder/conditions": self.guess_loss(guesses, batch)}
        self.learner.descend(losses["encoder/age"] + 0.4 * losses["encoder/conditions"], 0.002 * one_cycle(at))
        follow(self.average, self.net, at.step, 0.02)
        return losses

    @staticmethod
    def age_loss(logits: Tensor, years: Tensor) -> Tensor:
        """Cross-entropy with a bell about each known age, which is wider for the old."""
        known, years = years.isfinite(), years.nan_to_num()[:, None]
        bell = (-0.5 * ((Editor.bins(years.device) - years) / (2 + 0.06 * years)).square()).softmax(1)
        return (F.cross_entropy(logits, bell, reduction="none") * known).mean()

    def guess_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """An amount that has no label is taught its mean."""
        loss = self.faces.naming_loss(logits, batch).mean()
        for part in (part for part in self.net.guessed if part.stop - part.start == 1):
            loss = loss + F.binary_cross_entropy_with_logits(logits[:, part], batch.condition[:, part])
        return loss

    @torch.no_grad()
    def draw(self, condition: Tensor) -> None:
        """Adds a drawn face for each condition to the sums that least squares needs."""
        generator = self.net.generator
        latent = torch.randn(len(condition), generator.shape["latent"], device=condition.device)
        w = (generator.map(latent, condition) - generator.w_mean) * VARIETY
        noise, layers = latent.new_zeros(1, generator.noise_length), len(generator.convs)
        parts = zip((generator.w_mean + w).split(4), condition.split(4), strict=True)
        faces = torch.cat([generator.synthesise([own] * layers, c, noise) for own, c in parts]).clamp(-1, 1)
        known = F.pad(torch.cat([w, condition], 1), (0, 1), value=1.0)
        self.gram += self.machine.mean(known.T @ known).cpu()
        self.moments += self.machine.mean(known.T @ resize(seen(faces), THUMBNAIL).flatten(1)).cpu()

    @torch.no_grad()
    def solve(self) -> None:
        """Fits thumbnail = w @ slopes + condition @ explain, and inverts it for the likeliest w, minding the face more
        than its surroundings."""
        n = self.net.invert.shape[1]
        fit = torch.linalg.solve(self.gram + 0.1 * torch.eye(len(self.gram)), self.moments)
        slopes, spread = fit[:n], self.gram[:n, :n] / self.gram[-1, -1].clamp(min=1)
        weighted = spread @ (slopes * face_weight(THUMBNAIL).square().flatten().repeat(3))
        self.average.invert.copy_(torch.linalg.solve(weighted @ slopes.T + DOUBT * torch.eye(n), weighted).T)
        self.average.explain.copy_(fit[n:])

    @property
    def given(self) -> Layout:
        return Layout(c for name, c in self.layout.conditions.items() if name not in self.guessed)

    @torch.no_grad()
    def samples(self) -> Tensor:
        """Columns of a real face, that face redrawn, and redrawn at the age of each group."""
        self.solve()
        batch, age, columns = self.faces.draw(np.random.default_rng(0), 6), self.layout.conditions["age"], []
        kept = np.r_[tuple(self.layout.slices[name] for name in self.given.conditions)]
        assert isinstance(age, Scale)
        for image, condition in zip(batch.images[:, None], batch.condition, strict=True):
            rows = condition.repeat(1 + len(age.groups), 1)
            rows[1:, self.layout.slices["age"]] = rows.new_tensor([age.encode(group) for group in age.groups])
            drawn = self.average.redraw(seen(image), rows[:1, kept], rows[:, kept])
            columns.append(torch.cat([resize(image, self.net.size), drawn]))
        return torch.stack(columns, 1)

    @torch.no_grad()
    def finish(self) -> dict[str, Any]:
        """Its card gets the mean error of its ages, over up to 1,000 held-out faces."""
        self.solve()
        held = Faces(self.store, self.layout, self.store.size, self.machine.device, "test")
        aged = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(held.labels["age"])))[:1000]
        card: dict[str, Any] = {"conditions": self.given.to_card(), "generator": self.portraits.id}
        if len(aged):
            parts = np.array_split(aged, -(-len(aged) // 16))
            years = torch.cat([self.average.age(seen(held.take(p, np.zeros(len(p), bool)).images)) for p in parts])
            error = abs(years.cpu().numpy() - held.labels["age"][aged]).mean()
            card["figures"] = {"held-out faces": len(aged), "mean error in years": round(float(error), 1)}
        return card
