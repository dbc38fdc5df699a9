"""`manyfaces edit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from manyfaces.cli import options
from manyfaces.cli.messages import say


def edit(
    photo: Annotated[Path, Argument(metavar="PHOTO", readable=False, help="A photo that faces the camera.")],
    age: options.Age = None,
    ages: Annotated[str | None, Option(metavar="N,N,...", help="A labelled strip of the head at each age.")] = None,
    smile: options.Smile = None,
    from_age: Annotated[
        float | None, Option(metavar="YEARS", help="The age in the photo; else it is estimated.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="PNG, JPEG or WebP.  [default: as me-age-70.jpg]")
    ] = None,
    views: Annotated[bool, Option("--views", help="Also write the five views of the result.")] = False,
    hair: Annotated[bool, Option(help="Grey the hair with age, or darken it with youth.")] = True,
    face: options.Face = 1,
    model: options.EditModels = None,
    force: options.Force = False,
) -> None:
    """Make the face in a photo older or younger, or change its smile."""
    from manyfaces.editing.asking import Order
    from manyfaces.editing.saving import edit_file

    order = Order(age=age, ages=ages, smile=smile, from_age=from_age, face=face, hair=hair, model=[*(model or [])])
    saved = edit_file(photo, output or Path(), order, views, force)
    notes = [f"face {face} of {saved.faces}; --face picks another"] if saved.faces > 1 else []
    if from_age is None and order.ages != [None]:
        notes.append(f"the face looks about {saved.from_age}; --from-age corrects that")
    written = f"{saved.path} and {saved.views}" if saved.views else saved.path
    say(" ".join([f"{photo}: wrote {written}", *(f"({note})" for note in notes)]))
