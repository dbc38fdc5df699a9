"""Lifts a head off its background."""

import numpy as np
from PIL import Image

from manyfaces.models.folder import Model
from manyfaces.photo.frame import on_white
from manyfaces.photo.pixels import Planes, resized, to_planes

HAZE = 0.06  # the matte is stretched by this at both ends, so that a background is pure white and a face is solid


def alpha(head: Image.Image, matte: Model) -> Planes:
    """How much of each pixel is the person, [1, size, size] at the model's size, for an RGBA cut of the head frame."""
    head = head.resize((matte.size, matte.size), Image.Resampling.LANCZOS)
    share = matte.run("matte", head=to_planes(on_white(head))[None])[0][0]
    return ((share - HAZE) / (1 - 2 * HAZE)).clip(0, 1)


def whiten(head: Image.Image, share: Planes) -> Planes:
    """The head on white, at its own size, given its matte at any size.

    A pixel of hair holds some of the old background. Subtracting the background's local colour, in place of only
    fading the pixel, keeps that colour out of the result (Forte and Pitié, 2021).
    """
    planes = to_planes(head)
    image, inside = planes[:3], (planes[3:] + 1) / 2
    coarse = resized(planes, share.shape[-1])
    weights = np.concatenate([share, 1 - share]) ** 2 * (coarse[3] + 1) / 2 + 1e-4
    sums = resized(np.concatenate([coarse[:3] * weights[0], coarse[:3] * weights[1], weights]), 24)
    person, wall = np.split(resized(np.concatenate([sums[:3] / sums[6], sums[3:6] / sums[7]]), head.width), 2)
    share = resized(share, head.width, Image.Resampling.BICUBIC).clip(0, 1)
    person += share * (image - share * person - (1 - share) * wall)
    return 1 + (person.clip(-1, 1) - 1) * share * inside
