"""Times `edit` once its models are loaded, from a JPEG file to an image, and to another file. The target is a second
for 12 megapixels on 2 cores.

python benchmarks/edit.py [PHOTO]

The head of PHOTO, or else a generated one, is pasted into pictures of each size.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

import manyfaces
from manyfaces.models import runtime
from manyfaces.output import marking

# Each picture's size, and the share of its height that the head frame takes. The face is 0.57 of that.
CASES = [((1152, 864), 2 / 3), ((4000, 3000), 1 / 6), ((4000, 3000), 2 / 3), ((4000, 3000), 1), ((8000, 6000), 2 / 3)]
ROUNDS = 5


def main(scratch: Path) -> None:
    source = sys.argv[1] if sys.argv[1:] else manyfaces.portrait(1, age=25, yaw=0, pitch=0)
    head = manyfaces.views(source, size=1024)["front"]
    manyfaces.edit(head, age=70)
    print(f"median of {ROUNDS}, on {runtime.cores()} thread(s)")
    for (width, height), share in CASES:
        photo, side = Image.effect_noise((width, height), 12).convert("RGB"), round(height * share)
        photo.paste(head.resize((side, side)), (width // 8, (height - side) // 2))
        photo.save(scratch / "photo.jpg", quality=90)
        edits, wholes = [], []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            result = manyfaces.edit(scratch / "photo.jpg", age=70)
            edits.append(time.perf_counter() - start)
            marking.save({scratch / "aged.jpg": result}, force=True)
            wholes.append(time.perf_counter() - start)
        edit, whole = (statistics.median(times) * 1000 for times in (edits, wholes))
        print(f"{width * height / 1e6:3.0f} MP, head of {side:4} px {edit:7.0f} ms   written as JPEG {whole:5.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
