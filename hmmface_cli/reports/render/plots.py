"""Charts and heat maps as PNG, SVG and PDF. They read in grey, and leave titles to captions."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import NormalDist
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hmmface_cli.core.outputs import MARK
from hmmface_cli.reports.render.table import SYNTHETIC
from hmmface_cli.reports.render.text import printable
from hmmface_cli.reports.report import Axis, Chart, HeatMap

_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "hmmface",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
# Told apart by readers who are colour-blind too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES: Any = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)))
_MARKERS = "osD^vP"
_NORMAL_TICKS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
_MOST_MARKS = 30
_MOST_LABELS = 50


class Picture(NamedTuple):
    name: str
    caption: str
    png: bytes
    svg: bytes
    pdf: bytes


@contextmanager
def styled() -> Iterator[None]:
    """Draw in our style, whatever the user's own, with text that is never read as mathematics."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


def drawn(plot: Chart | HeatMap, *, synthetic: bool) -> Picture:
    with styled():
        figure = Figure((5.8, 3.7) if isinstance(plot, Chart) else (5.8, 5), layout="constrained")
        axes = figure.subplots()
        if isinstance(plot, Chart):
            _chart(axes, plot)
        else:
            _heat_map(axes, plot)
        axes.set(xlabel=printable(plot.x.label), ylabel=printable(plot.y.label))
        if synthetic:
            figure.supxlabel(SYNTHETIC, fontsize=7.5, color="#555555")
        png, svg, pdf = io.BytesIO(), io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", dpi=150, metadata={"Software": MARK})
        figure.set_layout_engine("none")
        figure.savefig(svg, format="svg", metadata={"Date": None})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    caption = f"{plot.title}. {plot.note}".strip()
    return Picture(plot.name, caption, png.getvalue(), svg.getvalue(), pdf.getvalue())


def _chart(axes: Axes, chart: Chart) -> None:
    lines = []
    for number, series in enumerate(chart.series):
        style = number if series.colour is None else series.colour
        colour, marker = COLOURS[style % len(COLOURS)], _MARKERS[style % len(_MARKERS)]
        dashes = _DASHES[style % len(_DASHES)]
        x: Any = [short(value) if isinstance(value, str) else value for value in series.x]
        sparse = len(x) > _MOST_MARKS and series.joined
        lines += axes.plot(
            x,
            series.y,
            color=colour,
            linestyle=dashes if series.joined else "",
            linewidth=1.4,
            marker=marker,
            markevery=(0.02 * style % 0.12, 0.12) if sparse else None,
            markersize=4 if series.joined else 6,
            markerfacecolor=colour if series.joined else "white",
            zorder=2 if series.joined else 3,
        )
        if series.ranges:
            low, high = np.transpose(series.ranges)
            if (
                series.joined
                and len(x) > 1
                and sum(bool(each.ranges) for each in chart.series) == 1
            ):
                axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
            else:
                axes.vlines(x, low, high, color=colour, alpha=0.5, linewidth=0.8)
    if isinstance(chart.series[0].x[0], str):
        axes.margins(x=0.5 / len(chart.series[0].x))
        axes.set_xticks(axes.get_xticks(), axes.get_xticklabels(), rotation=30, ha="right")  # type: ignore[arg-type]
    else:
        _scale(axes, "x", chart.x, [x for series in chart.series for x in series.x])
    _scale(axes, "y", chart.y, [y for series in chart.series for y in series.y])
    axes.grid()
    axes.set_axisbelow(True)
    if any(series.label for series in chart.series):
        labels = [short(each.label) + each.remark for each in chart.series]
        above: Any = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2}
        axes.legend(lines, labels, fontsize=8, handlelength=3.5, **(above if labels[4:] else {}))


def _scale(axes: Axes, side: str, axis: Axis, values: Sequence[Any]) -> None:
    ruler = getattr(axes, f"{side}axis")
    if axis.scale == "normal rate":
        lowest = min((value for value in values if value > 0), default=0.01)
        getattr(axes, f"set_{side}scale")("function", functions=(_deviates, _rates))
        highest = min(max(0.22, *(1.2 * value for value in values)), 0.8 if side == "x" else 0.95)
        axes.set(**{f"{side}lim": (min(0.8 * lowest, 0.01), highest)})
        ruler.set_major_locator(ticker.FixedLocator(_NORMAL_TICKS))
    elif axis.scale.startswith("log"):
        axes.set(**{f"{side}scale": "log"})
        wide = max(values) > 300 * min(values)
        ruler.set_major_locator(ticker.LogLocator(subs=(1,) if wide else (1, 2, 5)))
        ruler.set_minor_formatter(ticker.NullFormatter())
    elif axis.scale == "rate":
        low, high = ruler.get_view_interval()
        margin = (high - low) / 25
        axes.set(**{f"{side}lim": (max(low, -margin), min(high, 1 + margin))})
    elif all(isinstance(value, int) for value in values):
        ruler.set_major_locator(ticker.MaxNLocator(12, integer=True))
    percent = axis.scale.endswith("rate")
    ruler.set_major_formatter(lambda value, _: f"{100 * value:g}%" if percent else f"{value:g}")


def _deviates(rates: Any) -> Any:
    return np.vectorize(NormalDist().inv_cdf, otypes="d")(np.clip(rates, 1e-9, 1 - 1e-9))


def _rates(deviates: Any) -> Any:
    return np.vectorize(NormalDist().cdf, otypes="d")(deviates)


def _heat_map(axes: Axes, plot: HeatMap) -> None:
    rates = np.array(plot.rates)
    image = axes.imshow(rates, cmap="viridis_r", aspect="auto", interpolation="nearest")
    if np.nanmin(rates) == np.nanmax(rates):
        image.set_clim(0, 1)
    axes.figure.colorbar(image, ax=axes, format=lambda value, _: f"{100 * value:g}%")
    for ruler, labels in ((axes.xaxis, plot.columns), (axes.yaxis, plot.rows)):
        step = math.ceil(len(labels) / _MOST_LABELS)
        ruler.set_ticks(range(0, len(labels), step), [short(label) for label in labels[::step]])
        ruler.set_tick_params(labelsize=6.5 if len(labels) > 20 else 8)
    if sum(map(len, plot.columns)) > 50:
        axes.tick_params(axis="x", rotation=90)
    if len(plot.columns) <= 12 and len(plot.rows) <= 25:
        middle = sum(image.get_clim()) / 2
        for row, column in np.argwhere(~np.isnan(rates)):
            colour = "white" if rates[row, column] > middle else "black"
            text = f"{100 * rates[row, column]:.1f}"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=7)


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=3)


def short(text: str) -> str:
    """Both ends, as paths differ at the end and names at the start."""
    text = printable(text)
    return text if len(text) <= 44 else f"{text[:18]}…{text[-25:]}"
