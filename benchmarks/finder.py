"""Measures the finder on real photos that it has not seen.

    python benchmarks/finder.py PORTRAITS.jsonl [SCENES.jsonl]

Both files come from tools/label_with_teachers.py. Portraits count as frontal where the teacher reads a yaw and a pitch
within 20 degrees; scenes count where the teacher finds no face.
"""

import io
import json
import sys
from pathlib import Path

import numpy as np

from manyfaces.models.folder import load
from manyfaces.photo import finding, reading


def rows(file: str) -> list[dict]:
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def main(portraits: str, scenes: str | None = None) -> None:
    finder, errors, moves = load("finder"), [], []
    frontal = [row for row in rows(portraits) if abs(row["yaw"]) < 20 and abs(row.get("pitch", 0)) < 20]
    for row in frontal:
        photo, truth = reading.read(row["file"]), np.array(row["anchors"]) @ [1, 1j]
        drop, faces = abs(truth[1] - truth[0]), finding.find(photo, finder)
        if faces and (error := abs(faces[0].anchors - truth).mean() / drop) < 0.25:
            errors.append(error)
            photo.pixels.save(again := io.BytesIO(), "JPEG", quality=70)
            second = finding.find(reading.read(again.getvalue()), finder)
            moves.append(abs(second[0].points[:2] - faces[0].points[:2]).max() / drop if second else np.inf)
    print(f"found as the largest face: {len(errors)} of {len(frontal)} ({len(errors) / len(frontal):.1%})")
    print("in shares of the distance from eyes to mouth:")
    print(f"  distance from the teacher's points: mean {np.mean(errors):.3f}")
    print(
        f"  movement when saved again at quality 70: median {np.median(moves):.4f}, 99% {np.quantile(moves, 0.99):.4f}"
    )
    if scenes:
        empty = [row["file"] for row in rows(scenes) if not row["others"]]
        seen = sum(bool(finding.find(reading.read(file), finder)) for file in empty)
        print(f"scenes with a face that the teacher did not see: {seen} of {len(empty)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
