"""The fast portrait recipe: a warm-up that redraws real faces from their latents, then both discriminators.

Fine-tuning has no warm-up. There the model that it starts from takes the real faces' place in the regression, so that
seeds keep their identity while the discriminators draw them towards the new data.
"""

import copy
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.models.folder import Model
from manyfaces.nets.critics import FeatureCritic, QualityCritic
from manyfaces.nets.generator import StyledConv, ToRGB
from manyfaces.nets.layers import resize
from manyfaces.training import conditions, contest
from manyfaces.training.faces import Batch
from manyfaces.training.latents import THUMBNAIL, LatentCoder, face_weight
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import follow
from manyfaces.training.recipes.portraits import PortraitRecipe, Scale
from manyfaces.training.settings import Position, Settings

SHAPE, LOOK, FREE = 16, 64, 48  # the parts of the latent
MEASURED = SHAPE + LOOK
DEBUG = Scale(32, 8, 400, (32,) * 8, (16,) * 7, 16, 0.005)
CPU = Scale(128, 8, 100_000, (192, 192, 192, 128, 64, 32, 16, 16), (128, 128, 96, 64, 32, 16, 16), 96, 0.005)
GPU = Scale(256, 32, 4_000_000, (256, 320, 320, 320, 192, 96, 32, 16), (320, 320, 320, 256, 128, 64, 32), 96, 0.005)


