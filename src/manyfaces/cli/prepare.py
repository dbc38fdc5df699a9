"""`manyfaces prepare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from manyfaces.cli import options
from manyfaces.cli.messages import say


def prepare(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Data set folders, or label tables.")],
    output: Annotated[Path, Option("--output", "-o", metavar="STORE", help="The folder to write.")],
    size: Annotated[int, Option(help="Pixels a side: 32, 64, 128, 256 or 512.")] = 256,
    force: options.Force = False,
) -> None:
    """Align and measure face data sets, for `train`."""
    from rich.console import Console
    from rich.progress import Progress

    from manyfaces.data import preparing

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("preparing", total=None)
        counts = preparing.prepare(
            sources,
            output,
            size=size,
            force=force,
            progress=lambda n, total: bar.update(task, completed=n, total=total),
        )
    for line in preparing.report(output, counts):
        say(line)
