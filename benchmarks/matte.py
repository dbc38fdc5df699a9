"""Measures the matte beside MediaPipe's, on held-out people over new backgrounds.

    python benchmarks/matte.py CUTOUTS SCENES MEDIAPIPE_PYTHON

CUTOUTS holds RGBA heads on white in the head frame, named `*front*`. SCENES holds JPEGs that training never saw.
MEDIAPIPE_PYTHON is an interpreter that has mediapipe 0.10.21.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from manyfaces.models.folder import load
from manyfaces.photo import matting

BACKGROUNDS = 10
MEDIAPIPE = """
import sys, mediapipe, numpy
models = [mediapipe.solutions.selfie_segmentation.SelfieSegmentation(kind) for kind in (0, 1)]
numpy.save(sys.argv[1], [[m.process(x).segmentation_mask.copy() for x in numpy.load(sys.argv[1])] for m in models])
"""


def main(cutouts: str, scenes: str, python: str) -> None:
    rng, walls, photos, truths, edges = np.random.default_rng(0), sorted(Path(scenes).glob("*.jpg")), [], [], []
    for path in sorted(Path(cutouts).glob("*front*")):
        head = Image.open(path)
        pixels, mask = np.asarray(head, float), head.getchannel("A")
        edge = (
            np.asarray(mask.filter(ImageFilter.MaxFilter(9)), int) - np.asarray(mask.filter(ImageFilter.MinFilter(9)))
            > 32
        )
        for wall in rng.choice(walls, BACKGROUNDS, replace=False):
            behind = np.asarray(ImageOps.fit(Image.open(wall).convert("RGB"), head.size), float)
            photos.append(
                (pixels[..., :3] + (1 - pixels[..., 3:] / 255) * (behind - 255)).clip(0, 255).astype(np.uint8)
            )
            truths.append(pixels[..., 3] / 255)
            edges.append(edge)
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "photos.npy"), photos)
        subprocess.run([python, "-c", MEDIAPIPE, file], check=True, capture_output=True)
        general, landscape = np.load(file)
    ours = np.array([matting.alpha(Image.fromarray(photo).convert("RGBA"), load("matte"))[0] for photo in photos])
    truth, edge = np.array(truths), np.array(edges)
    hair = edge & (np.arange(truth.shape[1]) < 0.45 * truth.shape[1])[:, None]  # the outline above the eyes
    print(f"{len(photos)} photos{'mean error':>24}{'at edges':>10}{'at hair':>10}{'overlap':>10}{'we win':>10}")
    for name, alpha in {"manyfaces": ours, "MediaPipe general": general, "MediaPipe landscape": landscape}.items():
        error, overlap = (
            abs(alpha - truth),
            ((alpha > 0.5) & (truth > 0.5)).sum() / ((alpha > 0.5) | (truth > 0.5)).sum(),
        )
        wins = (abs(ours - truth).mean((1, 2)) < error.mean((1, 2))).sum()
        print(
            f"{name:24}{error.mean():10.4f}{error[edge].mean():10.3f}{error[hair].mean():10.3f}{overlap:10.3f}{wins:10}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