class FastPortraits(PortraitRecipe):
    def __init__(self, settings: Settings, machine: Machine, start: Model | None, scale: Scale | None = None) -> None:
        scale = scale or (DEBUG if settings.recipe == "debug" else GPU if machine.gpu else CPU)
        super().__init__(
            settings,
            machine,
            start,
            layout_for=conditions.full_layout,
            size=scale.size,
            channels=scale.generator,
            latent=MEASURED + FREE,
            mapping=0,
        )
        self.batch, self.images = settings.batch or scale.batch, scale.images
        self.choose_faces()
        self.coder = self.keep("coder", LatentCoder(self.layout.width, SHAPE, LOOK))
        tuning = start and not settings.afresh
        began = torch.tensor([0 if tuning else -1, 0], dtype=torch.float64)  # step, done
        self.contest_began = self.remember("contest", began)
        self.teacher = copy.deepcopy(self.net).requires_grad_(False).to(machine.device) if tuning else None
        if not tuning:
            self.coder(self.survey(THUMBNAIL), fit=True)
        if not start:
            self.net.quieten(asleep=slice(MEASURED, MEASURED + FREE))
        self.learner = self.learn("generator", self.net, (0.9, 0.99))
        self.product = self.average_of(self.net)

        self.perceiver = contest.Perceiver(self)
        critic = QualityCritic(scale.quality, self.size, self.layout.width)
        self.quality = contest.Quality(self, critic, gamma=scale.gamma * (self.size / 128) ** 2)
        self.auxiliary = None
        if settings.auxiliary:
            self.auxiliary = contest.Auxiliary(self, FeatureCritic(self.layout.width, scale.auxiliary))
        self.weights = [face_weight(self.size >> i).to(machine.device) for i in range(4)]

    def survey(self, size: int) -> Batch:
        """Up to 8,192 faces at a small size, to fit linear models on."""
        rng, draws = np.random.default_rng(self.settings.seed), min(64, 1 + len(self.faces.rows) // 64)
        batches = (self.faces.draw(rng, 128) for _ in range(draws))
        small = [batch._replace(images=resize(batch.images, size)) for batch in batches]
        return Batch(*map(torch.cat, zip(*small, strict=True)))

    @torch.no_grad()
    def begin_contest(self, at: Position) -> None:
        """Goes on from the average, and wakes the free latents and the noise, alike in every process."""
        self.contest_began.copy_(torch.tensor([at.step, at.done], dtype=torch.float64))
        self.net.load_state_dict(self.average.state_dict())
        self.learner.forget()
        generator = torch.Generator(self.machine.device).manual_seed(self.settings.seed)
        for layer in self.net.modules():
            if isinstance(layer, StyledConv | ToRGB):
                layer.affine.weight[:, MEASURED : MEASURED + FREE].normal_(0, 0.05, generator=generator)
            if isinstance(layer, StyledConv) and not self.start:
                layer.noise_strength.fill_(0.03)

    def examples(self, rng: np.random.Generator) -> tuple[Batch, Tensor]:
        """Real faces and their latents. The oddest fifth (hands, microphones, second faces) is dropped."""
        batch = self.faces.draw(rng, self.batch + self.batch // 4)
        latent = self.coder(batch)
        kept = latent.square().sum(1).argsort(stable=True)[: self.batch].sort().values
        return Batch(*(part[kept] for part in batch)), latent[kept]

    def warmed_up(self, at: Position) -> bool:
        """After a third of a short run, or a tenth of a longer one. Trained weights need less."""
        return at.done >= (0.1 if at.images > (6000 if self.start else 16_000) else 0.35)

    def memory(self) -> float:
        """How many images the moving average spans."""
        return min(2400, 500 * self.batch)

    def naming_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return self.faces.naming_loss(logits, batch)

    def step(self, at: Position, rng: np.random.Generator) -> dict[str, Tensor]:
        if self.contest_began[0] < 0 and self.warmed_up(at):
            self.begin_contest(at)
        step, done = self.contest_began.tolist()
        batch, latent = self.examples(rng)
        if step < 0:
            losses = self.warm_up(at, batch, latent)
        else:
            losses = self.contend(at.step - int(step), (at.done - done) / (1 - done), batch, latent)
        follow(self.average, self.net, at.step, self.batch / self.memory())
        return losses

    def warm_up(self, at: Position, batch: Batch, latent: Tensor) -> dict[str, Tensor]:
        with self.machine.autocast():
            silence = latent.new_zeros(self.batch, self.net.noise_length)
            image = self.generate(F.pad(latent, (0, FREE)), batch.condition, silence)
        want = self.perceiver.features(batch.images)
        pixels = 1.5 * ((image - batch.images).abs() * self.weights[0]).mean()
        losses = {
            "generator/regression": pixels + contest.distance(self.perceiver.features(image), want, self.weights[1:])
        }
        self.learner.descend(losses["generator/regression"], 0.02 * min(1, (at.step + 1) / 30))
        if self.auxiliary:
            naming = partial(self.naming_loss, batch=batch)
            losses["discriminator/attributes"] = self.auxiliary.learn_names(want, naming)
        return losses

    def contend(self, step: int, done: float, batch: Batch, measured: Tensor) -> dict[str, Tensor]:
        real, c = batch.images, batch.condition
        latent, noise = self.random(self.batch)
        with self.machine.autocast():
            if self.teacher:
                target = self.teacher(latent, c, noise)
            else:
                target, latent[:, :MEASURED] = real, measured
            image = self.generate(latent, c, noise)
        fake = image.detach().requires_grad_()
        got, want = self.perceiver.features(fake), self.perceiver.features(real)
        losses = {"discriminator/quality": self.quality.learn(real, fake, c, contest.r1_due(step), 0.003)}

        # The regression fades as the discriminators take over; they start once they have seen a few batches.
        ramp = float(np.clip(min((step - 40) / 100, 1) if done < 0.3 else 1, 0, 1))
        pixels = 1.5 * (resize(fake - target, self.size // 2).abs() * self.weights[1]).mean()
        alike = self.perceiver.features(target) if self.teacher else want
        losses["generator/regression"] = pixels + contest.distance(got, alike, self.weights[1:])
        loss = losses["generator/regression"] * (1 - 0.5 * done) * (0.3 if self.teacher else 1)
        if self.auxiliary:
            naming = partial(self.naming_loss, batch=batch)
            losses["discriminator/auxiliary"] = self.auxiliary.learn(want, got, c, naming)
            losses["generator/auxiliary"], logits = self.auxiliary.loss(got, c)
            losses["generator/attributes"] = naming(logits).mean()
            loss = loss + ramp * (0.04 * losses["generator/auxiliary"] + 0.03 * losses["generator/attributes"])
        losses["generator/quality"] = self.quality.loss(fake, c)
        main, quality = (contest.pull(x, fake) for x in (loss, losses["generator/quality"]))
        rate = 0.006 * min(1, (step + 1) / 30, 2 * (1 - done) + 0.08)
        self.learner.descend((image * (main + 0.2 * ramp * quality)).sum(), rate, momentum=0.5)
        return losses
