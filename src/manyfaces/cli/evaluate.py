"""`manyfaces evaluate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from manyfaces.cli import options
from manyfaces.cli.messages import say
from manyfaces.errors import SettingError

if TYPE_CHECKING:
    from manyfaces.evaluation.bench import Bench

evaluate = Typer(name="evaluate", no_args_is_help=True, rich_markup_mode=None)

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where report.json and report.html go.")]
RealStore = Annotated[
    Path | None, Option("--store", metavar="STORE", help="Real faces to compare with, from `prepare`.")
]
Real = Annotated[int, Option(metavar="N", min=24, help="The most real faces to compare with.")]
Latents = Annotated[int, Option(metavar="N", min=2, help="Identities to draw, each in every cell.")]
Seed = Annotated[int, Option(help="The first identity's seed; the others count up from it.")]
JudgeFolder = Annotated[Path | None, Option("--judge", metavar="DIR", help="A judge to use, not the embedded one.")]
FeatureName = Annotated[
    str, Option(metavar="NAME", help="dinov2, dinov2-224, resnet50, resnet18, pixels, inception or its file.")
]
RecogniserFile = Annotated[
    str | None, Option(metavar="FILE", help="A face recogniser: dlib's .dat, an .onnx, or hub:OWNER/NAME/FILE.")
]
RealFaces = Annotated[bool, Option(help="Show real people's faces on the page.")]
UseCache = Annotated[bool, Option(help="Keep features for the next run, in MANYFACES_CACHE or ~/.cache/manyfaces.")]
REPORT = Path("report")


@evaluate.callback()
def _installed() -> None:
    """Measure a model or a labelled set. Needs `pip install ".[evaluate]"`."""
    for module in ("markupsafe", "matplotlib", "scipy", "skimage", "torch"):
        if not find_spec(module):
            raise SettingError(f'evaluation needs {module}: run pip install ".[evaluate]" in the checkout')


@contextmanager
def _bench(output: Path, force: bool, features: str, recogniser: str | None, cache: bool = False) -> Iterator["Bench"]:
    """The instruments and a progress bar, once it is sure that the report can be written."""
    from rich.console import Console
    from rich.progress import Progress

    from manyfaces.evaluation import report
    from manyfaces.evaluation.bench import Bench
    from manyfaces.evaluation.cache import Cache, usual_folder
    from manyfaces.evaluation.features import Features
    from manyfaces.evaluation.recogniser import load

    report.claim(output, force)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)

        def advance(stage: str, done: int, total: int) -> None:
            (bar.update if done else bar.reset)(task, description=stage, completed=done, total=total)

        kept = Cache(usual_folder() if cache else None)
        yield Bench(Features(features), load(recogniser) if recogniser else None, kept, advance)


@evaluate.command()
def portraits(
    output: Output = REPORT,
    model: options.ModelFolder = None,
    store: RealStore = None,
    latents: Latents = 200,
    seed: Seed = 0,
    variety: options.Variety = None,
    real: Real = 2400,
    judge: JudgeFolder = None,
    features: FeatureName = "dinov2",
    recogniser: RecogniserFile = None,
    real_faces: RealFaces = True,
    cache: UseCache = True,
    force: options.Force = False,
) -> None:
    """A portrait model's recognition, identity, quality and likeness to training faces."""
    from manyfaces.evaluation import portraits, report
    from manyfaces.evaluation.judge import Judge
    from manyfaces.evaluation.pages.portraits import render
    from manyfaces.portraits import Identity

    with _bench(output, force, features, recogniser, cache) as bench:
        grids = portraits.Grids(Identity(seed, variety, model), latents)
        result = portraits.evaluate(grids, Judge(judge), bench, store, real)
    say(f"wrote {report.write(output, 'portraits', result.figures, render(result, real_faces), force)}")


