"""Labelled sheets of faces, plain enough to print in a paper."""

import itertools
import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

INK, FAINT = "#1a1a1a", "#666666"


def title(name: str) -> str:
    """A group's or a view's name as a label."""
    return name.replace("left-", "left ").replace("right-", "right ").capitalize()


def sheet(
    rows: Sequence[Sequence[Image.Image]], columns: Sequence[Sequence[str]], row_labels: Sequence[str], caption: str
) -> Image.Image:
    """Tiles of one size under their headings. Each column has a heading for each level, the outermost first;
    neighbours that share a heading stand under one. `row_labels` may be empty."""
    tile = rows[0][0].width
    em = max(13, round(tile**0.75 / 2.6))
    gap, margin, line = max(2, tile // 40), em, round(em * 1.6)
    font, small = ImageFont.load_default(em), ImageFont.load_default(round(em * 0.85))
    pitch = max(tile, *(round(font.getlength(column[-1])) + em for column in columns if column), 0) + gap
    left = margin + max((round(font.getlength(label)) + em for label in row_labels), default=0)
    top = margin + line * len(columns[0])
    width, bottom = left + pitch * len(columns) - gap + margin, top + (tile + gap) * len(rows)
    lines = textwrap.wrap(caption, int((width - left - margin) / small.getlength(caption) * len(caption) * 0.95))
    page = Image.new("RGB", (width, bottom + round(em * (0.5 + 1.2 * len(lines))) + margin), "white")
    draw = ImageDraw.Draw(page)

    for level in range(len(columns[0])):
        x, y = left, margin + line * level
        for heading, under in itertools.groupby(column[: level + 1] for column in columns):
            span = pitch * len(list(under)) - gap
            draw.text((x + span / 2, y + em), heading[-1], INK, font, "ms")
            if level < len(columns[0]) - 1:
                draw.line((x + gap, y + line - gap, x + span - gap, y + line - gap), FAINT, max(1, em // 16))
            x += span + gap
    for i, row in enumerate(rows):
        for j, image in enumerate(row):
            page.paste(image, (left + pitch * j + (pitch - gap - tile) // 2, top + (tile + gap) * i))
    for i, label in enumerate(row_labels):
        draw.text((left - em * 0.7, top + (tile + gap) * i + tile / 2), label, INK, font, "rm")
    for i, text in enumerate(lines):
        draw.text((left, bottom + em * (1.3 + 1.2 * i)), text, FAINT, small, "ls")
    return page
