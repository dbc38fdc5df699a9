"""Small stores of drawn faces, whose attributes a test can read back from the pixels."""

from contextlib import ExitStack

import numpy as np
from PIL import Image, ImageDraw

from manyfaces.data.cutting import CutFace, CutHeads
from manyfaces.data.labels import Entry
from manyfaces.data.store import StoreWriter
from manyfaces.photo.landmarks import POINT_COUNT

SIZE = 32


def face(rng, sex, race):
    """A woman has a red band across the top, and a man a blue one. Race sets how light the disc is."""
    image = Image.new("RGB", (SIZE, SIZE), tuple(rng.integers(60, 200, 3)))
    draw, level = ImageDraw.Draw(image), {"white": 220, "black": 60}[race]
    draw.ellipse((6, 8, 26, 30), (level,) * 3)
    draw.rectangle((0, 0, SIZE, 5), (230, 30, 30) if sex == "female" else (30, 30, 230))
    return image


def head(colour, view):
    """A disc of the sitter's colour, with a nose on the side that it faces."""
    image = Image.new("RGBA", (SIZE, SIZE), (255, 255, 255, 0))
    draw, nose = ImageDraw.Draw(image), 16 + 6 * (view - 2)
    draw.ellipse((8, 6, 24, 28), (*colour, 255))
    draw.rectangle((nose - 3, 15, nose + 3, 20), (20, 20, 20, 255))
    return image


def store(folder, seed=0):
    rng = np.random.default_rng(seed)
    folder.mkdir()
    with ExitStack() as stack:
        writer = StoreWriter(folder, SIZE, stack)
        for i in range(96):
            sex, race, name = ("male", "female")[i % 2], ("white", "black")[i // 2 % 2], f"drawn/{i}"
            entry = Entry(name, folder, name, "test" if i >= 80 else "train", {"sex": sex, "race": race})
            points = (rng.normal(0.5, 0.01, 2 * POINT_COUNT).astype(np.float32)).view(np.complex64)
            measures = {"yaw": 10.0, "pitch": 0.0, "smile": 0.0, "sharpness": 0.6, "natural": 1.0}
            writer.add(CutFace(entry, face(rng, sex, race), points, measures))
            if i % 4 == 0:
                colour = tuple(rng.integers(60, 220, 3))
                writer.add(CutHeads(entry, [head(colour, view) for view in range(5)], 0))
        writer.finish()
    return folder
