"""`manyfaces studio`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from manyfaces.cli.messages import say


def studio(
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="[default: 8724, or any free one if that is taken]")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    model: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="A portrait, view, editor, finder or matte model; may be repeated."),
    ] = None,
) -> None:
    """Draw portraits, and turn or age photos, in your browser, offline."""
    from manyfaces.studio.app import PORT, create
    from manyfaces.web import server

    app = create(model or [])
    with server.listen(port, PORT) as listener:
        say(f"the studio is at {server.address(listener)} (Ctrl+C stops it)")
        server.serve(app, listener, browser)
