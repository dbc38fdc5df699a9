"""Writes a set: faces are drawn in order, while other threads encode and write them."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PIL import Image

from manyfaces.errors import OutputError
from manyfaces.models.folder import Models
from manyfaces.output import files, marking
from manyfaces.output.files import StrPath
from manyfaces.sets import card, drawing, ranks, tables
from manyfaces.sets.design import Values
from manyfaces.sets.plan import Plan
from manyfaces.sets.store import Store, sweep

WRITERS = min(os.cpu_count() or 1, 16)
BACKLOG = 192  # images that may wait to be written: two of a GPU's batches

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Exported:
    folder: Path
    identities: int
    images: int
    written: int  # images that this process added


def dataset(
    identities: int,
    output: StrPath,
    *,
    seed: int = 0,
    sex: Values = None,
    age: Values = None,
    race: Values = None,
    yaw: Values = None,
    pitch: Values = None,
    smile: Values = None,
    shots: int = 1,
    views: bool = False,
    background: str | None = None,
    splits: Values = None,
    pairs: int = 0,
    format: str = "png",
    variety: float | None = None,
    size: int | None = None,
    model: Models = None,
    progress: Progress | None = None,
    **others: Values,
) -> Exported:
    """Writes `identities` seeds, from `seed` up, each in every cell of sex, age and race. Calling it again resumes
    the set or, with more identities, extends it.

    An attribute takes one value or several: groups narrow the cells, and each number adds an image to every cell.
    `shots` repeats each image with the open attributes drawn anew. `splits` are percentages for train, validation and
    test. `pairs` counts the same pairs, and the different pairs, of each identity in each cell. `progress` is called
    with this process's images so far and in all. Under `torchrun` every rank must make the call, and the set is
    complete when rank 0 returns.
    """
    given = {"sex": sex, "age": age, "race": race, "yaw": yaw, "pitch": pitch, "smile": smile, **others}
    plan = Plan(
        identities,
        seed=seed,
        given=given,
        shots=shots,
        views=views,
        background=background,
        splits=splits,
        pairs=pairs,
        format=format,
        variety=variety,
        size=size,
        model=model,
    )
    store = Store(Path(output).expanduser(), plan)
    try:
        written = _export(store, progress or (lambda done, total: None))
    except OSError as error:
        raise OutputError(f"{error.filename or store.root} cannot be used: {error.strerror}") from error
    return Exported(store.root, plan.identities, plan.identities * len(plan.slots), written)


def _export(store: Store, progress: Progress) -> int:
    """Each rank draws its share. Rank 0 also claims the folder before, and writes the tables and the card after."""
    (rank, world), plan = ranks.place(), store.plan
    share = range(rank, plan.identities, world)
    store.check()
    if rank:
        ranks.wait(lambda: not store.claimed(), f"rank 0 to start {store.root}")
        return _draw(store, share, progress)

    def missing(number: int) -> int:
        return len(store.missing(number))

    with store.owned():
        written = _draw(store, share, progress)
        for number in range(plan.identities):
            if number not in share:
                ranks.wait(partial(missing, number), f"rank {number % world} to draw identity {number}")
        tables.write(store.root, plan)
        card.write(store.root, plan)
    return written


def _draw(store: Store, share: range, progress: Progress) -> int:
    plan, done, written = store.plan, 0, 0
    total, backlog = len(share) * len(plan.slots), deque[Future[None]]()
    with ThreadPoolExecutor(WRITERS) as pool:
        for number in share:
            sweep(folder := store.root / plan.folder(number))
            if not (missing := store.missing(number)):
                progress(done := done + len(plan.slots), total)
                continue
            # An identity is always drawn whole, because a GPU's rounding depends on the batch.
            for slot, image in zip(plan.slots, drawing.images(plan, number), strict=True):
                if slot.name in missing:
                    backlog.append(pool.submit(_save, folder / slot.name, image))
                    written += 1
                while backlog and (backlog[0].done() or len(backlog) > BACKLOG):
                    backlog.popleft().result()
                progress(done := done + 1, total)
        for job in backlog:
            job.result()
    return written


def _save(path: Path, image: Image.Image) -> None:
    files.write(path, marking.encode(image, marking.format_of(path)))
