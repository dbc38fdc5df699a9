"""Edits as the page sees them: an editor's controls, and a head before and after."""

from typing import Any

from PIL import Image

from manyfaces.attributes import Number
from manyfaces.editing.asking import FROM_AGES, Order
from manyfaces.editing.drawing import layout_of
from manyfaces.models.folder import Model
from manyfaces.output import marking
from manyfaces.studio import replies
from manyfaces.studio.sitting import control

SHOWN = 720  # pixels a side


def controls(editor: Model) -> list[dict[str, Any]]:
    settable = layout_of(editor).settable
    changes = [settable[name] for name in ("age", "smile") if name in settable]
    return [control(condition) for condition in (*changes, Number("from_age", 1, FROM_AGES, FROM_AGES))]


def before_and_after(photo: bytes, order: Order) -> dict[str, Any]:
    """The head alone, which is quicker to edit than the whole photo."""
    subject, _ = order.subject(photo, head=SHOWN)
    (result,) = order.results(subject)
    before, after = (subject.tile(one, SHOWN) for one in (subject.photo, result.photo))
    return {
        "before": replies.plain(before),
        "after": replies.inline(marking.mark(after, result.source, result.record), "JPEG"),
        "from_age": subject.age,
        "smile": round(min(max(subject.face.smile, 0), 1), 2),
    }


def whole(photo: bytes, order: Order) -> Image.Image:
    (result,) = order.results(order.subject(photo)[0])
    return result.image
