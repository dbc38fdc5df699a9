"""The enlarger beside a Lanczos resize, on a store's held-out faces. Needs the `train` extra.

    python benchmarks/enlarger.py STORE [MODEL]

Each face is shrunk to 200 px, as UTKFace's are, brought to half the store's size, and doubled again.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from manyfaces.data.store import Store
from manyfaces.models import folder
from manyfaces.nets import features
from manyfaces.photo.pixels import to_image, to_planes

LANCZOS = Image.Resampling.LANCZOS


def main(path: Path, model: Path | None = None) -> None:
    store, enlarger = Store(path), folder.load("enlarger", model)
    look, size = features.on_arrays(features.resnet50(store.size)), store.size
    figures: dict[str, list[list[float]]] = {"enlarger": [], "Lanczos": []}

    def described(face: Image.Image) -> tuple[np.ndarray, np.ndarray, float]:
        planes = to_planes(face)
        maps = look(planes[None])[1][0]
        detail = planes - to_planes(face.reduce(2).resize(face.size, LANCZOS))
        return planes, maps / np.linalg.norm(maps, axis=0), float(detail.std())

    for row in store.rows("faces", "test"):
        planes, maps, detail = described(true := Image.fromarray(store.faces[row]))
        soft = true.resize((200, 200), LANCZOS).resize((size // 2, size // 2), Image.Resampling.BICUBIC)
        learned = to_image(enlarger.run("enlarge", face=to_planes(soft)[None])[0][0])
        for name, face in (("enlarger", learned), ("Lanczos", soft.resize(true.size, LANCZOS))):
            got = described(face)
            psnr = 10 * np.log10(4 / np.square(got[0] - planes).mean())
            figures[name].append([psnr, np.square(got[1] - maps).sum(0).mean(), got[2] / detail])
    print(f"{len(figures['Lanczos'])} faces    PSNR   perceptual (ResNet-50)   finest detail, over the photo's")
    for name, rows in figures.items():
        print("{:10}{:6.1f}{:13.3f}{:25.2f}".format(name, *np.mean(rows, 0)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
