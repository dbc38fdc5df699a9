"""The contest between a generator and its two discriminators."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.critics import FeatureCritic, KeenCritic, QualityCritic
from manyfaces.nets.layers import channels_last, resize
from manyfaces.nets.resnet import ResNet
from manyfaces.training.recipe import Recipe

R1_EVERY = 8
DETAIL_GAIN = 8
Naming = Callable[[Tensor], Tensor]  # from logits to each face's loss


class Perceiver:
    """Frozen ResNet features of unit length. The debug recipes download nothing, and use random ones."""

    def __init__(self, recipe: Recipe) -> None:
        net = ResNet() if recipe.settings.recipe == "debug" else ResNet().load_imagenet()
        self.machine = recipe.machine
        self.net = net.requires_grad_(False).to(
            self.machine.device, torch.bfloat16 if self.machine.bf16 else torch.float32
        )
        self._compiled = recipe.compile(self.uncompiled)

    def features(self, image: Tensor) -> list[Tensor]:
        return self._compiled(channels_last(image))

    def uncompiled(self, image: Tensor) -> list[Tensor]:
        """The same, for batches of any size."""
        with self.machine.autocast():
            return [f * (f.square().sum(1, True) + 1e-4).rsqrt().to(f.dtype) for f in self.net(image)]


def distance(got: Sequence[Tensor], want: Sequence[Tensor], weights: Sequence[Tensor | float]) -> Tensor:
    """A perceptual distance, over as many layers as there are weights."""
    layers = zip(got, want, weights, strict=False)
    return torch.stack([((a - b).square().sum(1, True).float() * weight).mean() for a, b, weight in layers]).sum()


def r1_due(step: int) -> bool:
    return step % R1_EVERY == 0


def detail(patches: Tensor) -> Tensor:
    """What patches lose at a quarter of their size, made plain for a discriminator."""
    size = patches.shape[-1]
    return (patches - resize(resize(patches, size // 4), size)) * DETAIL_GAIN


def pull(loss: Tensor, images: Tensor) -> Tensor:
    """The loss's gradient on each image, scaled to a mean length of 1. Losses are then mixed by length, whatever
    scale a discriminator's score has reached."""
    (gradient,) = torch.autograd.grad(loss, images)
    return gradient / (gradient.flatten(1).norm(dim=1).mean() + 1e-12)


@contextmanager
def frozen(net: nn.Module) -> Iterator[None]:
    """Spares a compiled backward pass the gradients of the weights."""
    net.requires_grad_(False)
    try:
        yield
    finally:
        net.requires_grad_(True)


class Quality:
    """The primary discriminator, with the non-saturating loss and lazy R1."""

    def __init__(self, recipe: Recipe, net: QualityCritic, gamma: float, name: str = "quality") -> None:
        self.net, self.gamma, self.machine = net, gamma, recipe.machine
        self.learner = recipe.learn(name, net, (0.0, 0.99))
        self.score = recipe.compile(net.forward)

    def learn(
        self,
        real: Tensor,
        fake: Tensor,
        condition: Tensor,
        penalise: bool,
        rate: float | Tensor,
        asked: Tensor | None = None,
    ) -> Tensor:
        """`asked` holds the fakes' conditions, where they are not the real images'."""
        with self.machine.autocast():
            loss = (
                F.softplus(-self.score(real, condition)).mean()
                + F.softplus(self.score(fake.detach(), condition if asked is None else asked)).mean()
            )
            half = (len(real) + 1) // 2
            penalty = self.net.r1(real[:half], condition[:half]) * self.gamma * R1_EVERY if penalise else 0
        self.learner.descend(loss + penalty, rate)
        return loss

    def loss(self, fake: Tensor, condition: Tensor) -> Tensor:
        with self.machine.autocast(), frozen(self.net):
            return F.softplus(-self.score(fake, condition)).mean()


class Auxiliary:
    """The auxiliary discriminator, with the hinge loss; it learns to name attributes from real faces alone."""

    def __init__(self, recipe: Recipe, net: FeatureCritic | KeenCritic, rate: float = 5e-4) -> None:
        self.net, self.machine = net, recipe.machine
        self.rate: float | Tensor = rate
        self.learner = recipe.learn("auxiliary", self.net, (0.0, 0.99))
        self.judge = recipe.compile(self.net.forward)

    def learn(
        self,
        real: list[Tensor],
        fake: list[Tensor],
        condition: Tensor,
        naming: Naming | None = None,
        asked: Tensor | None = None,
    ) -> Tensor:
        both = [torch.cat([a, b.detach()]) for a, b in zip(real, fake, strict=True)]
        with self.machine.autocast():
            scores, logits = self.judge(both, torch.cat([condition, condition if asked is None else asked]))
        n = len(condition)
        loss = torch.stack([F.relu(1 - s[:n]).mean() + F.relu(1 + s[n:]).mean() for s in scores]).sum()
        self.learner.descend(loss + naming(logits[:n]).mean() if naming else loss, self.rate)
        return loss

    def learn_names(self, real: list[Tensor], naming: Naming) -> Tensor:
        """Before the contest, only the classifier learns."""
        with self.machine.autocast():
            loss = naming(self.net.name(real)).mean()
        self.learner.descend(loss, 2 * self.rate)
        return loss

    def loss(self, fake: list[Tensor], condition: Tensor) -> tuple[Tensor, Tensor]:
        """The generator's adversarial loss, and the logits of its faces' attributes."""
        with self.machine.autocast(), frozen(self.net):
            scores, logits = self.judge(fake, condition)
        return -torch.stack([score.mean() for score in scores]).sum(), logits
