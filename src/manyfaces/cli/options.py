"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from manyfaces.errors import SettingError

Seed = Annotated[int | None, Option(help="The identity. Without one, a new seed is picked and printed.")]
Sex = Annotated[str | None, Option(help="male or female.")]
Age = Annotated[str | None, Option(help="young, middle-aged, old, or a number of years.")]
Race = Annotated[str | None, Option(help="white, black, asian or indian.")]
Yaw = Annotated[float | None, Option(help="Degrees that the nose turns to the image's right; negative for left.")]
Pitch = Annotated[float | None, Option(help="Degrees that the head tilts down; negative for up.")]
Smile = Annotated[float | None, Option(help="From 0, a neutral face, to 1, a broad smile.")]
Variety = Annotated[float | None, Option(help="Truncation: from 0, the average face, to 1, the most varied.")]
Others = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A further attribute of another model.")
]
ModelFolder = Annotated[
    Path | None, Option("--model", metavar="DIR", help="A model folder to use, not the embedded one.")
]
Size = Annotated[int | None, Option(help="Pixels a side, up to twice the model's own.")]
PortraitModels = Annotated[
    list[Path] | None, Option(metavar="DIR", help="A portrait model or an enlarger; may be repeated.")
]
EditModels = Annotated[
    list[Path] | None, Option(metavar="DIR", help="An editor, finder, matte or view model; may be repeated.")
]
Face = Annotated[int, Option(metavar="N", help="Which face: 1 is the largest, 2 the next.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]


def attributes(others: list[str] | None, **named: object) -> dict[str, Any]:
    """The attributes that were given, by their own options or by --set."""
    given = {name: value for name, value in named.items() if value is not None}
    for pair in others or []:
        name, equals, value = pair.partition("=")
        if not equals or name in given:
            raise SettingError(f"--set takes NAME=VALUE, once for each attribute, not {pair!r}")
        given[name] = value
    return given
