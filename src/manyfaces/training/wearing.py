"""Paints hats and glasses on sitters, alike in the photo and in the turned view. `dressing` describes the heads."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from manyfaces.nets.layers import resize
from manyfaces.nets.turner import FRONT
from manyfaces.photo.frame import HEAD
from manyfaces.training.dressing import Canvas, over, ramp
from manyfaces.training.machine import send

TURNS = (math.pi / 4, math.pi / 2, 0.0)  # of each view, in radians
EARS = (0.69, 0.58, 0.745)  # where the arm of a pair of glasses ends in each view
BRIDGE, SQUEEZE = 0.175, 3.0  # in a profile: where glasses begin, and how much narrower a lens looks


def _by_view(values: tuple[float, ...], view: Tensor) -> Tensor:
    return send(values, view.device)[view].view(-1, 1, 1, 1)


def put_on_glasses(canvas: Canvas, front: Tensor, side: Tensor, view: Tensor, flow: Tensor) -> tuple[Tensor, Tensor]:
    """Nearly half are sunglasses. Lenses follow `flow` into a three-quarter view, but a profile sees them edge on."""
    n, pixel = len(front), 1.3 / canvas.size
    dark = canvas.rand(n) < 0.45
    across, down = 0.083 + (0.017 + 0.018 * dark) * canvas.rand(n), 0.042 + 0.03 * canvas.rand(n) + 0.018 * dark
    middle, centre = (
        HEAD.eyes.imag + 0.25 * down + 0.02 * (canvas.rand(n) - 0.5),
        across + 0.012 + 0.016 * canvas.rand(n),
    )
    corners, thick = 2.2 + 2 * canvas.rand(n), 0.002 + 0.007 * canvas.rand(n) ** 1.5
    rim, lower = canvas.dye(n, 4), 1 - 0.8 * canvas.rand(n) ** 3
    tint, opacity = canvas.dye(n, 3) * 0.35, torch.where(dark, 0.75 + 0.25 * canvas.rand(n), 0.15 * canvas.rand(n))
    sheen = (canvas.smooth(n, 14, 14) - 0.6).clamp(0, 1) * 0.35 * canvas.rand(n)
    y, bar = canvas.y - middle, -0.45 * down

    def worn(head: Tensor, away: Tensor, seen: Tensor, ear: Tensor) -> Tensor:
        """`away` is how far each pixel lies from the nose in the photo, and `ear` is positive short of the ear."""
        aside = away - centre + 0.15 * y
        reach = ((aside / across).abs() ** corners + (y / down).abs() ** corners) ** (1 / corners)
        outside = (reach - 1) * torch.hypot(aside, y) / reach.clamp(min=1e-3)
        lens = ramp(-outside, pixel) * (reach < 1.5) * seen
        frame = ramp(thick - outside.abs(), pixel) * (reach > 0.5) * torch.where(y > 0, lower, 1)
        joins = ramp(thick * 1.1 - (y - bar).abs(), pixel) * (1 - lens) * ramp(ear, 0.03)
        head = over(head, (tint + sheen + 0.5 * sheen * ~dark) * 2 - 1, lens * (opacity + sheen).clamp(max=1))
        return over(head, (rim + 0.5 * sheen) * 2 - 1, torch.maximum(frame, joins) * seen)

    x = canvas.x.expand(n, 1, canvas.size, -1)
    photo = worn(front, (x - 0.5).abs(), torch.ones_like(x), EARS[FRONT] - 0.5 - (x - 0.5).abs())
    profile = view.view(-1, 1, 1, 1) == 1
    source = torch.where(profile, (x - BRIDGE) * SQUEEZE, x + resize(flow[:, :1].float(), canvas.size) / 2 - 0.5)
    ear = torch.minimum(_by_view(EARS, view) - x, source + centre)  # the far arm is hidden
    turned = worn(side, source.abs(), torch.where(profile, ramp(x - BRIDGE, pixel), 1), ear)
    return photo, torch.where(view.view(-1, 1, 1, 1) == FRONT, photo, turned)


def put_on_hats(canvas: Canvas, front: Tensor, side: Tensor, view: Tensor) -> tuple[Tensor, Tensor]:
    """A woollen hat, a peaked cap or a hat with a brim, fitted to the width of the head in each view."""
    n, x, y, pixel = len(front), canvas.x, canvas.y, 1.5 / canvas.size
    kind = canvas.rand(n)
    peak, brim = (kind < 0.4) * (0.13 + 0.08 * canvas.rand(n)), (kind > 0.7) * (0.04 + 0.12 * canvas.rand(n))
    edge, top = 0.3 + 0.09 * canvas.rand(n), 0.1 - 0.13 * canvas.rand(n) ** 2
    square, slope = 2 + 0.6 * canvas.rand(n) + 25 * brim * canvas.rand(n), 0.015 + 0.035 * canvas.rand(n)
    cloth, dye = _cloth(canvas, n)
    trim = torch.where(canvas.rand(n) < 0.7, dye, canvas.dye(n, 2)) * (0.6 + 0.5 * canvas.rand(n))
    shadow, droop, row = 0.6 * canvas.rand(n), 0.05 * canvas.rand(n), round(0.34 * canvas.size)

    def worn(head: Tensor, turn: Tensor) -> Tensor:
        solid = head[:, 3:, row : row + 1] > 0
        left, right = torch.where(solid, x, 0.4).amin(3, True), torch.where(solid, x, 0.6).amax(3, True)
        centre, radius = (left + right) / 2, (right - left) / 2 + 0.004
        up = ((edge - y) / (edge - top)).clamp(0, 1.1)
        half = radius * (1 - up**square).clamp(min=1e-6) ** (1 / square)
        along = ((x - centre) / half).clamp(-1, 1)
        around = along.asin() + turn  # 0 above the nose
        hem = edge + slope * (1 - around.cos())
        crown = ramp(1 - ((x - centre) / radius).abs() ** square - up**square, 0.04)
        grid = torch.cat([around / math.pi, (y - hem + 0.25).expand_as(around) * 4], 1).permute(0, 2, 3, 1)
        light = (0.65 + 0.35 * (1 - along**2).sqrt()) * (0.9 + 0.25 * up)
        colour = F.grid_sample(cloth, grid, padding_mode="border", align_corners=False) * light
        covered = ramp(hem - y, pixel)
        shade = 1 - shadow * ramp(hem + 0.02 + 0.3 * (peak + brim) - y, 0.08) * (head[:, 3:] + 1) / 2
        head = torch.cat([(head[:, :3] + 1) * shade - 1, head[:, 3:]], 1)
        bare = F.pad(torch.ones_like(head[:, :3]), (0, 0, 0, 0, 0, 1), value=-1.0)
        head = over(head.lerp(bare, covered * (1 - crown)), colour * 2 - 1, crown * covered)

        middle = centre - turn.sin() * (peak > 0) * (0.55 * radius + 0.5 * peak)
        wide = torch.where(peak > 0, (0.45 * radius + 0.5 * peak).lerp(0.92 * radius, turn.cos()), radius + brim)
        out = (x - middle) / wide
        line = hem - 0.012 + droop * (out - turn.sin() * (peak > 0) * 0.6) ** 2 * 0.6
        deep = (0.018 + 0.1 * (peak + brim)) * (1 - out**2).clamp(min=0).sqrt()
        share = ramp(deep - (y - line).abs(), pixel) * ramp(1 - out.abs(), 0.02) * (peak + brim > 0)
        return over(head, trim * (1 - 9 * (y - line)).clamp(0.5, 1.2) * 2 - 1, share)

    return worn(front, torch.zeros_like(edge)), worn(side, _by_view(TURNS, view))


def _cloth(canvas: Canvas, n: int) -> tuple[Tensor, Tensor]:
    """A hat's cloth, unrolled with its front in the middle and its hem at the bottom, and its main colour."""
    dye, other, x, y = canvas.dye(n, 1.7), canvas.dye(n, 0.7), canvas.x, canvas.y
    ribs = torch.sin(x * (150 + 150 * canvas.rand(n))) * (canvas.rand(n) < 0.3) * 0.12
    weave = canvas.smooth(n, 6, 12) * 0.1 + canvas.smooth(n, 48, 64) * 0.2 * canvas.rand(n) ** 2 + ribs
    bands = (canvas.smooth(n, 10, 1) > 0.5) * (canvas.rand(n) < 0.3)
    badge = canvas.ellipse(0.5, 0.7, 0.07, 0.17, 6) * (canvas.smooth(n, 20, 60) > 0) * (canvas.rand(n) < 0.45)
    cuff = 1 - 0.3 * (canvas.rand(n) < 0.5) * ramp(0.015 - (y - 0.7 - 0.2 * canvas.rand(n)).abs(), 0.02)
    return dye.lerp(other, torch.maximum(bands.float(), badge)) * weave.exp() * cuff, dye
