"""`manyfaces portrait`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from manyfaces.cli import options
from manyfaces.cli.messages import say


def portrait(
    seed: options.Seed = None,
    sex: options.Sex = None,
    age: options.Age = None,
    race: options.Race = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="PNG, JPEG or WebP.  [default: portrait-SEED-....png]"),
    ] = None,
    yaw: options.Yaw = None,
    pitch: options.Pitch = None,
    smile: options.Smile = None,
    variety: options.Variety = None,
    others: options.Others = None,
    views: Annotated[bool, Option("--views", help="Also write its five views, in a folder named after FILE.")] = False,
    size: options.Size = None,
    model: options.PortraitModels = None,
    force: options.Force = False,
) -> None:
    """Draw one face. The seed picks whatever is not given."""
    import manyfaces
    from manyfaces.output import marking
    from manyfaces.portraits import Identity

    identity = Identity(seed, variety, [*(model or [])], size)
    given = options.attributes(others, sex=sex, age=age, race=race, yaw=yaw, pitch=pitch, smile=smile)
    attributes = identity.attributes(**given)
    name = "_".join(str(attributes[axis]) for axis in identity.layout.axes)
    output = (output or Path()).expanduser()
    if output.is_dir():
        output /= f"portrait-{identity.seed}-{name}.png"
    (face,) = identity.draw([attributes])
    images = {output: face}
    if views:
        images |= manyfaces.views(face).files(output.with_suffix(""))
    marking.save(images, force)
    described = ", ".join(f"{key} {value}" for key, value in attributes.items())
    say(
        f"seed {identity.seed} ({described}): wrote {output}"
        + (f" and views in {output.with_suffix('')}" if views else "")
    )
