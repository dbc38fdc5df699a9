"""`manyfaces views`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from manyfaces.cli import options
from manyfaces.cli.messages import complain, say
from manyfaces.errors import ManyfacesError


def views(
    photos: Annotated[
        list[Path], Argument(metavar="PHOTO...", readable=False, help="Frontal photos, or folders of them.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Gets a folder for each photo.")] = Path(
        "views"
    ),
    face: options.Face = 1,
    size: Annotated[int | None, Option(help="Pixels a side; 512 and up keep the photo's own detail.")] = None,
    model: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A view, finder or matte model to use; may be repeated.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Turn a frontal photo into profiles and three-quarter views."""
    from manyfaces.batch import turn_files

    failed = False
    for outcome in turn_files(photos, output, face=face, size=size, model=list(model or []), force=force):
        if isinstance(outcome, ManyfacesError):
            failed = True
            complain(outcome)
        else:
            note = f" (face {face} of {outcome.faces}; --face picks another)" if outcome.faces > 1 else ""
            say(f"{outcome.photo}: wrote {outcome.folder}{note}")
    raise Exit(int(failed))
