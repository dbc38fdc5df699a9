"""An identity's images: portraits, on a plain background if asked, and their views."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageColor

from manyfaces import turning
from manyfaces.errors import PhotoError
from manyfaces.models.folder import Model
from manyfaces.output import marking
from manyfaces.photo import matting
from manyfaces.photo.frame import FACE, HEAD, Square
from manyfaces.photo.pixels import to_image
from manyfaces.sets.plan import Plan


def images(plan: Plan, number: int) -> Iterator[Image.Image]:
    """A marked image for each of the plan's slots."""
    identity = plan.identity(number)
    for face in identity.draw(plan.design.faces(identity.seed)):
        yield on_plain(face, plan.background, plan.models["matte"]) if plan.background else face
        if plan.views:
            yield from views(face, plan.models).values()


def _head(face: Image.Image) -> Square:
    """The head frame on a portrait. The generator puts every face in one place, so nothing has to be found."""
    return HEAD.over(FACE.eyes * face.width, FACE.mouth * face.width)


def on_plain(face: Image.Image, colour: str, matte: Model) -> Image.Image:
    head = _head(face)
    whole = Image.fromarray(matting.alpha(head.cut(face, matte.size), matte)[0])
    start, end = ((corner - head.corner) / head.side * matte.size for corner in (0, complex(*face.size)))
    box = start.real, start.imag, end.real, end.imag
    share = np.array(whole.resize(face.size, Image.Resampling.BILINEAR, box))[None]
    below_white = np.array(ImageColor.getrgb(colour), np.float32)[:, None, None] / 127.5 - 2
    plain = to_image(matting.whiten(face.convert("RGBA"), share) + below_white * (1 - share))
    return marking.mark(plain, marking.GENERATED, marking.record_of(face) | {"background": colour})


def views(face: Image.Image, models: dict[str, Model]) -> turning.Views:
    """What `manyfaces.views` gives. A face that it refuses is turned all the same, from the generator's own frame:
    leaving it out would upset the balance, and replacing it would keep only faces that one finder likes."""
    try:
        return turning.views(face, model=[models[kind].folder for kind in turning.KINDS])
    except PhotoError:
        size = models["views"].size
        return turning.views_of_head(_head(face).cut(face, size), models, size, marking.record_of(face), faces=1)
