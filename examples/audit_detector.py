"""Which faces does OpenCV's Haar cascade miss? Needs `pip install "opencv-python-headless<5" matplotlib`.

manyfaces dataset --identities 40 -o faces
python examples/audit_detector.py faces audit.png
"""

import csv
import sys
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np

SIDE = 48  # pixels of face that the detector is shown
LIGHT = {"As drawn": 1.0, "A third of the brightness": 1 / 3}
COLUMNS = {"sex": "Sex", "age_group": "Age", "race": "Race"}
CASCADE = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")


def found(photo: np.ndarray) -> bool:
    """Whether the detector boxes the face in the middle. Replace this to audit another."""
    boxes = CASCADE.detectMultiScale(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), scaleFactor=1.1, minNeighbors=5)
    return any(x < SIDE < x + w and y < SIDE < y + h and w > SIDE / 2 for x, y, w, h in boxes)


def photo(file: Path, light: float) -> np.ndarray:
    """A portrait ends at the hairline and the chin, and a detector expects some room around that."""
    face = cv2.resize(cv2.imread(str(file)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    framed = cv2.copyMakeBorder(face, *[SIDE // 2] * 4, cv2.BORDER_CONSTANT, value=(128, 128, 128))
    return cv2.convertScaleAbs(framed, alpha=light)


def rate(hits: np.ndarray, identities: np.ndarray) -> np.ndarray:
    """The percentage found, with its 95% interval. An identity's faces are alike, so identities are resampled."""
    each = np.array([100 * hits[identities == identity].mean() for identity in np.unique(identities)])
    resampled = np.random.default_rng(0).choice(each, (2000, len(each))).mean(1)
    return np.array([each.mean(), *np.percentile(resampled, [2.5, 97.5])])


def main(folder: Path, plot: Path) -> None:
    with open(folder / "train/metadata.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    labels = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    groups = {name: list(dict.fromkeys(labels[name])) for name in COLUMNS}
    widths = [len(names) for names in groups.values()]
    figure, axes = plt.subplots(
        1, len(groups), figsize=(9, 3.6), sharey=True, width_ratios=widths, layout="constrained"
    )
    for i, (condition, light) in enumerate(LIGHT.items()):
        hits = np.array([found(photo(folder / "train" / name, light)) for name in labels["file_name"]])
        for ax, (column, names) in zip(axes, groups.items(), strict=True):
            masks = [labels[column] == name for name in names]
            mean, low, high = np.transpose([rate(hits[mask], labels["identity"][mask]) for mask in masks])
            x = np.arange(len(names))
            ax.errorbar(x + 0.2 * i - 0.1, mean, [mean - low, high - mean], fmt="os"[i], capsize=3, label=condition)
            ax.set(xlim=(-0.5, len(names) - 0.5), xlabel=COLUMNS[column])
            ax.set_xticks(x, [name.capitalize() for name in names])
            ax.spines[["top", "right"]].set_visible(False)
            ax.grid(visible=True, axis="y", alpha=0.3)
            for name, *figures in zip(names, mean, low, high, strict=True):
                print("{:26} {:12} {:5.1f}% ({:.1f} to {:.1f})".format(condition, name, *figures))
    axes[0].set_ylabel("Faces found, % (95% interval)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(LIGHT), frameon=False)
    figure.suptitle(f"OpenCV {cv2.__version__} Haar cascade on {len(rows):,} synthetic faces from {rows[0]['model']}")
    figure.savefig(plot, dpi=120)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
