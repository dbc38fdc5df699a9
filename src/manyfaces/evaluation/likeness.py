"""Whether generated faces copy training faces: each one's nearest, beside the nearest of held-out real faces.

Every face is searched for among all training faces and their mirror images, by thumbnails. Networks are too slow for
that, so they choose among the nearest thumbnails, for a part of the faces that includes the likeliest copies.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from manyfaces.evaluation import intervals
from manyfaces.evaluation.bench import Figures, Sample, stack
from manyfaces.evaluation.faces import Pixels, Vectors, batches, planes
from manyfaces.evaluation.real import RealFaces

SIDE, SHORTLIST, CLOSER_LOOKS, SUSPECTS, SHOWN, NEAR = 24, 6, 240, 12, 8, 0.05
SAME_PHOTO = 0.5  # between thumbnails: in UTKFace, most repeated photos lie below 0.3, and strangers above 0.7


def thumbnails(faces: Pixels) -> Vectors:
    """Grey edges of unit length, which brightness and contrast do not change."""
    grey = planes(faces, SIDE + 2).mean(1)
    around = grey[:, :-2, 1:-1] + grey[:, 2:, 1:-1] + grey[:, 1:-1, :-2] + grey[:, 1:-1, 2:]
    flat = (grey[:, 1:-1, 1:-1] - 0.225 * around).reshape(len(grey), -1)
    flat -= flat.mean(1, keepdims=True)
    return flat / np.linalg.norm(flat, axis=1, keepdims=True).clip(1e-6)


def shortlist(queries: Vectors, known: Vectors) -> tuple[NDArray[np.intp], Vectors]:
    """Each thumbnail's nearest known ones, the nearest first, and its distance from that one."""
    count, places, nearest = min(SHORTLIST, len(known)), [], []
    for part in batches(queries, 256):
        mirrored = part.reshape(-1, SIDE, SIDE)[..., ::-1].reshape(part.shape)
        apart = 2 - 2 * np.maximum(part @ known.T, mirrored @ known.T)
        best = np.argpartition(apart, count - 1, 1)[:, :count]
        places.append(np.take_along_axis(best, np.take_along_axis(apart, best, 1).argsort(1), 1))
        nearest.append(np.sqrt(apart.min(1).clip(0)))
    return np.concatenate(places), np.concatenate(nearest)


@dataclass(frozen=True)
class Likeness:
    figures: Figures
    distances: dict[str, tuple[Vectors, Vectors]]  # for each kind of vector: the sample's, and the held-out faces'
    closest: list[tuple[int, int]]  # the likeliest copies: a row of the sample, and one of the store


def _figures(ours: Vectors, theirs: Vectors, person: NDArray[np.intp], real_person: NDArray[np.intp]) -> Figures:
    sample, held_out = intervals.mean(ours, person), intervals.mean(theirs, real_person)
    near = intervals.rate(ours < np.quantile(theirs, NEAR), person)
    smallest = {"sample": ours.min(), "held_out": theirs.min()}
    return {
        "sample": sample,
        "held_out": held_out,
        "ratio": intervals.ratio(sample, held_out),
        "near": near,
        "smallest": smallest,
    }


def _nearest_of_each(distances: Vectors, person: NDArray[np.intp]) -> NDArray[np.intp]:
    """The place of each person's smallest distance, the smallest first."""
    order = distances.argsort()
    return order[np.sort(np.unique(person[order], return_index=True)[1])]


def likeness(sample: Sample, small: Vectors, real: RealFaces, looks: int = CLOSER_LOOKS) -> Likeness | None:
    """`small` holds the sample's thumbnails."""
    store, bench, held, train = real.store, real.bench, real.held_out, real.store.rows("faces", "train")
    if not (len(held) and len(train)):
        return None
    parts = bench.steps("Reading training faces", list(batches(np.r_[train, held], 512)))
    known, unseen = np.split(np.concatenate([thumbnails(store.faces[rows]) for rows in parts]), [len(train)])
    (our_list, ours), (their_list, theirs) = shortlist(small, known), shortlist(unseen, known)
    # A held-out photo that repeats a training photo is no stranger, and would make any copying look normal.
    repeats = theirs < SAME_PHOTO
    if repeats.all():
        return None
    held, their_list, theirs = held[~repeats], their_list[~repeats], theirs[~repeats]
    figures = {"thumbnails": _figures(ours, theirs, sample.person, real.all.person[held])}
    distances = {"thumbnails": (ours, theirs)}

    rng = np.random.default_rng(0)
    picks, real_picks = rng.permutation(len(sample))[:looks], rng.permutation(len(held))[:looks]
    rows = np.r_[picks, _nearest_of_each(ours, sample.person)[:SUSPECTS]]
    lists = train[np.concatenate([our_list[rows], their_list[real_picks]])]
    wanted = np.union1d(lists, held[real_picks])
    parts = bench.steps("Searching for copies", list(batches(wanted, 48)))
    measured = stack([{space: real.vectors(space, part) for space in sample.vectors} for part in parts])
    for space, vectors in measured.items():
        queries = np.concatenate([sample.vectors[space][rows], vectors[wanted.searchsorted(held[real_picks])]])
        table = np.linalg.norm(vectors[wanted.searchsorted(lists)] - queries[:, None], axis=2)
        nearest = table.min(1)
        distances[space] = nearest[: len(picks)], nearest[len(rows) :]
        figures[space] = _figures(*distances[space], sample.person[picks], real.all.person[held[real_picks]])
        figures[space]["smallest"]["sample"] = nearest[: len(rows)].min()
        order = _nearest_of_each(nearest[: len(rows)], sample.person[rows])[:SHOWN]
        closest = [(int(rows[i]), int(lists[i, table[i].argmin()])) for i in order]  # the recogniser has the last word
    copies = intervals.rate(ours < SAME_PHOTO, sample.person)
    facts = {"training_faces": len(train), "held_out_repeats": repeats.sum(), "copies": copies}
    return Likeness(facts | {"by": figures}, distances, closest)
