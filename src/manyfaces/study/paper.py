"""The 24-GAN paper's user study (section 5.3): 20 participants, and 100 answers for each score."""

from collections.abc import Mapping
from statistics import mean

from manyfaces.study.plan import ORIGINS

MINUTES, FASTEST, SLOWEST = 24.3, 21, 29
QUESTIONS = ("sex", "age", "race")
# Table 5: the scores for sex, age and race on real faces, then on generated ones.
TABLE = {
    ("male", "young", "asian"): (86, 100, 100, 84, 100, 100),
    ("male", "young", "white"): (100, 100, 100, 94, 93, 98),
    ("male", "young", "black"): (96, 100, 92, 94, 94, 100),
    ("male", "young", "indian"): (95, 100, 100, 94, 94, 95),
    ("male", "middle-aged", "asian"): (100, 100, 100, 100, 95, 100),
    ("male", "middle-aged", "white"): (100, 94, 100, 100, 94, 100),
    ("male", "middle-aged", "black"): (100, 96, 100, 100, 95, 100),
    ("male", "middle-aged", "indian"): (100, 100, 100, 100, 97, 88),
    ("male", "old", "asian"): (100, 100, 96, 100, 90, 98),
    ("male", "old", "white"): (100, 100, 100, 100, 93, 100),
    ("male", "old", "black"): (100, 100, 100, 100, 94, 100),
    ("male", "old", "indian"): (100, 100, 96, 100, 92, 81),
    ("female", "young", "asian"): (83, 100, 100, 78, 95, 100),
    ("female", "young", "white"): (100, 100, 97, 98, 98, 97),
    ("female", "young", "black"): (81, 100, 96, 87, 96, 91),
    ("female", "young", "indian"): (92, 100, 97, 85, 97, 95),
    ("female", "middle-aged", "asian"): (100, 100, 100, 100, 100, 100),
    ("female", "middle-aged", "white"): (100, 100, 100, 100, 85, 100),
    ("female", "middle-aged", "black"): (100, 100, 100, 100, 92, 98),
    ("female", "middle-aged", "indian"): (100, 100, 92, 100, 100, 92),
    ("female", "old", "asian"): (100, 100, 100, 100, 100, 97),
    ("female", "old", "white"): (100, 100, 100, 100, 92, 99),
    ("female", "old", "black"): (100, 100, 100, 100, 91, 97),
    ("female", "old", "indian"): (100, 100, 93, 100, 94, 93),
}


def share(question: str, origin: str, where: Mapping[str, str]) -> float:
    """The mean of the table's rows that have these attributes; NaN if it has none."""
    column = ORIGINS.index(origin) * len(QUESTIONS) + QUESTIONS.index(question)
    rows = [row for cell, row in TABLE.items() if set(where.items()) <= set(zip(QUESTIONS, cell, strict=True))]
    return mean(row[column] for row in rows) / 100 if rows else float("nan")
