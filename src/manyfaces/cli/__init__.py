"""The command line. Each command is a thin file that imports what it needs only when it runs."""

from typing import Annotated

import typer

from manyfaces import __version__
from manyfaces.cli.dataset import dataset
from manyfaces.cli.edit import edit
from manyfaces.cli.evaluate import evaluate
from manyfaces.cli.grid import grid
from manyfaces.cli.messages import complain
from manyfaces.cli.morph import morph
from manyfaces.cli.portrait import portrait
from manyfaces.cli.prepare import prepare
from manyfaces.cli.studio import studio
from manyfaces.cli.study import study
from manyfaces.cli.train import train
from manyfaces.cli.views import views
from manyfaces.errors import ManyfacesError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (grid, portrait, views, edit, studio, dataset, morph, prepare, train):
    app.command()(command)
app.add_typer(evaluate)
app.add_typer(study)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"manyfaces {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """One face in many ways: portraits across sex, age and race, and five views of a photo."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="manyfaces")
    except ManyfacesError as error:
        complain(error)
        raise SystemExit(1) from None
