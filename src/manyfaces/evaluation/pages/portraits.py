"""The page of a portrait model."""

from collections.abc import Sequence

from markupsafe import Markup
from PIL import Image

from manyfaces.evaluation import page, plots
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.likeness import NEAR, SHORTLIST
from manyfaces.evaluation.pages import sections
from manyfaces.evaluation.pages.sections import SPACES
from manyfaces.evaluation.portraits import Evaluated, Grids
from manyfaces.output import marking, sheets
from manyfaces.portraits import Grid

TILE = 128


def _tiles(faces: Sequence[Image.Image]) -> list[Image.Image]:
    return [face.resize((TILE, TILE), Image.Resampling.LANCZOS) for face in faces]


def _samples(grids: Grids) -> Markup:
    first, count, across = grids.first, len(grids.cells), 8
    latents = range(min(grids.latents, 3 * across) // across * across or grids.latents)
    faces = _tiles([grids.face(latent * count + latent * 7 % count) for latent in latents])
    rows = [faces[start : start + across] for start in range(0, len(faces), across)]
    caption = f"Synthetic faces, drawn by manyfaces from seeds {first.seed} to {first.seed + latents[-1]}."
    mixed = marking.mark(
        sheets.sheet(rows, [[]] * len(rows[0]), [], caption), marking.GENERATED, {"model": first.model.id}
    )
    grid = Grid(first, first.cells()).sheet()
    grid.thumbnail((1400, 1400))
    return page.section(
        "Samples",
        page.picture(grid, "The first latent in every cell."),
        page.picture(mixed, "Consecutive latents, unpicked, each in another cell."),
    )


def _drift(figures: Figures) -> Markup:
    readings, share = figures["drift"]["readings"].items(), figures["drift"]["found"].value
    rows = [[sheets.title(name), r["unit"], r["within_grid"], r["between_latents"]] for name, r in readings]
    found = f"Pose and smile are model-labelled by the finder, which saw {share:.1%} of the faces."
    return page.section(
        "Drift across a grid",
        page.text("Standard deviations of what should stay still while sex, age and race change."),
        page.table(["Reading", "Unit", "Within a grid", "Between latents"], rows, found, labels=2),
    )


def _likeness(result: Evaluated, real_faces: bool) -> list[Markup]:
    if not (result.likeness and result.real):
        return []
    found, store = result.likeness, result.real.store
    rows = [
        [SPACES[space], f["sample"].n, f["sample"], f["held_out"], f["ratio"], *f["smallest"].values(), f["near"]]
        for space, f in found.figures["by"].items()
    ]
    sides = "Generated", "Held-out real"
    means, least = ([(group, side) for side in sides] for group in ("Mean distance", "Smallest"))
    spreads = [
        plots.histograms(
            dict(zip(sides, found.distances[space], strict=True)), f"nearest training face: {SPACES[space].lower()}"
        )
        for space in ("thumbnails", sections.best_space(found.distances))
    ]
    pictures = []
    if real_faces:
        made = _tiles([result.grids.face(row) for row, _ in found.closest])
        real = _tiles([Image.fromarray(store.faces[row]) for _, row in found.closest])
        sheet = sheets.sheet([made, real], [[]] * len(made), ["Generated", "Real"], "The lower row shows real people.")
        marking.mark(sheet, marking.FROM_PHOTO, {"model": result.grids.first.model.id})
        pictures = [page.picture(sheet, "The likeliest copies, each above its nearest training face.")]
    caption = (
        f"Every face is searched for by thumbnail; a network then chooses among the {SHORTLIST} nearest, for a random "
        f"part. Near is the share that lie nearer than all but {NEAR:.0%} of the held-out faces."
    )
    return [
        page.section(
            "Likeness to training faces",
            page.text(
                f"The distance to the nearest of {found.figures['training_faces']:,} training faces. Held-out real "
                "faces show how near strangers come by chance; copies would lie well below them. "
                f"{found.figures['copies'].value:.1%} of the generated faces are as near as a repeated photo is. "
                f"So are {found.figures['held_out_repeats']:,} held-out faces, which are left out here."
            ),
            page.table(["Measured in", "Faces", *means, "Ratio", *least, "Near"], rows, caption),
            page.beside(*spreads),
            *pictures,
        )
    ]


def render(result: Evaluated, real_faces: bool = True) -> str:
    figures = result.figures
    model, drawn = figures["model"], f"{figures['latents']:,} latents from seed {figures['seed']}"
    flattered = [page.note(sections.TRAINED_AGAINST.format(model["id"]))] if model["trained_against_features"] else []
    return page.document(
        "Portrait model report",
        {"Model": model["id"], "Sample": f"{figures['faces']:,} faces: {drawn}, variety {figures['variety']}"}
        | sections.instruments(figures),
        *sections.headline(figures),
        *flattered,
        _samples(result.grids),
        sections.recognition(figures, "Generated"),
        sections.identity(figures),
        *sections.distinct(figures),
        _drift(figures),
        *sections.quality(figures),
        *_likeness(result, real_faces),
    )
