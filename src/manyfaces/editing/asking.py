"""What a user may ask of an edit, and the picture that answers."""

import numbers
from collections.abc import Iterable, Iterator
from typing import Any

from PIL import Image

from manyfaces import turning
from manyfaces.attributes import Category, Scale, number_in
from manyfaces.editing.drawing import layout_of
from manyfaces.editing.subject import Edited, Subject
from manyfaces.errors import SettingError
from manyfaces.models.folder import Models, choose
from manyfaces.output import marking, sheets
from manyfaces.photo.frame import HEAD
from manyfaces.photo.reading import MAX_PIXELS, PhotoLike, read
from manyfaces.photo.turner import five_views
from manyfaces.turning import Views

KINDS = ("editor", "finder", "matte", "views")
FROM_AGES, MOST_AGES, TILE = (0, 120), 12, (256, 512)
CAPTION = "Made by manyfaces. Each age is an estimate, not evidence of how anyone looked or will look."

Age = str | float


class Order:
    """The settings of `edit`, checked before any photo is read."""

    def __init__(
        self,
        *,
        age: Age | None = None,
        ages: Iterable[Age] | None = None,
        smile: Age | None = None,
        from_age: Age | None = None,
        face: int = 1,
        hair: bool = True,
        model: Models = None,
    ) -> None:
        turning.check_options(face, None)
        self.face, self.hair, self.models = face, hair, choose(KINDS, model)
        self.layout, self.strip = layout_of(self.models["editor"]), ages is not None
        if age is None and ages is None and smile is None:
            raise SettingError("say what to change: give an age, several ages or a smile")
        if age is not None and ages is not None:
            raise SettingError("give one age or several ages, not both")
        listed: Any = ages.split(",") if isinstance(ages, str) else [ages] if isinstance(ages, numbers.Real) else ages
        self.ages = list(dict.fromkeys(self._number("age", one) for one in ([age] if ages is None else listed)))
        if not 1 <= len(self.ages) <= MOST_AGES:
            raise SettingError(f"a strip holds 1 to {MOST_AGES} ages, not {len(self.ages)}")
        self.smile = self._number("smile", smile)
        self.from_age = None if from_age is None else number_in("the starting age", from_age, FROM_AGES)

    def _number(self, name: str, value: object) -> float | None:
        if value is None:
            return None
        condition = self.layout.settable.get(name)
        if condition is None or isinstance(condition, Category):
            raise SettingError(f"{self.models['editor'].id} cannot change {name}")
        checked = condition.check(value)
        number = condition.number(checked) if isinstance(condition, Scale) else float(checked)
        return int(number) if number == int(number) else number

    def subject(self, source: PhotoLike, head: int | None = None) -> tuple[Subject, int]:
        """The chosen face, and how many the photo holds. For a strip, or to show a `head` that many pixels wide, only
        a small copy of the head is kept."""
        drawn = marking.record_of(source) if isinstance(source, Image.Image) else {}
        head = TILE[1] if self.strip else head
        photo = read(source) if head else read(source, enough=MAX_PIXELS)
        face, count = turning.choose_face(photo, self.models["finder"], self.face, "an edit needs")
        subject = Subject(photo, face, self.models, self.from_age, drawn)
        return subject.closer(head) if head else subject, count

    def results(self, subject: Subject) -> Iterator[Edited]:
        return (subject.edited(age, self.smile, self.hair) for age in self.ages)

    def picture(self, subject: Subject, results: Iterable[Edited]) -> Image.Image:
        """The one result, or a strip of the head as it is and in each result."""
        if not self.strip:
            return next(iter(results)).image
        size = min(max(TILE[0], round(abs(HEAD.over(*subject.face.anchors).side))), TILE[1])
        tiles = [subject.tile(photo, size) for photo in (subject.photo, *(result.photo for result in results))]
        first = f"Photo, {'about' if self.from_age is None else 'age'} {subject.age:g}"
        labels = [first, *(f"Age {age:g}" for age in self.ages)]
        page = sheets.sheet([tiles], [[label] for label in labels], [], CAPTION)
        smile = {} if self.smile is None else {"smile": self.smile}
        return marking.mark(page, subject.source, subject.record | {"ages": self.ages} | smile)

    def views(self, result: Edited) -> Views:
        size = self.models["views"].size
        turned = five_views(result.photo.cut(result.head, size), self.models["matte"], self.models["views"])
        return Views(turned, result.source, {"model": self.models["views"].id, "edit": result.record}, 1)


def edit(
    photo: PhotoLike,
    *,
    age: Age | None = None,
    ages: Iterable[Age] | None = None,
    smile: float | None = None,
    from_age: float | None = None,
    face: int = 1,
    hair: bool = True,
    model: Models = None,
) -> Image.Image:
    """The whole photo at its own size, with one face at another `age`, or with another `smile` from 0 to 1.

    With `ages` in place of `age`, it is a labelled strip of the head at each. `from_age` is the person's age in the
    photo, which is estimated otherwise; the image's `info["manyfaces"]` holds the one that was used. `hair=False` keeps
    the hair's colour. `photo`, `face` and `model` are as for `views`, and so is the PhotoError for a bad photo.
    """
    order = Order(age=age, ages=ages, smile=smile, from_age=from_age, face=face, hair=hair, model=model)
    subject, _ = order.subject(photo)
    return order.picture(subject, order.results(subject))
