"""A run from start to end: choose the recipe, resume or begin, train, and export `RUN/model`."""

import shlex
import shutil
from pathlib import Path
from typing import Any

import torch

from manyfaces.errors import OutputError
from manyfaces.models import folder
from manyfaces.nets.export import export
from manyfaces.training import checkpoint, loop
from manyfaces.training.checkpoint import State
from manyfaces.training.machine import Machine
from manyfaces.training.recipe import Recipe
from manyfaces.training.recipes.editor import EditorRecipe
from manyfaces.training.recipes.enlarger import EnlargerRecipe
from manyfaces.training.recipes.finder import FinderRecipe
from manyfaces.training.recipes.judge import JudgeRecipe
from manyfaces.training.recipes.matte import MatteRecipe
from manyfaces.training.recipes.portraits_fast import FastPortraits
from manyfaces.training.recipes.portraits_full import FullPortraits
from manyfaces.training.recipes.portraits_long import LongPortraits
from manyfaces.training.recipes.portraits_paper import PaperPortraits
from manyfaces.training.recipes.portraits_prior import PriorPortraits
from manyfaces.training.recipes.views_fast import FastViews
from manyfaces.training.recipes.views_long import LongViews
from manyfaces.training.recipes.views_paper import PaperViews
from manyfaces.training.settings import Settings

_TERMS = {
    "utkface": "UTKFace: non-commercial research",
    "celeba": "CelebA: non-commercial research",
    "kdef": "KDEF: non-commercial research",
    "cvl": "CVL: by its owners' agreement",
    "fairface": "FairFace: CC BY 4.0",
    "london": "Face Research Lab London Set: CC BY 4.0",
}


def build(settings: Settings, machine: Machine) -> Recipe:
    portraits = {"prior": PriorPortraits, "full": FullPortraits, "long": LongPortraits, "paper": PaperPortraits}
    recipes: dict[str, Any] = {
        "portraits": portraits.get(settings.recipe, FastPortraits),
        "views": {"paper": PaperViews, "long": LongViews}.get(settings.recipe, FastViews),
        "enlarger": EnlargerRecipe,
        "editor": EditorRecipe,
        "judge": JudgeRecipe,
        "finder": FinderRecipe,
        "matte": MatteRecipe,
    }
    start = (
        folder.load(settings.system, None if settings.start == "embedded" else settings.start)
        if settings.start
        else None
    )
    torch.manual_seed(settings.seed)
    return recipes[settings.system](settings, machine, start)


def command(recipe: Recipe) -> str:
    """The run's command, without this machine's paths."""
    s = recipe.settings
    given = {"recipe": s.recipe, "from": recipe.start and recipe.start.id, "images": s.images, "minutes": s.minutes}
    given |= {"size": s.size, "batch": s.batch, "seed": s.seed, "patch": s.patch, "generator": s.generator and "MODEL"}
    options = [part for name, value in given.items() if value for part in (f"--{name}", str(value))]
    flags = [flag for flag, on in (("--afresh", s.afresh), ("--no-auxiliary", not s.auxiliary)) if on]
    return shlex.join(["manyfaces", "train", s.system, "STORE", *options, *flags])


def card(recipe: Recipe, state: State) -> dict[str, Any]:
    at = state.position
    cost = {"images": at.images, "minutes": round(at.seconds / 60, 1), "hardware": recipe.machine.describe()}
    terms = [_TERMS.get(source, f"{source}: the terms of your own data") for source in recipe.data_sources]
    inherited = [term for model in recipe.inherits for term in model.card.get("licence", "").split("; ")]
    return {
        **recipe.finish(),
        "data": {"id": recipe.data_id, "sources": recipe.data_sources},
        "licence": "; ".join(dict.fromkeys(filter(None, [*terms, *inherited]))),
        "recipe": {"command": command(recipe), **cost, "finished": at.done == 1},
    }


def train(settings: Settings, run: Path, stop_after: int | None = None, save_every: float = 120) -> str | None:
    """Returns a line that says how it ended, in the one process that writes."""
    saved = run / loop.CHECKPOINT
    if not saved.exists() and (run.is_file() or any(run.glob("[!.]*"))):
        raise OutputError(f"{run} holds other files; a run needs a folder of its own")
    machine = Machine()
    try:
        torch.set_flush_denormal(True)  # a CPU is many times slower on them
        recipe = build(settings, machine)
        state = loop.resume(recipe, run)
        machine.largest(0)  # every process has looked for a checkpoint before one is written
        if machine.leads:
            for leftover in run.glob(".*.partial"):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            if not saved.exists():
                checkpoint.save(saved, recipe, state)
        loop.spend(recipe, run, state, stop_after, save_every)
    finally:
        torch.set_flush_denormal(False)
        machine.close()
    if not machine.leads:
        return None
    export(recipe.product, run / "model", card(recipe, state))
    ending = "finished" if state.position.done == 1 else "paused (the same command resumes)"
    return f"{ending} after {state.position.images:,} images: wrote {run / 'model'}"
