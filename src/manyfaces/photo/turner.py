"""Runs a view model's graphs on a head. docs/formats.md says what each graph must do."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from manyfaces.models.folder import Model
from manyfaces.photo import matting
from manyfaces.photo.pixels import Planes, resized, to_image, to_planes


def five_views(head: Image.Image, matte: Model, turner: Model) -> list[Image.Image]:
    """From the left profile to the right, for an RGBA cut of the head frame that is at least the model's size."""
    large = matting.whiten(head, matting.alpha(head, matte))
    small = resized(large, turner.size, Image.Resampling.LANCZOS)
    known = (resized(to_planes(head.getchannel("A")), turner.size) > 0.99).astype(np.float32)
    with ThreadPoolExecutor(1) as other:
        right = other.submit(_side, turner.paired, large, small, known, mirror=True)
        left = _side(turner.paired, large, small, known, mirror=False)
        return [*reversed(left), _front(turner, large, small, known), *right.result()]


def _unlined(planes: Planes) -> Planes:
    """Repeats the third row above it. A network's padding leaves a line on the top two, where there should be white."""
    planes[..., :2, :] = planes[..., 2:3, :]
    return planes


def _side(turner: Model, large: Planes, small: Planes, known: Planes, mirror: bool) -> list[Image.Image]:
    """The three-quarter view and the profile to the left, or in a mirror to the right."""
    across = slice(None, None, -1 if mirror else 1)
    large, small, known = (np.ascontiguousarray(x[None, ..., across]) for x in (large, small, known))
    images, *carriers = turner.run("right" if mirror and "right" in turner.graphs else "left", photo=small, known=known)
    turned = list(_unlined(images))
    if "enlarge" in turner.graphs and large.shape != small.shape:
        for i, (image, flow, gain) in enumerate(zip(*(x[:, None] for x in (images, *carriers)), strict=True)):
            turned[i] = turner.run("enlarge", image=image, flow=flow, gain=gain, photo=small, large=large)[0][0]
    return [to_image(planes[..., across]) for planes in turned]


def _front(turner: Model, large: Planes, small: Planes, known: Planes) -> Image.Image:
    """The photo's own pixels. Where its edge cuts through the head above the chin, the rest is painted."""
    above_chin = slice(turner.size * 3 // 4)
    beside_edge = abs(resized(resized(known, turner.size // 4), turner.size) - known) > 0.1
    if "front" in turner.graphs and (beside_edge & (small.min(0) < 0.8))[0, above_chin].sum() > turner.size / 4:
        drawn = turner.run("front", photo=small[None], known=known[None])
        painted, own = (resized(_unlined(x[0]), large.shape[-1]) for x in drawn)
        large = painted + (large - painted) * own
    return to_image(large)
