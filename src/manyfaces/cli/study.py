"""`manyfaces study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from manyfaces.cli import options
from manyfaces.cli.messages import say
from manyfaces.errors import OutputError

study = Typer(name="study", no_args_is_help=True, help="Ask people to label real and generated faces, blind.")
Study = Annotated[Path, Argument(metavar="STUDY", help="A folder from `study create`.")]


@study.command()
def create(
    store: Annotated[Path, Argument(metavar="STORE", help="The real faces, from `prepare`.")],
    output: Annotated[Path, Option("--output", "-o", metavar="STUDY", help="The folder to write.")],
    per_cell: Annotated[
        int, Option(min=1, max=25, metavar="N", help="Real faces, and generated ones, of each sex, age and race.")
    ] = 5,
    participants: Annotated[int, Option(min=0, max=10_000, metavar="N", help="Links to begin with.")] = 20,
    same_people: Annotated[
        bool, Option("--same-people", help="Draw the same identities in every cell, as the paper does.")
    ] = False,
    seed: Annotated[int | None, Option(help="Picks the faces. Without one, a new seed is picked and printed.")] = None,
    variety: options.Variety = None,
    model: options.ModelFolder = None,
    force: Annotated[bool, Option("--force", help="Replace a study that has no answers yet.")] = False,
) -> None:
    """Build a shuffled set of real and generated faces."""
    from rich.console import Console
    from rich.progress import Progress

    from manyfaces.study import creating

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Drawing", total=None)
        plan = creating.create(
            store,
            output,
            per_cell=per_cell,
            participants=participants,
            same_people=same_people,
            seed=seed,
            variety=variety,
            model=model,
            force=force,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    half = len(plan.faces) // 2
    say(f"{output} holds {half} real and {half} generated faces (seed {plan.settings['seed']})")
    if trained := sum(face.source.get("split") == "train" for face in plan.faces):
        say(f"too few held-out faces fitted some cells, so training faces stand in for {trained} of the {half}")
    say("`manyfaces study serve` starts it, and prints the participants' links")


@study.command()
def serve(
    folder: Study,
    port: Annotated[int | None, Option(min=0, max=65535, metavar="N", help="[default: 8725]")] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 lets other computers in.")
    ] = "127.0.0.1",
    url: Annotated[
        str | None, Option(metavar="ADDRESS", help="How links begin, if participants come through a proxy.")
    ] = None,
) -> None:
    """Show the faces in participants' browsers, and store their answers."""
    from manyfaces.study import app, links
    from manyfaces.study.answers import Answers
    from manyfaces.web import server

    answers, url = Answers(folder), url and links.checked(url)
    site = app.create(answers, public=bool(url) or host not in (server.HOST, "localhost", "::1"))
    with server.listen(links.PORT if port is None else port, host=host) as listener:
        before, answers.address = answers.address, url or server.address(listener)
        for line in links.listing(answers, answers.participants()):
            say(line)
        if before not in (None, answers.address):
            say(f"the address has changed: links that begin {before} now begin {answers.address}")
        say(f"the study is at {server.address(listener)}; give each participant one link (Ctrl+C stops it)")
        server.serve(site, listener, browser=False)


@study.command()
def invite(
    folder: Study,
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Participants to add.")] = None,
    count: Annotated[int, Option("--count", "-n", min=0, max=10_000, metavar="N", help="Add N without names.")] = 0,
) -> None:
    """Add participants, even while serving; or list all links."""
    from manyfaces.study import links
    from manyfaces.study.answers import Answers

    answers = Answers(folder)
    participants = answers.invite(names or [], count) if names or count else answers.participants()
    for line in links.listing(answers, participants):
        say(line)


@study.command()
def report(
    folder: Study,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Where to write. [default: STUDY/report]")
    ] = None,
    finished: Annotated[bool, Option("--finished", help="Count only those who answered every face.")] = False,
    without: Annotated[list[str] | None, Option(metavar="NAME", help="Leave out a participant; repeatable.")] = None,
    force: options.Force = False,
) -> None:
    """Score the answers, beside the paper's figures."""
    try:
        from manyfaces.study import reporting
    except ModuleNotFoundError as error:
        raise OutputError(f'a report needs {error.name}: run pip install ".[evaluate]" in the checkout') from error
    for line in reporting.write(folder, output or folder / "report", finished, without or [], force):
        say(line)
