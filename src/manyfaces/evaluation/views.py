"""Evaluates view models on a store's held-out people, beside the mean head and the real photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from manyfaces.data.cutting import SLOTS, TURNED
from manyfaces.data.store import Store
from manyfaces.errors import DataError
from manyfaces.evaluation import heads, intervals
from manyfaces.evaluation.bench import Bench, Columns, Figures, pick, squared_distances, stack
from manyfaces.evaluation.faces import Pixels, Vectors, batches
from manyfaces.evaluation.portraits import describe
from manyfaces.models import folder
from manyfaces.models.folder import Model
from manyfaces.photo import matting
from manyfaces.photo.frame import HEAD, Frame
from manyfaces.photo.pixels import resized
from manyfaces.photo.turner import five_views
from manyfaces.turning import NAMES

FRONT, SIDES = 2, [0, 1, 3, 4]
MEAN_HEAD, REAL = "mean head", "real photos"
SHOWN = 6
RANGES = {"l1": (0, 1), "ssim": (-1, 1), "silhouette": (0, 1)}  # the rest are only never negative


@dataclass(frozen=True)
class Shown:
    """One held-out person, for the page."""

    front: Pixels
    sides: dict[str, Pixels]  # by method


def _frame(slot: int) -> Frame:
    angle, side = SLOTS[slot]
    frame = TURNED.get(angle, HEAD)
    return Frame(1 - frame.eyes.conjugate(), 1 - frame.mouth.conjugate()) if side > 0 else frame


class Trial:
    """A store's held-out sittings, and a gallery of the fronts of all its people."""

    def __init__(self, store: Store, bench: Bench) -> None:
        self.store, self.bench, self.matte = store, bench, folder.load("matte")
        self.rows, train = store.rows("heads", "test"), store.rows("heads", "train")
        if not (len(self.rows) and len(train)):
            raise DataError(
                f"{store.folder} holds {len(self.rows)} held-out and {len(train)} training heads in five views, "
                "and this needs both; prepare KDEF, CVL or the London Set"
            )
        mean = sum(store.heads[row, SIDES].astype(np.float32) for row in train) / len(train)
        self.mean_head = np.round(mean).astype(np.uint8)
        self._mean_head_seen = self._seen(self.mean_head)
        self.person = np.unique(store.head_labels["person"], return_inverse=True)[1]
        self.sittings = [np.flatnonzero(self.person == person) for person in range(self.person.max() + 1)]
        parts = bench.steps("Measuring the gallery", list(batches(np.arange(len(store.heads)))))
        self.fronts = stack([self._vectors(store.heads[rows, FRONT, ..., :3], [FRONT] * len(rows)) for rows in parts])

    def _vectors(self, images: Pixels, slots: Sequence[int]) -> Columns:
        vectors = {"features": self.bench.features.embed(images)}
        if recogniser := self.bench.recogniser:
            chips = [
                (recogniser.framed if SLOTS[slot][0] == "profile" else recogniser.chip)(image, _frame(slot))
                for image, slot in zip(images, slots, strict=True)
            ]
            vectors["recogniser"] = recogniser.vectors(chips)
        return vectors

    def _seen(self, sides: Pixels) -> tuple[Columns, Vectors]:
        """The vectors and the patches of four side views."""
        return self._vectors(sides[..., :3], SIDES), self.bench.features.patches(sides[..., :3])

    def turned(self, row: int, model: Model) -> Pixels:
        """The four side views that `manyfaces views` makes of a sitting's front, each with its matte as alpha."""
        size, front = self.store.size, Image.fromarray(self.store.heads[row, FRONT, ..., :3])
        head = front.resize((max(size, model.size),) * 2, Image.Resampling.LANCZOS).convert("RGBA")
        views, sides = five_views(head, self.matte, model), []
        for view in (views[slot] for slot in SIDES):
            alpha = resized(matting.alpha(view.convert("RGBA"), self.matte), size)[0]
            colours = np.asarray(view.resize((size, size), Image.Resampling.LANCZOS))
            sides.append(np.dstack([colours, np.round(alpha * 255).astype(np.uint8)]))
        return np.stack(sides)

    def _identity(self, row: int, vectors: Columns, true: Columns | None) -> Columns:
        """The gallery has one front of each person, from the sitting that is in the same place among theirs."""
        own, scores = self.person[row], {}
        place = int(self.sittings[own].searchsorted(row))
        gallery = [rows[min(place, len(rows) - 1)] for rows in self.sittings]
        for space, fronts in self.fronts.items():
            table = np.sqrt(squared_distances(vectors[space], fronts[gallery]))
            scores[f"{space}_rank1"] = table[:, own] < np.delete(table, own, 1).min(1, initial=np.inf)
            scores[f"{space}_to_front"] = table[:, own]
            if true:
                scores[f"{space}_to_truth"] = np.linalg.norm(vectors[space] - true[space], axis=1)
        return scores

    def score(self, row: int, results: dict[str, Pixels]) -> dict[str, Columns]:
        """For each method and for the real photos, each measure's value in the four side views."""
        truth, scores = self.store.heads[row, SIDES], {}
        true_vectors, true_patches = self._seen(truth)
        for method, result in results.items():
            vectors, patches = self._mean_head_seen if result is self.mean_head else self._seen(result)
            views = [_compare(*view) for view in zip(result, truth, SIDES, strict=True)]
            scores[method] = {
                **{name: np.array([view[name] for view in views]) for name in views[0]},
                "perceptual": ((patches - true_patches) ** 2).sum(1).mean(1),
                **self._identity(row, vectors, true_vectors),
            }
        return scores | {REAL: self._identity(row, true_vectors, None)}


