"""The page of a view model."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup
from PIL import Image

from manyfaces.evaluation import page, plots
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.pages import sections
from manyfaces.evaluation.pages.sections import SPACES, at
from manyfaces.evaluation.views import MEAN_HEAD, REAL, Shown
from manyfaces.output import marking, sheets
from manyfaces.output.sheets import title

PICTURE = {
    "l1": "L1 ↓",
    "psnr": "PSNR ↑",
    "ssim": "SSIM ↑",
    "perceptual": "Perceptual ↓",
    "silhouette": "Silhouette ↑",
    "outline": "Outline ↓",
    "outline_over_mean_head": "Outline ratio ↓",
}
IDENTITY = {"rank1": "Rank-1 ↑", "to_front": "To the front ↓", "to_truth": "To the truth ↓"}
SHEET = 960  # pixels across


def _names(figures: Figures) -> dict[str, str]:
    names = {}
    for i, (name, model) in enumerate(figures["models"].items()):
        kind = "Paper pix2pix" if "--recipe paper" in str(at(model, "recipe", "command")) else "Baseline"
        names[name] = "This model" if not i else f"{kind} {i}" if len(figures["models"]) > 2 else kind
    return names | {MEAN_HEAD: title(MEAN_HEAD), REAL: title(REAL)}


def _table(parts: Mapping[str, Figures], measures: Mapping[str, page.Column], names: Mapping[str, str]) -> Markup:
    found_anywhere = {key for part in parts.values() for found in part["methods"].values() for key in found}
    rows, measures = [], {key: name for key, name in measures.items() if key in found_anywhere}
    for label, part in parts.items():
        methods = [(method, found) for method, found in part["methods"].items() if found.keys() & measures.keys()]
        for i, (method, found) in enumerate(methods):
            rows.append(["" if i else title(label), names[method], *(found.get(key) for key in measures)])
    return page.table(["", "", *measures.values()], rows, labels=2)


def _sheet(shown: Sequence[Shown], names: Mapping[str, str], model: str) -> Markup:
    """People take turns to show their left and their right."""
    rows, tile = [], SHEET // (1 + 2 * len(shown[0].sides))
    for i, person in enumerate(shown):
        pictures = [sides[view] for view in ((2, 3) if i % 2 else (1, 0)) for sides in person.sides.values()]
        rows.append(
            [Image.fromarray(x).resize((tile, tile), Image.Resampling.LANCZOS) for x in (person.front, *pictures)]
        )
    columns = [[angle, names[method]] for angle in ("Three-quarter", "Profile") for method in shown[0].sides]
    sheet = sheets.sheet(rows, [["Front", "Input"], *columns], [], "Real people, and views of them made by manyfaces.")
    marking.mark(sheet, marking.FROM_PHOTO, {"model": model})
    return page.section(
        "Input, result and truth", page.picture(sheet, "Held-out people, from the lightest skin to the darkest.")
    )


def render(figures: Figures, shown: Sequence[Shown]) -> str:
    names, model, angles = _names(figures), figures["model"], figures["angles"]
    spaces = ["recogniser", "features"] if figures["recogniser"] else ["features"]
    identity = {f"{space}_{key}": (SPACES[space], name) for space in spaces for key, name in IDENTITY.items()}
    tones = {
        angle: {f"{tone} ({parts[angle]['people']})": parts[angle] for tone, parts in figures["skin_tones"].items()}
        for angle in angles
    }

    def tile(label: str, angle: str, key: str, against: str) -> tuple[str, object, str]:
        methods = angles[angle]["methods"]
        return label, methods[model][key], f"{against} {page.number(methods[against][key].value)}"

    def plot(key: str, axis: str) -> Markup:
        methods = [method for method in names if at(angles, "profile", "methods", method, key)]
        series = {names[m]: [part["methods"][m][key] for part in angles.values()] for m in methods}
        return plots.dots([title(angle) for angle in angles], series, axis, width=plots.HALF)

    notes = [
        sections.TRAINED_AGAINST.format(name) for name, m in figures["models"].items() if m["trained_against_features"]
    ]
    notes += [
        f"{names[name]} is from a run that stopped early, after {m['recipe']['images']:,} images."
        for name, m in figures["models"].items()
        if at(m, "recipe", "finished") is False
    ]
    notes += [] if figures["recogniser"] else [sections.NO_RECOGNISER]
    notes += [f"{figures['mirrored']} true views are mirror images of their opposites."] if figures["mirrored"] else []
    facts = {names[name]: name for name in figures["models"]}
    facts["Held out"] = f"{figures['people']} people, {figures['sittings']} sittings"
    return page.document(
        "View model report",
        facts | sections.instruments(figures),
        page.tiles(
            tile("Three-quarter found first", "three-quarter", f"{spaces[0]}_rank1", REAL),
            tile("Its distance to the front", "three-quarter", f"{spaces[0]}_to_front", REAL),
            tile("Three-quarter L1", "three-quarter", "l1", MEAN_HEAD),
            tile("Profile L1", "profile", "l1", MEAN_HEAD),
            tile("Nose and chin outline", "profile", "outline", MEAN_HEAD),
        ),
        *map(page.note, notes),
        *([_sheet(shown, names, model)] if shown else []),
        page.section(
            "Against the true photo",
            page.text(
                "The mean head is the average of the training people at that angle. Silhouette is intersection over "
                "union; outline is the distance between the nose-and-chin outlines, in percent of the frame, and its "
                "ratio is to the mean head's. The profile write-up reports only training losses, so none of its "
                "figures can stand here."
            ),
            _table(angles, PICTURE, names),
            page.folded("Each view", _table(figures["views"], PICTURE, names)),
        ),
        page.section(
            "Identity",
            page.text(
                f"Each view is matched against one frontal photo of each of {figures['gallery']} people. The real "
                "photos show what the matcher can do at that angle: most recognisers learned few profiles."
            ),
            page.beside(
                plot(f"{spaces[0]}_rank1", "found first"), plot(f"{spaces[0]}_to_front", "distance to the front")
            ),
            _table(angles, identity, names),
            page.folded("Each view", _table(figures["views"], identity, names)),
        ),
        page.section(
            "By skin tone",
            page.text(
                "Tone is computed from the cheeks' colour in the frontal photo, so it depends on the light. The number "
                "of people stands in brackets: with few, read the intervals before the figures."
            ),
            *(
                page.folded(f"{title(angle)}, {label}", _table(parts, measures, names), shut=measures is identity)
                for label, measures in (("against the true photo", PICTURE), ("identity", identity))
                for angle, parts in tones.items()
            ),
        ),
    )
