"""`manyfaces morph`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from manyfaces.cli import options
from manyfaces.cli.messages import say
from manyfaces.errors import SettingError


def morph(
    seed: options.Seed = None,
    along: Annotated[
        str | None, Option(metavar="NAME", help="Sweep age, yaw, pitch, smile, sex or race.  [default: age]")
    ] = None,
    to: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="An attribute at the end; may repeat.")] = None,
    to_seed: Annotated[int | None, Option(help="The identity at the end.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="WebP or GIF.  [default: morph-SEED.webp]")
    ] = None,
    frames: Annotated[int, Option(help="Frames from start to end.")] = 40,
    fps: Annotated[float, Option(help="Frames a second.")] = 20,
    bounce: Annotated[bool, Option(help="Play it back again, so that it loops without a jump.")] = True,
    sex: options.Sex = None,
    age: options.Age = None,
    race: options.Race = None,
    yaw: options.Yaw = None,
    pitch: options.Pitch = None,
    smile: options.Smile = None,
    variety: options.Variety = None,
    others: options.Others = None,
    size: options.Size = None,
    model: options.PortraitModels = None,
    force: options.Force = False,
) -> None:
    """Animate one face along age or pose, or into other attributes or another seed."""
    from manyfaces.morphing import Morph, check_output, route
    from manyfaces.portraits import Identity

    identity = Identity(seed, variety, [*(model or [])], size)
    given = options.attributes(others, sex=sex, age=age, race=race, yaw=yaw, pitch=pitch, smile=smile)
    try:
        end = options.attributes(to)
    except SettingError as error:
        raise SettingError(str(error).replace("--set", "--to", 1)) from None
    stops = route(identity, given, along, end, to_seed)
    output = (output or Path()).expanduser()
    if output.is_dir():
        output /= f"morph-{identity.seed}.webp"
    check_output(output, force)
    say(f"seed {identity.seed}: wrote {Morph(stops, frames, fps, bounce).save(output, force=force)}")
