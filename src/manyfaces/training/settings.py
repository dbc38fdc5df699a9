"""What defines a run. A run resumes only under the settings that began it."""

from dataclasses import dataclass
from pathlib import Path

from manyfaces.errors import SettingError

RECIPES = {  # of the systems that have more than fast and debug
    "portraits": ("fast", "prior", "full", "long", "paper", "debug"),
    "views": ("fast", "long", "paper", "debug"),
    "judge": ("fast", "paper", "debug"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Fields left as None take the recipe's own value."""

    system: str
    store: Path
    recipe: str = "fast"
    images: int | None = None
    minutes: float | None = None
    batch: int | None = None  # for each process
    size: int | None = None
    seed: int = 0
    start: str | None = None  # a model folder to fine-tune, or "embedded"
    afresh: bool = False  # learn the store's own conditions and new identities, from `start`'s weights
    auxiliary: bool = True
    patch: int | None = None
    generator: str | None = None  # the portrait model that an editor is built on, if not the embedded one

    def __post_init__(self) -> None:
        sized, paper = self.system in ("portraits", "views", "judge"), self.recipe == "paper"
        choices: dict[str, tuple[object, ...]] = {
            "system": ("portraits", "views", "enlarger", "editor", "judge", "finder", "matte"),
            "recipe": RECIPES.get(self.system, ("fast", "debug")),
            "size": (32, 64, 128, 256, 512) if sized else (),
            "patch": (286, 70) if self.system == "views" and paper else (),
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None and value not in allowed:
                if not allowed:
                    raise SettingError(f"--{name} does not apply to the {self.recipe} {self.system} recipe")
                raise SettingError(f"the {name} must be one of {', '.join(map(str, allowed))}, not {value!r}")
        if not self.auxiliary and self.system != "portraits" and (self.system != "views" or paper):
            raise SettingError(f"the {self.recipe} {self.system} recipe has no auxiliary discriminator to leave out")
        if self.afresh and (self.system != "portraits" or paper or not self.start):
            raise SettingError("--afresh applies to every portrait recipe but paper, together with --from")
        if self.generator and self.system != "editor":
            raise SettingError("--generator applies only to an editor")
        if self.images is not None and self.minutes is not None:
            raise SettingError("give --images or --minutes as the budget, not both")
        for name in ("images", "minutes", "batch"):
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise SettingError(f"--{name} must be more than 0, not {value}")
        if self.seed < 0:
            raise SettingError(f"--seed must be 0 or more, not {self.seed}")


@dataclass
class Position:
    """How far a run has come."""

    step: int = 0
    images: int = 0
    seconds: float = 0.0
    done: float = 0.0  # the share of the budget that is spent
    setup: float = 0.0  # the seconds of the first step, in which recipes code faces and compile
