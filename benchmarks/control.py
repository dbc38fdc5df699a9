"""Sets one attribute at a time on 48 seeds, and measures what it reaches and what else moves.

    python benchmarks/control.py RECOGNISER [MODEL]

Each face is compared with its seed's at 35 years, frontal and unsmiling. The finder reads pose and smile, and the
editor age. Needs the `evaluate` extra.
"""

import sys

import numpy as np

import manyfaces
from manyfaces.editing.drawing import encoder_input
from manyfaces.evaluation import recogniser
from manyfaces.evaluation.faces import locate
from manyfaces.models import folder
from manyfaces.nets.editor import SEEN
from manyfaces.photo.reading import Photo

SEEDS, PLAIN = range(48), {"age": 35, "yaw": 0, "pitch": 0, "smile": 0}
SETTINGS = {"age": (8, 80), "yaw": (-35, 35), "smile": (1,), "glasses": (1,), "beard": (1,)}


def main(source: str, model: str | None = None) -> None:
    net, finder, editor = recogniser.load(source), folder.load("finder"), folder.load("editor")

    def read(**given: float) -> tuple[np.ndarray, np.ndarray]:
        readings, chips = [], []
        for seed in SEEDS:
            image = manyfaces.portrait(seed, model=model, **PLAIN | given)
            face = locate(pixels := np.asarray(image), finder)
            (years,) = editor.run("age", face=encoder_input(Photo("", image), face.square, SEEN)[None])
            readings.append([years.item(), face.yaw, face.pitch, face.smile])
            chips.append(net.chip(pixels, points=face.points))
        return np.array(readings), net.vectors(chips)

    plain, people = read()
    print(f"{'mean (mean change)':20}{''.join(f'{name:>16}' for name in PLAIN)}{'own seed nearest':>18}")
    print(f"{'plain':20}{''.join(f'{value:16.2f}' for value in plain.mean(0))}")
    for name, values in SETTINGS.items():
        for value in values:
            readings, vectors = read(**{name: value})
            cells = (f"{a:.2f} ({b:.2f})" for a, b in zip(readings.mean(0), abs(readings - plain).mean(0), strict=True))
            own = np.linalg.norm(vectors[:, None] - people, axis=2).argmin(1) == SEEDS
            print(f"{f'{name} {value}':20}{''.join(f'{cell:>16}' for cell in cells)}{own.mean():18.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
