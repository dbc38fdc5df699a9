"""The editor: an encoder that reads a real face, joined to a frozen generator that redraws it at any age.

What the encoder guesses of sex and race goes straight into the generator. No graph puts it out, or takes it in.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manyfaces.nets.generator import Generator
from manyfaces.nets.layers import resize
from manyfaces.nets.network import Graph, Network
from manyfaces.nets.resnet import WIDTHS, ResNet

SEEN, THUMBNAIL = 96, 24  # pixels a side: what the encoder sees, and what w is read from
AGE_BINS, BIN_YEARS = 25, 4


class Editor(Network):
    """`generator` is the generator's shape. `guessed` holds the start and stop of each part of its condition vector
    that the encoder fills in; the caller gives the rest, in order."""

    kind = "editor"
    explain: Tensor  # from a condition vector, and a 1, to the thumbnail that it draws at the mean w
    invert: Tensor  # from what that leaves unexplained to w, less its mean

    def __init__(self, generator: Mapping[str, Any], guessed: Sequence[Sequence[int]]) -> None:
        super().__init__(generator=dict(generator), guessed=[list(part) for part in guessed])
        self.generator = Generator(**generator).requires_grad_(False)
        self.size, self.guessed = self.generator.size, [slice(*part) for part in guessed]
        self.encoder = ResNet()
        self.years = nn.Linear(9 * WIDTHS[-1], AGE_BINS)
        self.guesses = nn.Linear(9 * WIDTHS[-1], generator["condition"])
        for parameter in (*self.years.parameters(), *self.guesses.parameters()):
            nn.init.zeros_(parameter)
        self.register_buffer("explain", torch.zeros(generator["condition"] + 1, 3 * THUMBNAIL**2))
        self.register_buffer("invert", torch.zeros(3 * THUMBNAIL**2, generator["latent"]))

    def forward(self, faces: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the age's bin, and logits laid out as the condition vector."""
        features = F.avg_pool2d(self.encoder(faces)[-1], SEEN // 48).float()
        features = F.layer_norm((features + 0.01).sqrt().flatten(1), [9 * WIDTHS[-1]]) / 3
        return self.years(features).float(), self.guesses(features).float()

    @staticmethod
    def bins(device: torch.device) -> Tensor:
        """The years in the middle of each bin."""
        return (torch.arange(AGE_BINS, device=device) + 0.5) * BIN_YEARS

    def age(self, face: Tensor) -> Tensor:
        """The median, in years, of what the face and its mirror image suggest."""
        chances = self(torch.cat([face, face.flip(3)]))[0].unflatten(0, (2, -1)).mean(0).softmax(1)
        return BIN_YEARS * (1 + (0.5 - chances.cumsum(1)) / (chances + 1e-9)).clamp(0, 1).sum(1)

    def complete(self, face: Tensor, given: Tensor) -> Tensor:
        """Whole condition vectors, with one face's guessed parts put in among the given ones."""
        logits, parts, done, taken = self(face)[1], [], 0, 0
        for part in self.guessed:
            parts.append(given[:, taken : (taken := taken + part.start - done)])
            guess = logits[:, part].softmax(1) if part.stop - part.start > 1 else logits[:, part].sigmoid()
            parts.append(guess.expand(given.shape[0], -1))
            done = part.stop
        return torch.cat([*parts, given[:, taken:]], 1)

    def redraw(self, face: Tensor, now: Tensor, given: Tensor) -> Tensor:
        """One face, whose conditions in the photo are `now`, under each row of `given` ones."""
        condition, generator = self.complete(face, torch.cat([now, given])), self.generator
        rest = resize(face, THUMBNAIL).flatten(1) - F.pad(condition[:1], (0, 1), value=1.0) @ self.explain
        w = rest @ self.invert
        return generator.synthesise(
            [generator.w_mean + w] * len(generator.convs), condition[1:], w.new_zeros(1, generator.noise_length)
        )

    def graphs(self) -> dict[str, Graph]:
        face = torch.zeros(1, 3, SEEN, SEEN)
        width = self.generator.shape["condition"] - sum(part.stop - part.start for part in self.guessed)
        inputs = {"face": face, "now": torch.zeros(1, width), "given": torch.zeros(2, width)}
        return {
            "age": Graph(self.age, {"face": face}, ("years",)),
            "redraw": Graph(self.redraw, inputs, ("faces",), {"given": {0: "batch"}}),
        }
