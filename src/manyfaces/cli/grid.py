"""`manyfaces grid`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from manyfaces.cli import options
from manyfaces.cli.messages import say


def grid(
    seed: options.Seed = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", help="[default: grid-SEED]")] = None,
    yaw: options.Yaw = None,
    pitch: options.Pitch = None,
    smile: options.Smile = None,
    variety: options.Variety = None,
    others: options.Others = None,
    size: options.Size = None,
    model: options.PortraitModels = None,
    force: options.Force = False,
) -> None:
    """Draw one identity in every sex, age and race, with a sheet."""
    from manyfaces.output.files import refuse_existing
    from manyfaces.portraits import Grid, Identity

    identity = Identity(seed, variety, [*(model or [])], size)
    cells = identity.cells(**options.attributes(others, yaw=yaw, pitch=pitch, smile=smile))
    output = output or Path(f"grid-{identity.seed}")
    refuse_existing(Grid.paths(output, cells), force)
    *faces, sheet = Grid(identity, cells).save(output, force=force)
    say(f"seed {identity.seed}: wrote {len(faces)} faces and {sheet}")
