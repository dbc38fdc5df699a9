"""One face in many ways: portraits of one identity across sex, age and race, and five views of a photo.

>>> import manyfaces
>>> face = manyfaces.portrait(seed=7, sex="female", age="old", race="indian")
>>> manyfaces.grid(seed=7).save("grid-7")
>>> manyfaces.views(face)["left-profile"]
>>> manyfaces.edit("me.jpg", age=70).save("me-at-70.jpg")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from manyfaces.errors import ManyfacesError, ModelError, OutputError, PhotoError, SettingError

__version__ = "0.3.2"
__all__ = [
    "Exported",
    "FoundFace",
    "Grid",
    "ManyfacesError",
    "ModelError",
    "Morph",
    "OutputError",
    "PhotoError",
    "SettingError",
    "Views",
    "dataset",
    "edit",
    "find_faces",
    "grid",
    "morph",
    "portrait",
    "views",
]

if TYPE_CHECKING:
    from manyfaces.editing import edit
    from manyfaces.morphing import Morph, morph
    from manyfaces.portraits import Grid, grid, portrait
    from manyfaces.sets import Exported, dataset
    from manyfaces.turning import FoundFace, Views, find_faces, views
else:
    # Each name is imported on first use, so that `manyfaces --help` need not wait for ONNX Runtime.
    _HOMES = {
        "editing": ("edit",),
        "morphing": ("Morph", "morph"),
        "sets": ("Exported", "dataset"),
        "portraits": ("Grid", "grid", "portrait"),
        "turning": ("FoundFace", "Views", "find_faces", "views"),
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
