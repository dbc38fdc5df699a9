"""Times portraits and views beside their peers in one run, then whole commands. Needs the `train` extra, on Unix.

python benchmarks/speed.py
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from peers import FourUNets, StyleGAN2
from PIL import Image

import manyfaces
from manyfaces.models import folder
from manyfaces.nets.export import export
from manyfaces.nets.generator import Generator
from manyfaces.training.recipes.portraits_long import LONG

# A child inherits its parent's peak memory, so a fresh small process starts each command.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def race(*runners: Callable[[], object], rounds: int = 7) -> list[float]:
    """Each one's median milliseconds. They take turns, so that all meet the same machine."""
    times: list[list[float]] = [[] for _ in runners]
    for _ in range(rounds):
        for runner, own in zip(runners, times, strict=True):
            runner()  # lets the other's threads fall asleep
            for _ in range(3):
                start = time.perf_counter()
                runner()
                own.append((time.perf_counter() - start) * 1000)
    return [statistics.median(own) for own in times]


def beside(work: str, ours: Callable[[], object], peer: torch.nn.Module) -> None:
    with torch.inference_mode():
        mine, theirs = race(ours, peer.eval())
    print(f"{work:52}{mine:7.0f} ms   peer {theirs:4.0f} ms   {theirs / mine:.1f}x")


def command(work: str, *arguments: object) -> None:
    line = [sys.executable, "-c", MEASURE, sys.executable, "-m", "manyfaces", *map(str, arguments)]
    runs = [subprocess.run(line, check=True, capture_output=True).stdout.split() for _ in range(5)]
    seconds, peak = statistics.median(float(run[0]) for run in runs), max(int(run[1]) for run in runs)
    print(f"{work:52}{seconds * 1000:7.0f} ms   {peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB")


def main(scratch: Path) -> None:
    embedded, seeds = folder.load("portraits"), itertools.count()
    card = {key: embedded.card[key] for key in ("conditions", "variety")}
    export(Generator(condition=embedded.card["shape"]["condition"]), scratch / "256", card)
    beside("portrait, 256 px network", lambda: manyfaces.portrait(next(seeds), model=scratch / "256"), StyleGAN2(256))
    export(Generator(LONG.generator[:7], 128, embedded.card["shape"]["condition"], 0), scratch / "long", card)
    beside("portrait, long recipe's", lambda: manyfaces.portrait(next(seeds), model=scratch / "long"), StyleGAN2(256))
    twice = 2 * embedded.size
    beside(f"portrait, enlarged to {twice} px", lambda: manyfaces.portrait(next(seeds), size=twice), StyleGAN2(twice))
    beside(f"portrait, embedded {embedded.size} px", lambda: manyfaces.portrait(next(seeds)), StyleGAN2(embedded.size))

    head = manyfaces.views(manyfaces.portrait(1, yaw=0), size=512)["front"]
    (scratch / "photos").mkdir()
    for name, (width, height) in {"1": (1152, 864), "12": (4000, 3000), "48": (8000, 6000)}.items():
        photo = Image.effect_noise((width, height), 12).convert("RGB")
        photo.paste(head.resize((height * 2 // 3,) * 2), (width // 4, height // 4))
        photo.save(scratch / f"{name}.jpg", quality=90)
    for number in range(20):
        (scratch / "photos" / f"{number}.jpg").hardlink_to(scratch / "12.jpg")
    beside("views of a 1-megapixel JPEG, finder and matte too", lambda: manyfaces.views(scratch / "1.jpg"), FourUNets())
    for name, size in (("12", 256), ("48", 256), ("12", 1024)):
        (took,) = race(lambda name=name, size=size: manyfaces.views(scratch / f"{name}.jpg", size=size), rounds=2)
        print(f"{f'views of a {name}-megapixel JPEG at {size} px':52}{took:7.0f} ms")

    out = ["-o", scratch / "out", "--force"]
    command("manyfaces --help", "--help")
    command("manyfaces portrait", "portrait", "-o", scratch / "one.png", "--force")
    command("manyfaces grid", "grid", *out)
    command(f"manyfaces grid --size {twice}", "grid", "--size", twice, *out)
    command("manyfaces grid, 256 px network", "grid", "--model", scratch / "256", *out)
    command("manyfaces views, 12 megapixels", "views", scratch / "12.jpg", *out)
    command("manyfaces views, 20 such photos", "views", scratch / "photos", *out)
    command("manyfaces morph", "morph", "--seed", 1, "-o", scratch / "morph.webp", "--force")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
