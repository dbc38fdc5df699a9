"""The page of an editor."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup
from PIL import Image

from manyfaces.evaluation import page
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.edits import STRANGERS_ACCEPTED
from manyfaces.evaluation.faces import Pixels
from manyfaces.output import marking, sheets

COLUMNS = {
    "faces": "Faces",
    "accepted": "Same person ↑",
    "age_group": "Age group as asked ↑",
    "both": "Both ↑",
    "unedited": "That group, unedited",
    "distance": "Distance ↓",
    "tone_shift": "Change of skin angle, °",
}


def _table(parts: Mapping[str, Figures], caption: str) -> Markup:
    rows = [[sheets.title(name), *map(part.get, COLUMNS)] for name, part in parts.items()]
    return page.table(["", *COLUMNS.values()], rows, caption)


def _targets(figures: Figures) -> Markup:
    rows, behind = [], figures["targets"]["behind"]
    for name in ("accepted", "age_group"):
        got, gap, least = figures["overall"].get(name), figures["behind"].get(name), figures["targets"][name]
        rows.append(
            [COLUMNS[name], got, least, got and got.value >= least, gap, behind, None if gap is None else gap <= behind]
        )
    columns = [
        (group, name) for group in ("Everyone", "Best skin tone less worst") for name in ("Measured", "Target", "Met")
    ]
    return page.table(["", *columns], rows, "Either alone is easy: by changing nothing, or by drawing someone else.")


def _sheet(shown: Sequence[tuple[Pixels, Pixels]], figures: Figures) -> Markup:
    rows = [[*map(Image.fromarray, row)] for row in zip(*shown, strict=True)]
    caption = "Real people, and estimates of them made by manyfaces."
    sheet = sheets.sheet(rows, [[] for _ in shown], ["Photo", f"+{figures['years']} years"], caption)
    marking.mark(sheet, marking.FROM_PHOTO, {"model": figures["model"]})
    return page.section("Before and after", page.picture(sheet, "From the lightest skin to the darkest."))


def render(figures: Figures, shown: Sequence[tuple[Pixels, Pixels]]) -> str:
    facts = {"Model": figures["model"], "Judge": figures["judge"], "Recogniser": figures["recogniser"] or "none"}
    facts |= {"Store": figures["store"]["id"], "Faces": figures["overall"]["faces"], "Refused": figures["refused"]}
    recognised = (
        f"The recogniser accepts a distance under {page.number(figures['threshold'])}, as it does for"
        f" {STRANGERS_ACCEPTED:.1%} of the pairs of strangers here. It compares each edit with the very photo that it"
        " came from, which is easier than comparing it with another photo of that person."
        if figures["recogniser"]
        else "Without --recogniser, nothing here says whether the people are still themselves."
    )
    return page.document(
        "Edit report",
        facts,
        page.section(
            "Held-out people of {:g} to {:g}, aged by {} years".format(*figures["ages"], figures["years"]),
            _targets(figures),
            page.note(recognised),
            _table({"everyone": figures["overall"], **figures["skin_tones"]}, "By the cheeks' tone in the photo."),
            _table(figures["groups"], "By the age group that was asked for."),
        ),
        page.tiles(
            ("Change at the photo's own age", figures["own_age"], "levels of 255, over the face"),
            (f"Change by {figures['years']} years", figures["aged"], "levels of 255, for scale"),
            ("Error of the starting age", figures["age_error"], "years"),
            ("The judge on the photos", figures["judge_on_real"], "share put in their own age group"),
        ),
        *([_sheet(shown, figures)] if shown else []),
    )
