"""An animation of one face as its attributes, or its seed, change."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from manyfaces.attributes import Category, Layout, Scale, Value, Vector, number_in
from manyfaces.errors import OutputError, SettingError
from manyfaces.models.folder import Models
from manyfaces.output import files, marking
from manyfaces.output.files import StrPath
from manyfaces.portraits import Identity

FORMATS = {".webp": "WEBP", ".gif": "GIF"}
FRAMES, FPS = (2, 1000), (1, 50)  # browsers slow down any quicker GIF

Stop = tuple[Identity, dict[str, Value]]


class Morph:
    """`frames` are marked Pillow images from start to end. A notebook plays them."""

    def __init__(self, stops: Sequence[Stop], frames: int, fps: float, bounce: bool) -> None:
        if not isinstance(count := number_in("frames", frames, FRAMES), int):
            raise SettingError(f"frames must be a whole number, not {frames!r}")
        self.seed, self.fps, self.bounce = stops[0][0].seed, number_in("fps", fps, FPS), bounce
        record = {"morph": [identity.record(attributes) for identity, attributes in stops]}
        eased = (1 - np.cos(np.linspace(0, np.pi, count))) / 2  # lingers at both ends
        self.frames = [marking.mark(_frame(stops, float(t)), marking.GENERATED, record) for t in eased]

    def encode(self, format: str = "WEBP") -> bytes:
        """The looping, marked animation as the bytes of a WEBP or GIF file."""
        first, *rest = self.frames + (self.frames[-2:0:-1] if self.bounce else [])
        if format == "GIF":
            return _gif([first, *rest], 10 * round(100 / self.fps))
        return marking.encode(first, format, save_all=True, append_images=rest, duration=round(1000 / self.fps), loop=0)

    def save(self, path: StrPath, *, force: bool = False) -> Path:
        """Writes a .webp or .gif file, whole or not at all. Only `force` replaces one."""
        path = Path(path).expanduser()
        files.write(path, self.encode(check_output(path, force)))
        return path

    def _repr_html_(self) -> str:
        return f'<img alt="A synthetic face" src="data:image/webp;base64,{b64encode(self.encode()).decode()}">'


def check_output(path: Path, force: bool) -> str:
    """The format for a file that may be written."""
    if path.suffix.lower() not in FORMATS:
        raise OutputError(f"{path}: the name must end in {' or '.join(FORMATS)}")
    files.refuse_existing([path], force)
    return FORMATS[path.suffix.lower()]


def morph(
    seed: int | None = None,
    *,
    along: str | None = None,
    to: Mapping[str, Value] | None = None,
    to_seed: int | None = None,
    frames: int = 40,
    fps: float = 20,
    bounce: bool = True,
    variety: float | None = None,
    size: int | None = None,
    model: Models = None,
    **attributes: Value | None,
) -> Morph:
    """Animates the face that `portrait(seed, **attributes)` draws.

    `along` sweeps one attribute through its whole range; `to` gives the attributes at the end, and `to_seed` the seed.
    With none of them, the face ages. `bounce` plays it back again, so that it loops without a jump.
    """
    return Morph(route(Identity(seed, variety, model, size), attributes, along, to or {}, to_seed), frames, fps, bounce)


def route(
    start: Identity, given: Mapping[str, Value | None], along: str | None, to: Mapping[str, Value], to_seed: int | None
) -> list[Stop]:
    """The portraits that an animation passes through."""
    layout = start.layout
    given, to = layout.check(given), layout.check(to)
    if to or to_seed is not None:
        if along is not None:
            raise SettingError("along sweeps one attribute, so it cannot be combined with an end to morph to")
        end = start if to_seed is None else start.with_seed(to_seed)
        first, last = start.attributes(**given), end.attributes(**{**given, **to})
        if start.seed == end.seed and np.array_equal(layout.encode(first), layout.encode(last)):
            raise SettingError(f"nothing would change: seed {start.seed} starts with those attributes already")
        return [(start, first), (end, last)]
    if along is None:
        along = min(layout.settable, key=lambda name: not isinstance(layout.settable[name], Scale), default=None)
    if along not in layout.settable:
        raise SettingError(f"along must be one of {', '.join(layout.settable)}, not {along!r}")
    if along in given:
        raise SettingError(f"a morph along {along} shows its whole range; to start at {given[along]}, give an end too")
    c = layout.settable[along]
    values = c.groups if isinstance(c, Category) else c.limits or ()
    if len(values) < 2:
        raise SettingError(f"nothing would change: this model has only one {along}")
    return [(start, start.attributes(**given, **{along: value})) for value in values]


def _frame(stops: Sequence[Stop], t: float) -> Image.Image:
    leg = min(int(t * (len(stops) - 1)), len(stops) - 2)
    (start, first), (end, last), t = stops[leg], stops[leg + 1], t * (len(stops) - 1) - leg
    inputs = start.inputs()
    if end.seed != start.seed:
        # Along a circle, two independent normal vectors mix into a third; a straight line would fade the middle.
        a, b, target = np.float32(np.sin((1 - t) * np.pi / 2)), np.float32(np.sin(t * np.pi / 2)), end.inputs()
        inputs |= {name: a * inputs[name] + b * target[name] for name in ("latent", "noise")}
    (pixels,) = start.model.run("draw", condition=_condition(start.layout, first, last, t)[None], **inputs)
    return start.sized(pixels[0])


def _condition(layout: Layout, first: Mapping[str, Value], last: Mapping[str, Value], t: float) -> Vector:
    """Categories blend. Numbers move as numbers, so that a face passes through middle age on its way to old."""
    moved: dict[str, Any] = {}
    for name, c in layout.settable.items():
        if not isinstance(c, Category) and first[name] != last[name]:
            a, b = (c.number(x[name]) if isinstance(c, Scale) else float(x[name]) for x in (first, last))
            moved[name] = (1 - t) * a + t * b
    before, after = (layout.encode({**x, **moved}) for x in (first, last))
    return before + np.float32(t) * (after - before)


def _gif(frames: Sequence[Image.Image], milliseconds: int) -> bytes:
    sample = Image.fromarray(np.concatenate([np.asarray(frame) for frame in frames[:: 1 + len(frames) // 16]]))
    palette = sample.quantize(256, kmeans=200)  # one for all frames, and no dither, or still parts would flicker
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    Image.Image.save(
        first, content := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0
    )
    # XMP's application extension, before the file's last byte. The packet is not cut into blocks: a reader that takes
    # it for blocks lands somewhere on the descending ramp, and every step of that leads to the terminator.
    extension = b"\x21\xff\x0bXMP DataXMP" + frames[0].info["xmp"] + bytes([1, *range(255, -1, -1), 0])
    return content.getvalue()[:-1] + extension + b";"
