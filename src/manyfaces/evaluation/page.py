"""The parts of a report's page. Each takes plain text, which it escapes, or other parts."""

import base64
import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources

from markupsafe import Markup
from PIL import Image

from manyfaces import __version__
from manyfaces.evaluation.intervals import Estimate
from manyfaces.output import marking

Column = str | tuple[str, str]
MISSING = "\N{EN DASH}"


def join(parts: Iterable[str]) -> Markup:
    return Markup("").join(parts)


def _decimals(value: float) -> int:
    return 3 if abs(value) < 2 else 2 if abs(value) < 10 else int(abs(value) < 100)


def number(value: float, digits: int | None = None) -> str:
    """Counts in full; other numbers to `digits` decimals, or else to about three figures."""
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    if not math.isfinite(value):
        return MISSING
    return f"{value:,.{_decimals(value) if digits is None else digits}f}"


def shown(value: object, digits: int | None = None) -> Markup:
    """Text, a number, yes or no, or an estimate with its interval. None is a dash."""
    if isinstance(value, Estimate):
        digits = _decimals(value.value) if digits is None else digits
        span = f"{number(value.low, digits)} to {number(value.high, digits)}" if math.isfinite(value.low) else ""
        return Markup("{}<small>{}</small>").format(number(value.value, digits), span)
    if isinstance(value, bool):
        return Markup('<span class="{0}">{0}</span>').format("yes" if value else "no")
    if isinstance(value, int | float | numbers.Real):
        return Markup.escape(number(value, digits))  # type: ignore[arg-type]
    return Markup.escape(MISSING if value is None else value)


def text(words: object) -> Markup:
    return Markup("<p>{}</p>").format(words)


def note(words: object) -> Markup:
    """A caveat that the reader must not miss."""
    return Markup('<p class="note">{}</p>').format(words)


def tiles(*figures: tuple[str, object, str]) -> Markup:
    """Headline figures: each a label, a value and a line below it."""
    tile = Markup("<div><span>{}</span><b>{}</b><i>{}</i></div>")
    return Markup('<div class="tiles">{}</div>').format(join(tile.format(a, shown(b), c) for a, b, c in figures))


def table(columns: Sequence[Column], rows: Iterable[Sequence[object]], caption: str = "", labels: int = 1) -> Markup:
    """The first `labels` cells of a row name it. Columns given as (group, name) stand under their group's heading."""
    pairs = [("", column) if isinstance(column, str) else column for column in columns]
    spans = [(group, len(list(run))) for group, run in itertools.groupby(group for group, _ in pairs)]
    above = join(Markup('<th colspan="{}"><span>{}</span></th>').format(count, group) for group, count in spans)

    def line(cells: Iterable[object], tag: str) -> Markup:
        name, other = Markup('<th class="name">{}</th>'), Markup(f"<{tag}>{{}}</{tag}>")
        parts = ((name if i < labels else other).format(shown(cell)) for i, cell in enumerate(cells))
        return Markup("<tr>{}</tr>").format(join(parts))

    head = Markup('<tr class="groups">{}</tr>').format(above) if any(group for group, _ in spans) else Markup()
    body = Markup('<div class="scroll"><table><thead>{}</thead><tbody>{}</tbody></table></div>').format(
        head + line((name for _, name in pairs), "th"), join(line(row, "td") for row in rows)
    )
    return figure(body, caption)


def figure(content: Markup, caption: str = "") -> Markup:
    below = Markup("<figcaption>{}</figcaption>").format(caption) if caption else ""
    return Markup("<figure>{}{}</figure>").format(content, below)


def picture(image: Image.Image, caption: str) -> Markup:
    """An image that `marking.mark` has marked, held in the page itself."""
    content = base64.b64encode(marking.encode(image, "WEBP", quality=82)).decode()
    tag = Markup('<img src="data:image/webp;base64,{}" width="{}" height="{}" alt="{}">')
    return figure(tag.format(content, *image.size, caption), caption)


def beside(*parts: Markup) -> Markup:
    """Side by side where the page is wide enough."""
    return Markup('<div class="beside">{}</div>').format(join(parts))


def folded(title: str, *parts: Markup, shut: bool = True) -> Markup:
    return Markup("<details{}><summary>{}</summary>{}</details>").format("" if shut else " open", title, join(parts))


def section(title: str, *parts: Markup) -> Markup:
    return Markup("<section><h2>{}</h2>{}</section>").format(title, join(parts))


def document(title: str, facts: Mapping[str, object], *parts: Markup) -> str:
    """A whole page that loads nothing and runs nothing. `facts` say what was measured, and with what."""
    style = Markup(resources.files(__package__).joinpath("page.css").read_text("utf-8"))
    listed = join(Markup("<div><dt>{}</dt><dd>{}</dd></div>").format(name, shown(v)) for name, v in facts.items())
    page = Markup(
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy"'
        " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
        "<title>{title}</title><style>{style}</style><header><p>manyfaces</p><h1>{title}</h1><dl>{facts}</dl></header>"
        "<main>{body}</main><footer>Written by manyfaces {version}. Small figures and bars are 95% confidence"
        " intervals. report.json holds every figure.</footer></html>\n"
    )
    return str(page.format(title=title, style=style, facts=listed, body=join(parts), version=__version__))
