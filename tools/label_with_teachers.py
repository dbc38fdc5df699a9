"""Model-labels photos for the finder and matte recipes, with YuNet and MediaPipe as teachers.

The teachers pin old libraries, so run this in an environment of its own, on Python 3.11:

    pip install mediapipe==0.10.21 yuface
    python tools/label_with_teachers.py faces|heads|scenes LIST.txt OUT.jsonl

LIST.txt names one image a line. `faces` are crops of one face, `heads` also get a person mask
(written beside OUT), and `scenes` get only a list of the faces in them. docs/training.md
describes the output.
"""

import json
import sys
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
import yuface

# Mesh vertices, in the order of manyfaces.photo.landmarks: the middle line, then each
# point on the image's left, then its mirror image.
MIDDLE = [10, 168, 1, 2, 0, 13, 14, 17, 152]
LEFT = [33, 133, 61, 159, 145, 70, 105, 107, 129, 54, 234, 58, 136, 149]
RIGHT = [263, 362, 291, 386, 374, 300, 334, 336, 358, 284, 454, 288, 365, 378]

mesh = mp.solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True)
segmenters = [mp.solutions.selfie_segmentation.SelfieSegmentation(kind) for kind in (0, 1)]


def yunet(rgb: np.ndarray, side: int, confidence: float) -> list[tuple[float, np.ndarray]]:
    """Score and five points (eyes, nose, mouth corners) of each face, seen at a longer side of `side`."""
    scale = side / max(rgb.shape)
    small = cv2.resize(rgb[..., ::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    scores, _, marks = yuface.detect(small, conf=confidence)
    return [(float(s), (m.reshape(5, 2) + 0.5) / scale) for s, m in zip(scores, marks, strict=True)]


def anchors(five: np.ndarray) -> np.ndarray:
    return np.array([five[:2].mean(0), five[3:].mean(0)])


def from_mesh(rgb: np.ndarray) -> dict | None:
    found = mesh.process(rgb).multi_face_landmarks
    if not found:
        return None
    p = np.array([(m.x, m.y, m.z) for m in found[0].landmark]) * len(rgb)
    across, down = p[263] + p[454] - p[33] - p[234], p[152] - p[10]
    across, down = across / np.linalg.norm(across), down / np.linalg.norm(down)
    corners = (p[61] + p[291]) / 2
    lift = ((p[0] + p[13]) / 2 - corners) @ down
    smile = (np.linalg.norm(p[291] - p[61]) + 1.5 * lift) / np.linalg.norm(p[263] - p[33])
    return {
        "anchors": np.array([p[[33, 133, 263, 362], :2].mean(0), corners[:2]]),
        "points": p[MIDDLE + LEFT + RIGHT, :2],
        "yaw": np.degrees(np.arcsin(across[2])),  # positive with the nose to the image's right
        "pitch": np.degrees(np.arcsin(down[2])) - 7,  # the mesh reads 7 degrees on a level head
        "smile": (smile - 0.47) / 0.2,
    }


def label_face(rgb: np.ndarray) -> dict | None:
    """The mesh where it agrees with YuNet on the central face; for a side view, YuNet alone."""
    pad = len(rgb) // 4
    padded = cv2.copyMakeBorder(rgb, *[pad] * 4, cv2.BORDER_REPLICATE)
    found = yunet(padded, 160, 0.6)
    if not found:
        return None
    five = min((f for _, f in found), key=lambda f: np.linalg.norm(f.mean(0) - len(padded) / 2))
    rough = anchors(five)
    drop = np.linalg.norm(rough[1] - rough[0])
    eye_span = np.linalg.norm(five[1] - five[0]) / drop
    label = from_mesh(padded) if eye_span > 0.45 else None
    if label is None or np.abs(label["anchors"] - rough).max() > 0.2 * drop:
        if eye_span > 0.62:
            return None
        side = np.sign(five[2, 0] - rough[:, 0].mean())
        label = {"anchors": rough, "yaw": side * np.degrees(np.arccos(eye_span / 0.9))}
    for name in {"anchors", "points"} & label.keys():
        label[name] = label[name] - pad
    label["others"] = [anchors(f) - pad for _, f in found if f is not five]
    return label


def person_mask(rgb: np.ndarray) -> np.ndarray:
    """The mean of both selfie models, each on the image and on a mirrored, wider copy."""
    side, masks = len(rgb), []
    big = cv2.resize(rgb, (256, 256), interpolation=cv2.INTER_CUBIC)
    wide = cv2.copyMakeBorder(big[:, ::-1], 32, 0, 32, 32, cv2.BORDER_REPLICATE)
    for segmenter in segmenters:
        masks.append(segmenter.process(big).segmentation_mask.copy())
        masks.append(segmenter.process(wide).segmentation_mask[32:, 32:-32][:, ::-1].copy())
    return (cv2.resize(np.mean(masks, 0), (side, side), interpolation=cv2.INTER_AREA) * 255).round()


def main(kind: str, listing: str, out: str) -> None:
    cv2.setNumThreads(1)
    with open(out, "w") as lines:
        for number, path in enumerate(Path(listing).read_text().splitlines()):
            rgb = np.ascontiguousarray(cv2.imread(path)[..., ::-1])
            if kind == "scenes":
                label = {"others": [anchors(f) for _, f in yunet(rgb, 384, 0.45)]}
            elif (label := label_face(rgb)) is None:
                continue
            if kind == "heads":
                mask = Path(out).with_suffix("") / f"{number}.png"
                mask.parent.mkdir(exist_ok=True)
                cv2.imwrite(str(mask), person_mask(rgb).astype(np.uint8))
                label["mask"] = str(mask)
            print(json.dumps({"file": path, **label}, default=lambda a: a.round(2).tolist()), file=lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
