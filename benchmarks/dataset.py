"""How fast `manyfaces dataset` is beside the bare network, and its peak memory at two sizes. For Linux and macOS.

python benchmarks/dataset.py [--images 100 10000] [--model DIR]
"""

import argparse
import math
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from manyfaces.portraits import Identity
from manyfaces.sets import dataset

SECONDS = 5


def speed(draw: Callable[[], int]) -> float:
    """Faces a second, for a function that says how many it drew."""
    draw()
    start, faces = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < SECONDS:
        faces += draw()
    return faces / seconds


def network(model: str | None) -> tuple[str, float, float]:
    """The device, the graph's speed on inputs made beforehand, and the speed of marked images before encoding."""
    identity = Identity(0, model=model)
    faces, inputs, gpu = list(identity.cells().values()), identity.inputs(), identity.model.on_gpu("draw")
    batch = np.stack([identity.layout.encode(face) for face in (faces if gpu else faces[:1])])
    bare = speed(lambda: len(identity.model.run("draw", condition=batch, **inputs)[0]))
    return "GPU" if gpu else "CPU", bare, speed(lambda: len(list(identity.draw(faces))))


def export(images: int, model: str | None) -> tuple[int, float, float]:
    """The images of a whole export, their rate with the tables and the card included, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        cells = dataset(1, f"{folder}/warm-up", model=model).images  # loads the model
        start = time.perf_counter()
        done = dataset(math.ceil(images / cells), f"{folder}/set", model=model)
        rate = done.images / (time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return done.images, rate, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[100, 10_000], help="rounded up to whole identities")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    # A new process for each, so that each has its own peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        device, bare, drawn = pool.submit(network, arguments.model).result()
        print(f"{f'bare network, {device}':24} {bare:8.1f} faces/s")
        print(f"{'before encoding':24} {drawn:8.1f} faces/s {drawn / bare:5.0%}")
        for asked in arguments.images:
            images, rate, peak = pool.submit(export, asked, arguments.model).result()
            print(f"{f'set of {images:,} images':24} {rate:8.1f} faces/s {rate / bare:5.0%}   peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
