"""Measures of one picture of a head against the true one, both in the head frame on white."""

import numpy as np
from scipy import ndimage
from skimage import color, metrics

from manyfaces.evaluation.faces import Pixels, Vectors

NOSE_TO_CHIN = (0.47, 0.85)  # heights in a profile's frame
SKIN_TONES = {"light": 41.0, "medium": 10.0, "dark": -np.inf}  # each begins above this individual typology angle


def pixel_scores(image: Pixels, truth: Pixels) -> dict[str, float]:
    """L1 on levels from 0 to 1, PSNR in decibels, and SSIM with the window of Wang et al. (2004)."""
    a, b = image / 255, truth / 255
    ssim = metrics.structural_similarity(
        a, b, data_range=1, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
    )
    return {"l1": abs(a - b).mean(), "psnr": -10 * np.log10(max(((a - b) ** 2).mean(), 1e-10)), "ssim": ssim}


def overlap(matte: Vectors, truth: Vectors) -> float:
    """The silhouettes' intersection over their union."""
    a, b = matte > 0.5, truth > 0.5
    return float((a & b).sum() / max((a | b).sum(), 1))


def outline_error(matte: Vectors, truth: Vectors) -> float:
    """For two left profiles: the mean distance from each one's nose-and-chin outline to the other's, in percent of
    the frame. A row without any head counts as one whose outline lies at the far side."""
    size, edges = len(truth), []
    top, bottom = (round(size * height) for height in NOSE_TO_CHIN)
    for solid in (matte > 0.5, truth > 0.5):
        behind = np.logical_or.accumulate(solid, 1)
        behind[:, -1] = True
        edges.append((behind & ~ndimage.binary_erosion(behind, border_value=1))[top:bottom])
    if not all(edge.any() for edge in edges):
        return 100.0
    apart = [ndimage.distance_transform_edt(~other)[own].mean() for own, other in (edges, edges[::-1])]
    return float(np.mean(apart) * 100 / size)


def skin_angle(front: Pixels) -> float:
    """The individual typology angle of the cheeks, in degrees (Chardon et al., 1991). Light skin has a high one."""
    rows, left, right = (
        slice(round(a * len(front)), round(b * len(front))) for a, b in ((0.56, 0.63), (0.35, 0.42), (0.58, 0.65))
    )
    lightness, _, yellow = np.median(color.rgb2lab(np.hstack([front[rows, left], front[rows, right]])), (0, 1))
    return float(np.degrees(np.arctan2(lightness - 50, abs(yellow))))


def skin_tone(angle: float) -> str:
    return next(name for name, least in SKIN_TONES.items() if angle > least)
