"""`prepare`: data sets in, one store out."""

import csv
import hashlib
import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from manyfaces.data import cutting
from manyfaces.data.cutting import CutFace, CutHeads
from manyfaces.data.labels import AGES, SPLITS, Entry, LeftOut
from manyfaces.data.sources import Sources
from manyfaces.data.store import INDEX, LEFT_OUT, StoreWriter
from manyfaces.errors import DataError, OutputError, SettingError
from manyfaces.models import folder, runtime
from manyfaces.models.folder import Model
from manyfaces.output import files

SIZES = (32, 64, 128, 256, 512)
Job = LeftOut | Entry | list[Entry]


def _jobs(listing: Iterable[Entry | LeftOut]) -> Iterator[Job]:
    """Lone faces as they come, then the sittings. A person's first split holds for all of their photos."""
    sittings: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    seen: set[bytes] = set()
    splits: dict[str, str] = {}
    for item in listing:
        if isinstance(item, LeftOut):
            yield item
            continue
        # UTKFace's names are unique, and some copies hold each file twice.
        key = item.name if item.name.startswith("utkface/") else os.path.abspath(item.path)
        if (digest := hashlib.blake2b(os.fsencode(key), digest_size=8).digest()) in seen:
            yield LeftOut(item.name, "it is listed twice")
            continue
        seen.add(digest)
        if item.person != item.name:
            item = replace(item, split=splits.setdefault(item.person, item.split))
        if item.angle:
            sittings[item.person, item.shot].append(item)
        else:
            yield item
    yield from sittings.values()


def prepare(
    sources: Sequence[Path],
    store: Path,
    *,
    size: int = 256,
    force: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Counter[tuple[str, str]]:
    """Writes the store whole or not at all, and returns how many it holds of each group and split."""
    if size not in SIZES:
        raise SettingError(f"size must be one of {', '.join(map(str, SIZES))}, not {size}")
    if (store / INDEX).exists():
        files.refuse_existing([store], force)
    elif store.is_file() or any(store.glob("*")):
        raise OutputError(f"{store} holds other files; a store needs a folder of its own")
    listing = Sources(sources)
    total, done = sum(1 for _ in listing), 0
    # One thread for each graph and one photo for each core is quicker than sharing each small graph out.
    models = {kind: Model(folder.EMBEDDED / kind, lanes=runtime.cores()) for kind in ("finder", "matte")}
    counts: Counter[tuple[str, str]] = Counter()

    def work(job: Job) -> tuple[int, list[CutFace | CutHeads | LeftOut]]:
        if isinstance(job, list):
            return len(job), cutting.sitting(job, models, size)
        return 1, [job] if isinstance(job, LeftOut) else cutting.face(job, models, size)

    def results() -> Iterator[tuple[int, list[CutFace | CutHeads | LeftOut]]]:
        waiting: deque[Future[tuple[int, list[CutFace | CutHeads | LeftOut]]]] = deque()
        with ThreadPoolExecutor(runtime.cores()) as pool:
            for job in _jobs(listing):
                waiting.append(pool.submit(work, job))
                if len(waiting) > 4 * runtime.cores():
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    with files.replacing_folder(store) as new, ExitStack() as stack:
        writer, first_loss = StoreWriter(new, size, stack), None
        for photos, items in results():
            for item in items:
                writer.add(item)
                if isinstance(item, LeftOut):
                    first_loss = first_loss or item
                else:
                    counts[_group(item)] += 1
            progress(done := done + photos, total)
        if not counts:
            example = f"; for example, {first_loss.name}: {first_loss.reason}" if first_loss else ""
            raise DataError(f"none of the {total} listed photos can be used{example}")
        writer.finish()
    return counts


def _group(item: CutFace | CutHeads) -> tuple[str, str]:
    if isinstance(item, CutHeads):
        return "five views" + (", some mirrored" if item.mirrored else ""), item.front.split
    labels = item.entry.labels
    age = min(AGES, key=lambda name: abs(AGES[name] - float(labels["age"]))) if "age" in labels else ""
    return " ".join(
        map(str, filter(None, (labels.get("sex"), age, labels.get("race"))))
    ) or "unlabelled", item.entry.split


def report(store: Path, counts: Counter[tuple[str, str]]) -> Iterator[str]:
    """Lines for the user: every file that was left out and why, then the counts."""
    lost = 0
    with (store / LEFT_OUT).open(encoding="utf-8", newline="") as file:
        for lost, row in enumerate(csv.DictReader(file), 1):
            yield from ["Left out"] if lost == 1 else []
            yield f"  {row['name']}: {row['reason']}"
    splits = [split for split in SPLITS if any(s == split for _, s in counts)]
    yield f"{'Group':32}" + "".join(f"{split:>12}" for split in splits)
    for group in sorted({group for group, _ in counts}):
        yield f"{group:32}" + "".join(f"{counts[group, split]:12,}" for split in splits)
    yield f"wrote {store}" + (f"; {lost:,} left out, as listed above and in {store / LEFT_OUT}" if lost else "")
