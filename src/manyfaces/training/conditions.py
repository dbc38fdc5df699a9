"""The conditions that new portrait models learn."""

from manyfaces.attributes import Category, Layout, Number, Scale

SEXES = ["male", "female"]
AGES = {"young": 24.0, "middle-aged": 46.0, "old": 72.0}
RACES = ["white", "black", "asian", "indian"]

FAST = Layout(
    [
        Category("sex", SEXES, SEXES),
        Scale("age", [6.0, 14.0, *AGES.values()], (10, 80), AGES),
        Category("race", [*RACES, "other"], RACES),
        Number("yaw", -30, usual=(-5, 5), limits=(-22, 22)),
        Number("pitch", 20, usual=(-3, 3), limits=(-15, 15)),
        Number("smile", 1, usual=(0, 0.7), limits=(0, 1)),
        Number("glasses", 1, usual=(0, 0)),
        Number("sharpness", 1, usual=(0.6, 0.6)),
        Number("posed", 1, usual=(1, 1)),
    ]
)
