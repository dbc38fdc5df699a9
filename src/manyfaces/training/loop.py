"""The one training loop: it spends a budget on a recipe's steps, and can be stopped and resumed at any moment."""

import math
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from manyfaces.errors import TrainingError
from manyfaces.output import marking
from manyfaces.training import checkpoint
from manyfaces.training.checkpoint import State
from manyfaces.training.monitor import Monitor
from manyfaces.training.recipe import Recipe
from manyfaces.training.settings import Position

CHECKPOINT = "checkpoint.safetensors"
POINTS_PLOTTED = 200


@contextmanager
def polite_signals() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM sets the event, so that the step can end and be saved. A second acts as usual."""
    asked = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: signal.getsignal(number) for number in numbers}

    def note(number: int, _: object) -> None:
        asked.set()
        signal.signal(number, usual[signal.Signals(number)])

    for number in numbers:
        signal.signal(number, note)
    try:
        yield asked
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def resume(recipe: Recipe, run: Path) -> State:
    settings = asdict(recipe.settings) | {"batch": recipe.batch, "processes": recipe.machine.processes}
    del settings["store"], settings["generator"]  # these may move, but not change: the data's id covers both
    identity = settings | {"data": recipe.data_id, "start": recipe.start and recipe.start.id}
    return checkpoint.load(run / CHECKPOINT, recipe, identity) if (run / CHECKPOINT).exists() else State(identity)


def share_spent(recipe: Recipe, at: Position) -> float:
    """Of a budget in minutes, schedules share what the first step leaves, or a slow start would skip a warm-up."""
    if not (minutes := recipe.settings.minutes):
        return at.images / (recipe.settings.images or recipe.images)
    return (at.seconds - at.setup) / (60 * minutes - at.setup) if at.seconds < 60 * minutes else 1.0


def spend(recipe: Recipe, run: Path, state: State, stop_after: int | None, save_every: float) -> None:
    """Steps until the budget is spent or `stop_after` images have been seen. Ctrl-C saves, then raises."""
    settings, machine, at = recipe.settings, recipe.machine, state.position
    pending: dict[str, list[Tensor]] = defaultdict(list)
    source = marking.GENERATED if settings.system == "portraits" else marking.FROM_PHOTO
    with ExitStack() as stack:
        asked = stack.enter_context(polite_signals())
        monitor = stack.enter_context(Monitor(run, state, source)) if machine.leads else None
        began, saved, stopping = time.monotonic() - at.seconds, at.seconds, 0.0
        while at.done < 1 and at.images < (stop_after or math.inf) and not stopping:
            rng = np.random.default_rng([settings.seed, machine.rank, at.step])
            torch.manual_seed(int(rng.integers(2**63)))
            if machine.gpu:
                torch.compiler.cudagraph_mark_step_begin()
            for name, loss in recipe.step(at, rng).items():
                pending[name].append(loss.detach().float().clone())

            before = at.done
            at.step, at.images = at.step + 1, at.images + recipe.batch * machine.processes
            at.seconds, stopping = machine.largest(time.monotonic() - began, asked.is_set())
            if at.step == 1:
                at.setup = at.seconds
            at.done = min(1.0, share_spent(recipe, at))
            saving = (
                stopping or at.done == 1 or at.images >= (stop_after or math.inf) or at.seconds >= saved + save_every
            )
            if saving or int(at.done * POINTS_PLOTTED) > int(before * POINTS_PLOTTED):
                losses = {name: torch.stack(values).mean().item() for name, values in pending.items()}
                pending.clear()
                if machine.largest(not math.isfinite(sum(losses.values())))[0]:
                    raise TrainingError(
                        f"a loss is not a number at {at.images:,} images; the last good checkpoint is kept"
                    )
                state.history.append({"images": at.images, **losses})
                if monitor:
                    monitor.record(losses)
            if monitor:
                monitor.advance()
            if saving:
                saved = at.seconds
                if monitor:
                    checkpoint.save(run / CHECKPOINT, recipe, state)
                    samples = recipe.samples()  # after one step they show only how the run was begun
                    monitor.report(samples, recipe.warnings(samples) if at.step > 1 else [])
    if stopping and at.done < 1:
        raise KeyboardInterrupt
