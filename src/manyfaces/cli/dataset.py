"""`manyfaces dataset`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from manyfaces.cli import options
from manyfaces.cli.messages import say
from manyfaces.errors import SettingError


def dataset(
    identities: Annotated[int, Option("--identities", "-n", metavar="N", help="Raise it later to extend the set.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new folder, or a set to resume.")],
    seed: Annotated[int, Option(help="The first identity's seed; the others count up from it.")] = 0,
    sex: Annotated[str | None, Option(metavar="LIST", help="Only these, of male,female.")] = None,
    age: Annotated[str | None, Option(metavar="LIST", help="Only these, of young,middle-aged,old; or years.")] = None,
    race: Annotated[str | None, Option(metavar="LIST", help="Only these, of white,black,asian,indian.")] = None,
    yaw: Annotated[str | None, Option(metavar="LIST", help="An image at each turn, as in -15,0,15.")] = None,
    pitch: Annotated[str | None, Option(metavar="LIST", help="An image at each tilt, as in -10,10.")] = None,
    smile: Annotated[str | None, Option(metavar="LIST", help="An image with each smile, as in 0,1.")] = None,
    shots: Annotated[int, Option(metavar="K", help="K of each image, with pose, smile and years drawn anew.")] = 1,
    views: Annotated[bool, Option("--views", help="Add the five views of each portrait.")] = False,
    background: Annotated[str | None, Option(metavar="COLOUR", help="A plain one: white, gray, #c0c0c0, ...")] = None,
    splits: Annotated[
        str | None, Option(metavar="LIST", help="Percent of identities in train,validation,test, as in 80,10,10.")
    ] = None,
    pairs: Annotated[int, Option(metavar="K", help="List K same and K different pairs per identity and cell.")] = 0,
    format: Annotated[str, Option(help="png, jpg or webp.")] = "png",
    variety: options.Variety = None,
    others: options.Others = None,
    size: options.Size = None,
    model: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A portrait, enlarger, view, finder or matte model; may repeat.")
    ] = None,
) -> None:
    """Export a balanced data set: each identity in every sex, age and race."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from manyfaces import sets
    from manyfaces.models import folder
    from manyfaces.portraits import Identity
    from manyfaces.sets import plan, ranks

    given = options.attributes(others, sex=sex, age=age, race=race, yaw=yaw, pitch=pitch, smile=smile)
    settable = Identity(model=folder.choose(plan.KINDS, [*(model or [])])["portraits"].folder).layout.settable
    for name in given.keys() - settable.keys():  # or --set could reach the function's other arguments
        raise SettingError(f"this model cannot set {name}; it sets {', '.join(settable)}")
    rank, console = ranks.place()[0], Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, disable=rank > 0 or not console.is_terminal) as bar:
        task = bar.add_task("Drawing", total=None)
        done = sets.dataset(
            identities,
            output,
            seed=seed,
            shots=shots,
            views=views,
            background=background,
            splits=splits,
            pairs=pairs,
            format=format,
            variety=variety,
            size=size,
            model=[*(model or [])],
            progress=lambda done, total: bar.update(task, completed=done, total=total),
            **given,
        )
    if rank == 0:
        say(f"{done.folder} is complete (identities: {done.identities:,}, images: {done.images:,}); see its README.md")
