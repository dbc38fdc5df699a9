"""A report's plots, as SVG inside the page."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from manyfaces.evaluation import page
from manyfaces.evaluation.intervals import Estimate

COLOURS = ("#b8431f", "#33658a", "#8f887d", "#2c6e49", "#c8961e", "#7b4b94")
FULL, HALF = 10.4, 5.2  # of a page, in inches
_MARKERS = "osD^vP"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "manyfaces",
    "text.parse_math": False,
    "font.size": 9,
    "axes.edgecolor": "#c9c3b8",
    "axes.axisbelow": True,
    "grid.color": "#e8e4dd",
    "legend.frameon": False,
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left"), False),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), "#4a453e"),
}


@contextmanager
def _drawing(width: float, height: float, svg: io.StringIO) -> Iterator[Axes]:
    # The browser sets the text, so it does not matter that Matplotlib's own font lacks a glyph.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        canvas = Figure((width, height), layout="constrained")
        yield canvas.subplots()
        canvas.legend(loc="outside upper left", ncols=4, handletextpad=0.4, columnspacing=1.4, handlelength=1.2)
        canvas.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))


def _figure(svg: io.StringIO, caption: str) -> Markup:
    drawn = svg.getvalue().replace("'DejaVu Sans',", "Inter, system-ui,")
    return page.figure(
        Markup('<svg role="img" aria-label="{}"').format(caption) + Markup(drawn.split("<svg", 1)[1]), caption
    )


def dots(
    groups: Sequence[str],
    series: Mapping[str, Sequence[Estimate | float | None]],
    axis: str,
    caption: str = "",
    width: float = 0,
) -> Markup:
    """For each group, a dot from each series, with its interval if it has one."""
    with _drawing(width or min(FULL, 2.4 + len(groups) * (0.7 + 0.1 * len(series))), 2.9, svg := io.StringIO()) as axes:
        for i, (name, values) in enumerate(series.items()):
            spans = [(v.value, v.low, v.high) if isinstance(v, Estimate) else (v, v, v) for v in values]
            value, low, high = np.array(spans, float).reshape(-1, 3).T
            x = np.arange(len(groups)) + (i - (len(series) - 1) / 2) * min(0.18, 0.7 / len(series))
            colour = COLOURS[i % len(COLOURS)]
            axes.vlines(x, low, high, colour, linewidth=1.5, alpha=0.55)
            axes.plot(x, value, _MARKERS[i % len(_MARKERS)], color=colour, markersize=5, label=f" {name}")
        axes.set_xticks(range(len(groups)), groups)
        axes.set(ylabel=axis, xlim=(-0.5, len(groups) - 0.5))
        axes.grid(axis="y")
    return _figure(svg, caption)


def histograms(series: Mapping[str, ArrayLike], axis: str, caption: str = "") -> Markup:
    """How each series is spread, on shared bins and with equal areas."""
    every = np.concatenate([np.ravel(values) for values in series.values()])
    edges = np.histogram_bin_edges(every, int(np.clip(len(every) ** 0.5, 6, 36)))
    with _drawing(HALF, 2.5, svg := io.StringIO()) as axes:
        for i, (name, values) in enumerate(series.items()):
            heights, colour = np.histogram(np.ravel(values), edges, density=True)[0], COLOURS[i % len(COLOURS)]
            axes.stairs(heights, edges, fill=True, facecolor=f"{colour}50", edgecolor=colour, lw=1, label=f" {name}")
        axes.set(xlabel=axis, yticks=[])
    return _figure(svg, caption)
