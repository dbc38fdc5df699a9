"""The page of a labelled folder. It shows no photo, and names none."""

from manyfaces.evaluation import page
from manyfaces.evaluation.bench import Figures
from manyfaces.evaluation.pages import sections


def render(figures: Figures) -> str:
    lost = figures["left_out"]
    left_out = [page.section("Left out", page.table(["Reason", "Files"], lost.items()))] if lost else []
    return page.document(
        "Labelled set report",
        {"Set": figures["name"], "Faces": figures["faces"]} | sections.instruments(figures),
        *sections.headline(figures),
        sections.recognition(figures, "This set", peers=True),
        sections.identity(figures),
        *sections.distinct(figures),
        *sections.quality(figures),
        *left_out,
    )
