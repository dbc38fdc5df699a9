"""`manyfaces train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from manyfaces.cli.messages import say
from manyfaces.errors import TrainingError


def train(
    system: Annotated[
        str, Argument(metavar="SYSTEM", help="portraits, views, enlarger, editor, judge, finder or matte.")
    ],
    store: Annotated[Path, Argument(metavar="STORE", help="From `prepare`; for finder and matte, teachers' labels.")],
    output: Annotated[Path, Option("--output", "-o", metavar="RUN", help="The same command resumes this run.")],
    recipe: Annotated[str, Option(help="fast, prior (portraits), full or long (for a GPU), paper or debug.")] = "fast",
    images: Annotated[int | None, Option(help="The budget, in images seen.")] = None,
    minutes: Annotated[float | None, Option(help="The budget, in minutes of training.")] = None,
    start: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Fine-tune a model folder, or 'embedded'.")
    ] = None,
    afresh: Annotated[
        bool, Option("--afresh", help="With --from: learn this store's conditions, and new identities.")
    ] = False,
    size: Annotated[int | None, Option(help="Pixels a side; with --from, grows a portrait model.")] = None,
    batch: Annotated[int | None, Option(help="Images in a step, for each process.")] = None,
    seed: Annotated[int, Option(help="Sets the first weights and the order of the data.")] = 0,
    auxiliary: Annotated[bool, Option(help="Train against the auxiliary discriminator too.")] = True,
    patch: Annotated[int | None, Option(help="The paper view recipe's PatchGAN: 286 or 70.")] = None,
    generator: Annotated[
        str | None, Option(metavar="MODEL", help="The portrait model to build an editor on, not the embedded one.")
    ] = None,
    stop_after: Annotated[int | None, Option(metavar="N", min=1, help="Pause once N images have been seen.")] = None,
    save_every: Annotated[float, Option(metavar="SECONDS", min=0, help="Time between checkpoints.")] = 120,
) -> None:
    """Train a model. Needs `pip install ".[train]"`."""
    from manyfaces.training.settings import Settings

    settings = Settings(
        system=system,
        store=store,
        recipe=recipe,
        images=images,
        minutes=minutes,
        start=start,
        afresh=afresh,
        size=size,
        batch=batch,
        seed=seed,
        auxiliary=auxiliary,
        patch=patch,
        generator=generator,
    )
    try:
        from manyfaces.training import running
    except ModuleNotFoundError as error:
        raise TrainingError(f'training needs {error.name}: run pip install ".[train]" in the checkout') from error
    try:
        if outcome := running.train(settings, output, stop_after, save_every):
            say(outcome)
    except KeyboardInterrupt:
        say("stopped; the same command resumes from the last checkpoint")
        raise Exit(130) from None
