"""Draws pairs of a frontal head and a turned one from a store, and widens a hundred studio sitters into a crowd."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.data.store import Store
from manyfaces.errors import DataError
from manyfaces.nets.layers import resize
from manyfaces.nets.turner import FRONT, Turner, feather, warp
from manyfaces.photo.frame import FACE, HEAD
from manyfaces.training import spoil
from manyfaces.training.dressing import Canvas, let_hair_down, raise_shoulders
from manyfaces.training.machine import send
from manyfaces.training.wearing import put_on_glasses, put_on_hats

GLASSES, GLARE, TIGHT = 0.24, 0.3, 0.25  # the shares of pairs that get each; the last is a crop to the face
HATS = 0.25  # the share of the pairs with no such crop
HATS_OFF = 0.88  # hats teach the network to smear fair hair and bald crowns, which the rest of the run mends


class Sittings:
    """The training sittings of a store, as [n, 5, RGBA, size, size] in [-1, 1]."""

    def __init__(self, store: Store, size: int, device: torch.device) -> None:
        self.store, self.size, self.device, self.rows = store, size, device, store.rows("heads", "train")
        if not len(self.rows):
            raise DataError(
                f"{store.folder} holds no training heads in five views; prepare KDEF, CVL or the London Set"
            )

    def take(self, picks: np.typing.NDArray[np.intp], views: np.typing.NDArray[np.intp]) -> Tensor:
        """`views` is [n, k]: which of the five to take of each sitting."""
        heads = spoil.signed(send(self.store.heads[self.rows[picks][:, None], views], self.device))
        return resize(heads.flatten(0, 1), self.size).unflatten(0, views.shape)


class Pair(NamedTuple):
    photo: Tensor
    known: Tensor
    view: Tensor
    target: Tensor


class Crowd(Canvas):
    def __init__(self, sittings: Sittings, net: Turner) -> None:
        super().__init__(sittings.size, sittings.device)
        self.sittings, self.net = sittings, net
        labels = sittings.store.face_labels
        fit = (
            (abs(labels["yaw"]) < 8) & (abs(labels["pitch"]) < 12) & (labels["sharpness"] > 0) & (labels["natural"] > 0)
        )
        fit &= ~(labels["age"] < 8) & ~(labels["glasses"] > 0.3)  # grafted glasses would streak across a profile
        self.donors = np.flatnonzero(fit & (labels["split"] == "train"))
        self.oval = self.ellipse(0.5, 0.61, 0.225, 0.27, 5)
        # For each view, how much of each pixel the frontal photo shows.
        seen = self.ellipse(0.42, 0.57, 0.17, 0.24, 5), self.ellipse(0.31, 0.56, 0.1, 0.2, 3) * 0.15, self.oval
        self.visible = torch.cat(seen)
        self.faces = torch.cat(
            [self.ellipse(0.47, 0.6, 0.25, 0.3, 5), self.ellipse(0.42, 0.58, 0.26, 0.3, 5), self.oval]
        )
        # Towards the ear the flow draws the photo out into streaks, which a target must not teach.
        near = self.ellipse(0.36, 0.59, 0.23, 0.31, 4), self.ellipse(0.27, 0.58, 0.17, 0.27, 2.5)
        self.unstretched = torch.cat([*near, torch.ones_like(self.oval)])
        napes = [(0.84, 0.72), (0.92, 0.74), (0.76, 0.74)]  # just clear of a bare neck in each view
        self.napes = torch.cat([self.ellipse(x, y, 0.04, 0.06, 4) for x, y in napes])

    @torch.no_grad()
    def draw(self, rng: np.random.Generator, n: int, done: float = 0.0) -> Pair:
        """`done` is the share of the run that has passed."""
        view = rng.choice(3, n, p=[0.46, 0.42, 0.12])
        views, tight = send(view, self.device), (rng.random(n) < TIGHT) | (view == FRONT)
        heads = self.sitters(rng, view)
        if some := np.flatnonzero(tight & (view != FRONT)).tolist():
            for _ in range(2):
                again = self.hides_hair(heads[some, 0], heads[some, 1], views[some])
                heads[some] = torch.where(again[:, None], self.sitters(rng, view[some]), heads[some])
        front, side = heads.unbind(1)
        half, grafting = slice((n + 1) // 2, None), len(self.donors) and n > 1
        if grafting:
            front[half, :3], side[half, :3] = self.graft(rng, front[half], side[half], views[half])
        spectacled, flow = rng.random(n) < GLASSES, self.net.template[views]
        if some := np.flatnonzero(spectacled & (view == 0)).tolist():  # only there do lenses follow the flow
            flow[some] = self.net.flow(front[some, :3], views[some])
        if some := np.flatnonzero(spectacled).tolist():
            front[some], side[some] = put_on_glasses(self, front[some], side[some], views[some], flow[some])
        if grafting:
            front[half], side[half] = let_hair_down(self, front[half], side[half], views[half], 0.4)
        front, side = self.restyle(front, side, views)
        front, side = self.glare(front, side, views)
        if some := np.flatnonzero((rng.random(n) < HATS) & ~tight & (done < HATS_OFF)).tolist():
            front[some], side[some] = put_on_hats(self, front[some], side[some], views[some])
        photo, known = self.photograph(front, views, send(tight, self.device).view(-1, 1, 1, 1))
        return Pair(photo, known, views, side[:, :3])

    def sitters(self, rng: np.random.Generator, view: np.typing.NDArray[np.intp]) -> Tensor:
        """A front and a left view of each: the right one in a mirror for half of them."""
        n = len(view)
        mirror = rng.random(n) < 0.5
        slots = np.where(mirror, np.array([3, 4, 2])[view], np.array([1, 0, 2])[view])
        heads = self.sittings.take(rng.integers(len(self.sittings.rows), size=n), np.stack([np.full(n, 2), slots], 1))
        return torch.where(send(mirror, self.device).view(-1, 1, 1, 1, 1), heads.flip(4), heads)

    def graft(self, rng: np.random.Generator, front: Tensor, side: Tensor, view: Tensor) -> tuple[Tensor, Tensor]:
        """Puts another face on the photo, and carries the change into the target along the network's own flow."""
        donors = self.sittings.store.faces[rng.choice(self.donors, len(front))]
        box = FACE.over(HEAD.eyes, HEAD.mouth)
        span, left, top = (round(v * self.size) for v in (box.side.real, box.corner.real, box.corner.imag))
        face = F.interpolate(spoil.signed(send(donors, self.device)), span, mode="bicubic", antialias=True)
        face = F.pad(face, (left, self.size - span - left, top, self.size - span - top), mode="replicate") + 1
        host, target = front[:, :3] + 1, side[:, :3] + 1
        host_skin, face_skin = ((x * self.ellipse(0.5, 0.61, 0.13, 0.15, 5)).mean((2, 3), True) for x in (host, face))
        face = (face * host_skin / (face_skin + 1e-3)).clamp(0, 2)
        flow = self.net.flow(front[:, :3], view)
        new, old, inside = warp(torch.cat([face, host, self.oval.expand(len(face), -1, -1, -1)], 1), flow).split(3, 1)
        inside = inside * (side[:, 3:] + 1) / 2

        def blur(x: Tensor, cells: int) -> Tensor:
            return resize(resize(x, min(cells, self.size)), self.size)

        exact = new * (blur(target * inside, 8) + 0.02) / (blur(old * inside, 8) + 0.02)
        loose = (
            target * (blur(new, 32) + 0.1) / (blur(old, 32) + 0.1)
            + 0.7 * (new - blur(new, 32)) * self.visible[1] / 0.15
        )
        profile = view.view(-1, 1, 1, 1) == 1
        inside = inside * self.unstretched[view]
        carried = torch.where(profile, loose, exact).clamp(0, 2)
        return host.lerp(face, self.oval) - 1, target.lerp(carried, inside) - 1

    def restyle(self, front: Tensor, side: Tensor, view: Tensor) -> list[Tensor]:
        """The same new light, colours, shirt and proportions for both views. A turn keeps each row at its height."""
        n = len(front)
        light = self.smooth(n, 3, 3) * 0.16 + (self.rand(n) * 2 - 1) ** 3 * 0.5 * ((self.x - 0.5) * 12).tanh()
        gamma, gain = torch.randn_like(self.rand(2, n)) * 0.2 + torch.randn(2, n, 3, 1, 1, device=self.device) * 0.06
        lift, colour = self.rand(n) ** 4 * 0.5 * (1 + gamma), (self.rand(n) > 0.05) * (0.8 + 0.6 * self.rand(n))
        shirt = self.dye(n, 1.3)
        rows = self.smooth(n, 6, 1) * 0.022 * (self.y - HEAD.eyes.imag).abs().mul(5).clamp(max=1.5)
        wide, turned = self.smooth(n, 4, 1) * 0.05, warp(light, self.net.template[view])
        narrow = wide * torch.where(view == FRONT, 1, 0.4).view(-1, 1, 1, 1)
        styled, collar = [], ((self.y - 0.85) * 25).clamp(0, 1)
        for image, lamp, stretch, face in ((front, light, wide, self.oval), (side, turned, narrow, self.faces[view])):
            rgb, alpha = (image / 2 + 0.5).split(3, 1)
            own = (1 - (1 - rgb) / alpha.clamp(min=0.02)).clamp(1e-3, 1)
            grey = own.mean(1, True)
            # Pale wall that the matte left between strands of hair must not be relit as a haze.
            wall = ((own.amin(1, True) - 0.72) * 10).clamp(0, 1) * ((own[:, 2:] - own[:, :1] + 0.06) * 30).clamp(0, 1)
            alpha = alpha * (1 - wall * (1 - collar) * (1 - face))
            cloth = ((own[:, 2:] - own[:, :1] + 0.06) * 20).clamp(0, 1) * ((grey - 0.5) * 8).clamp(0, 1) * collar
            new = (own.log() * gamma.exp() + gain * 0.7 + lamp - 0.04).exp() + lift * (1 - grey * 2.5).clamp(
                min=0
            ) * grey.sqrt()
            new = new.mean(1, True).lerp(new, colour).lerp(own * shirt, cloth).clamp(0, 1)
            image = torch.cat([1 + (new - 1) * alpha, alpha], 1) * 2 - 1
            styled.append(warp(image, torch.cat([stretch * (self.x * 2 - 1), rows], 1)))
        return [
            raise_shoulders(self, styled[0], shirt * 0.85, (self.rand(n) < 0.5) & (view != FRONT).view(-1, 1, 1, 1)),
            styled[1],
        ]

    def hides_hair(self, front: Tensor, side: Tensor, view: Tensor) -> Tensor:
        """Whether hair hangs behind the neck with no sign of it beside the jaw. Tight crops of such heads would teach
        the network to give everyone the ghost of a ponytail."""

        def filled(head: Tensor, place: Tensor) -> Tensor:
            return ((head[:, 3:] > 0) * place).sum((2, 3), True) / place.sum((2, 3), True)

        return (filled(side, self.napes[view]) > 0.25) & (filled(front, self.ellipse(0.76, 0.74, 0.04, 0.06, 4)) < 0.6)

    def glare(self, front: Tensor, side: Tensor, view: Tensor) -> tuple[Tensor, Tensor]:
        """Highlights that burn out parts of the face. They stay on the face, and do not spread to the ear."""
        n = len(front)
        spots = self.smooth(n, 5, 7) + 0.4 * self.smooth(n, 16, 16) + 7 * (self.x - 0.5).abs() - 1.2
        spots = spots.clamp(0, 0.9) * self.ellipse(0.5, 0.54, 0.29, 0.33, 6) * self.rand(n) * (self.rand(n) < GLARE)
        turned = warp(spots, self.net.template[view]) * self.unstretched[view]
        turned = turned * torch.where(view == 1, 0.4, 1).view(-1, 1, 1, 1)

        def lit(head: Tensor, light: Tensor) -> Tensor:
            return torch.cat([((head[:, :3] + 1) * (1 + light) + 0.5 * light - 1).clamp(max=1), head[:, 3:]], 1)

        return lit(front, spots), lit(side, turned)

    def photograph(self, front: Tensor, view: Tensor, tight: Tensor) -> tuple[Tensor, Tensor]:
        """The photo alone: misaligned, soft or noisy, with some background left, a cheek hidden, or cropped."""
        n, (photo, alpha) = len(front), front.split(3, 1)
        frontal = view.view(-1, 1, 1, 1) == FRONT
        junk = (self.rand(n) < 0.3) * (self.smooth(n, 4, 4) * 2).clamp(0, 1) * (1 - alpha) / 2
        photo = photo.lerp(resize(resize(photo.flip(0, 2), 16), self.size), junk * (self.y > 0.55 * self.rand(n)))
        rim = self.ellipse(0.5, 0.66, 0.29, 0.27, 6) * (1 - self.ellipse(0.5, 0.58, 0.2, 0.26, 6))
        rim = rim * (((self.x - 0.5).abs() - 0.14) * 30).clamp(0, 1)  # the chin stays, or beards would be shaved
        strands = ((self.smooth(n, 4, 12) + self.smooth(n, 3, 3) - 0.5) * 4).clamp(0, 1)
        cover = (photo + 1) * (self.rand(n) * 1.3 + 0.1 * self.smooth(n, 4, self.size // 4)) - 1
        photo = photo.lerp(cover.clamp(-1, 1), rim * strands * (alpha + 1) / 2 * (self.rand(n) < 0.35) * ~frontal)
        zoom, turn, dx, dy = torch.randn_like(self.rand(4, n)) * ~frontal
        u, v = self.x * 2 - 1, self.y * 2 - 1
        photo = warp(
            photo,
            torch.cat(
                [zoom * 0.015 * u - turn * 0.02 * v + dx * 0.008, turn * 0.02 * u + zoom * 0.015 * v + dy * 0.006], 1
            ),
        )
        photo = photo.lerp(resize(resize(photo, self.size // 2), self.size), (self.rand(n) * 2 - 1).clamp(min=0))
        box = FACE.over(HEAD.eyes, HEAD.mouth)
        depth = (self.rand(4, n) * 2 + (self.rand(n) < 0.5)).clamp(max=1)
        a, b, c, d = depth * torch.where(tight, 1, 0.5 * self.rand(n) * (self.rand(n) < 0.5))
        known = (self.x > box.corner.real * a) & (1 - self.x > box.corner.real * b)
        known = known & (self.y > box.corner.imag * c) & (1 - self.y > (1 - box.corner.imag - box.side.real) * d)
        return torch.where(known, spoil.grain(photo, 0.03), 1), feather(known.float())