def _compare(result: Pixels, truth: Pixels, slot: int) -> dict[str, float]:
    angle, side = SLOTS[slot]
    mattes = [(image[:, ::-side, 3] / 255).astype(np.float32) for image in (result, truth)]
    outline = heads.outline_error(*mattes) if angle == "profile" else np.nan
    return heads.pixel_scores(result[..., :3], truth[..., :3]) | {
        "silhouette": heads.overlap(*mattes),
        "outline": outline,
    }


def _totals(scores: dict[str, Columns], person: NDArray[np.intp], chosen: NDArray[Any]) -> Figures:
    """Each method's means over some views. Its outline is also given as a share of the mean head's."""
    people, which = np.unique(person[chosen], return_inverse=True)
    totals: Figures = {}
    for method, columns in scores.items():
        totals[method] = {
            name: (intervals.rate if values.dtype == bool else intervals.mean)(values, which).within(
                *RANGES.get(name, (0, np.inf))
            )
            for name, values in pick(columns, chosen).items()
            if not np.isnan(values).all()
        }
        if "outline" in totals[method]:
            ours, means = (np.bincount(which, np.nan_to_num(scores[m]["outline"][chosen])) for m in (method, MEAN_HEAD))
            if means.all():
                totals[method]["outline_over_mean_head"] = _paired_ratio(ours, means)
    return {"people": len(people), "views": len(which), "methods": totals}


def _paired_ratio(top: NDArray[Any], bottom: NDArray[Any]) -> intervals.Estimate:
    return intervals.bootstrap(lambda people: top[people].sum() / bottom[people].sum(), len(top))


def evaluate(
    store: Path, models: Sequence[Model], bench: Bench, most: int | None = None
) -> tuple[Figures, list[Shown]]:
    """The first model is the one on trial. `most` limits the held-out people."""
    trial, named = Trial(Store(store), bench), {model.id: model for model in models}
    people = np.unique(trial.person[trial.rows])[:most]
    rows = trial.rows[np.isin(trial.person[trial.rows], people)]
    fronts = {person: trial.store.heads[trial.sittings[person][0], FRONT, ..., :3] for person in people}
    angles = {person: heads.skin_angle(front) for person, front in fronts.items()}
    by_tone = sorted(angles, key=lambda person: -angles[person])
    shown = dict.fromkeys(by_tone[i] for i in np.linspace(0, len(people) - 1, SHOWN).round().astype(int))

    sittings = []
    for row in bench.steps("Turning heads", rows.tolist()):
        results = {name: trial.turned(row, model) for name, model in named.items()} | {MEAN_HEAD: trial.mean_head}
        sittings.append(trial.score(row, results))
        if (who := trial.person[row]) in shown and not shown[who]:
            sides = {name: results[name][..., :3] for name in named} | {REAL: trial.store.heads[row, SIDES, ..., :3]}
            shown[who] = Shown(trial.store.heads[row, FRONT, ..., :3], sides)

    scores = {method: stack([sitting[method] for sitting in sittings]) for method in sittings[0]}
    person, slot = trial.person[rows].repeat(len(SIDES)), np.tile(SIDES, len(rows))
    angle, tone = np.array([SLOTS[s][0] for s in slot]), np.array([heads.skin_tone(angles[p]) for p in person])
    figures = {
        "model": models[0].id,
        "models": {name: describe(model, bench.features) for name, model in named.items()},
        **bench.names(),
        "store": {"id": trial.store.id, "sources": trial.store.sources, "size": trial.store.size},
        "people": len(people),
        "sittings": len(rows),
        "gallery": len(trial.sittings),
        "mirrored": int(trial.store.head_labels["mirrored"][rows].sum()),
        "angles": {name: _totals(scores, person, angle == name) for name in TURNED},
        "views": {NAMES[side]: _totals(scores, person, slot == side) for side in SIDES},
        "skin_tones": {
            name: {turn: _totals(scores, person, (tone == name) & (angle == turn)) for turn in TURNED}
            for name in heads.SKIN_TONES
            if name in tone
        },
    }
    return figures, [example for example in shown.values() if example]