@evaluate.command()
def images(
    folder: Annotated[Path, Argument(metavar="DIR", help="Labelled by a metadata.csv, or by groups in its paths.")],
    output: Output = REPORT,
    store: RealStore = None,
    real: Real = 2400,
    judge: JudgeFolder = None,
    features: FeatureName = "dinov2",
    recogniser: RecogniserFile = None,
    cache: UseCache = True,
    force: options.Force = False,
) -> None:
    """Any labelled folder of faces, by totals for each label: never a verdict on one photo."""
    from manyfaces.evaluation import images, report
    from manyfaces.evaluation.judge import Judge
    from manyfaces.evaluation.pages.images import render

    with _bench(output, force, features, recogniser, cache) as bench:
        figures = images.evaluate(folder, Judge(judge), bench, store, real)
    say(f"wrote {report.write(output, 'images', figures, render(figures), force)}")


@evaluate.command()
def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Reports, or portrait models to evaluate first.")],
    output: Output = REPORT,
    store: RealStore = None,
    latents: Latents = 200,
    seed: Seed = 0,
    variety: options.Variety = None,
    real: Real = 2400,
    judge: JudgeFolder = None,
    features: FeatureName = "dinov2",
    recogniser: RecogniserFile = None,
    cache: UseCache = True,
    force: options.Force = False,
) -> None:
    """Two or more runs side by side. The options apply to the models among them."""
    from manyfaces.evaluation import comparing, portraits, report
    from manyfaces.evaluation.judge import Judge
    from manyfaces.evaluation.pages.comparison import render
    from manyfaces.portraits import Identity

    if len(runs) < 2:
        raise SettingError("compare needs at least two reports or models")
    with _bench(output, force, features, recogniser, cache) as bench:
        opened = [comparing.written(run) or portraits.Grids(Identity(seed, variety, run), latents) for run in runs]
        measured = [
            run if isinstance(run, dict) else portraits.evaluate(run, Judge(judge), bench, store, real).figures
            for run in opened
        ]
    figures = comparing.compare(dict(zip(comparing.names(runs), measured, strict=True)))
    say(f"wrote {report.write(output, 'compare', figures, render(figures), force)}")


@evaluate.command()
def views(
    store: Annotated[Path, Argument(metavar="STORE", help="From `prepare`, with held-out people in five views.")],
    output: Output = REPORT,
    model: options.ModelFolder = None,
    baseline: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Another view model for the same tables; may be repeated.")
    ] = None,
    people: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N held-out people.")] = None,
    features: FeatureName = "dinov2",
    recogniser: RecogniserFile = None,
    real_faces: RealFaces = True,
    force: options.Force = False,
) -> None:
    """A view model against the true photos of held-out people."""
    from manyfaces.evaluation import report, views
    from manyfaces.evaluation.pages.views import render
    from manyfaces.models import folder

    with _bench(output, force, features, recogniser) as bench:
        models = [folder.load("views", path) for path in (model, *(baseline or []))]
        figures, shown = views.evaluate(store, models, bench, people)
    say(f"wrote {report.write(output, 'views', figures, render(figures, shown if real_faces else []), force)}")


@evaluate.command()
def edit(
    store: Annotated[Path, Argument(metavar="STORE", help="From `prepare`, with held-out faces of known age.")],
    output: Output = REPORT,
    model: options.EditModels = None,
    people: Annotated[int, Option(metavar="N", min=1, help="The most held-out faces to age.")] = 300,
    judge: JudgeFolder = None,
    recogniser: RecogniserFile = None,
    real_faces: RealFaces = True,
    force: options.Force = False,
) -> None:
    """An editor on held-out adults aged by 30 years: the same people, and of the age asked for?"""
    from manyfaces.editing.asking import KINDS
    from manyfaces.evaluation import edits, report
    from manyfaces.evaluation.judge import Judge
    from manyfaces.evaluation.pages.edits import render
    from manyfaces.models.folder import choose

    with _bench(output, force, "pixels", recogniser) as bench:
        figures, shown = edits.evaluate(store, choose(KINDS, [*(model or [])]), Judge(judge), bench, people)
    say(f"wrote {report.write(output, 'edit', figures, render(figures, shown if real_faces else []), force)}")
