"""Drawing a `Chart`. Without pyplot, this needs no display."""

import io
import math
import textwrap
import warnings
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from reanalogy.reporting.tables import Chart
from reanalogy.utils.terminal import visible

_MARKERS = "os^*x+dvP<>"
_LINES = ("-", "--", "-.", ":")


def draw(chart: Chart) -> Figure:
    """Draw a grid of panels over one legend. Names are never read as formulas."""
    points = chart.points
    panels, series, xs = (list(dict.fromkeys(points[key])) for key in ("panel", "series", "x"))
    xs = [*chart.kinds] or xs
    has_kinds = chart.kind in ("dots", "bars")
    n_columns = 1 if has_kinds and len(xs) > 5 else min(len(panels), 2 if len(panels) == 4 else 3)
    n_rows = math.ceil(len(panels) / n_columns)
    legend_lines = sum(len(_wrapped(name).split("\n")) for name in series)
    height = 1.5 + n_rows * (1.8 if n_rows > 1 else 2.8) + 0.15 * legend_lines
    figure = Figure(figsize=(11, height), dpi=130, layout="constrained")
    figure.suptitle(visible(chart.title), parse_math=False)
    ends = [end or 0 for score in points["score"] for end in (score.value, score.low, score.high)]
    y_limits = min(0, *ends) - 0.03, (max(0, *ends) if chart.is_difference else 1) + 0.03
    handles: dict[str, Any] = {}
    for at, (title, panel) in enumerate(points.groupby("panel", sort=False)):
        axes = figure.add_subplot(n_rows, n_columns, at + 1, axisbelow=True)
        axes.tick_params(labelleft=at % n_columns == 0)
        axes.set_title(_wrapped(title, 120 // n_columns), fontsize=10, parse_math=False)
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label, ylim=y_limits)
        if min(ends) < 0:
            axes.axhline(0, color="0.2", linewidth=0.8)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        if has_kinds:
            names = [_wrapped(x) if at >= len(panels) - n_columns else "" for x in xs]
            axes.set_xticks(range(len(xs)), names, rotation=30, ha="right", parse_math=False)
            axes.set_xlim(-0.6, len(xs) - 0.4)
        elif chart.kind == "log":
            axes.set_xscale("log")
            is_narrow = max(xs) < 100 * min(xs)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,)))
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        else:
            axes.set_xticks(sorted(set(panel["x"])))
        for name, own in panel.groupby("series", sort=False):
            width = 0.8 / len(series)
            if has_kinds:  # the series stand side by side
                shift = (series.index(name) + 0.5) * width - 0.4
                own = own.assign(x=[xs.index(x) + shift for x in own["x"]])
            handles.setdefault(name, _draw_series(axes, chart, own.sort_values("x"), width))
    blanks = ["-"] * len(handles)  # matplotlib would leave out a name that starts with `_`
    legend = figure.legend(
        handles.values(), blanks, loc="outside lower center", ncols=2, frameon=False
    )
    for text, name in zip(legend.get_texts(), handles, strict=True):
        text.set(text=_wrapped(name), parse_math=False, fontsize=9)
    return figure


def _draw_series(axes: Axes, chart: Chart, points: pd.DataFrame, bar_width: float) -> Any:
    """Draw the points with their intervals, and return a handle for the legend."""
    colors = sorted(set(chart.points["color"]) - {""})
    first, xs, scores = points.iloc[0], list(points["x"]), list(points["score"])
    color = f"C{colors.index(first['color']) % 10}" if first["color"] else "0.55"
    values = [score.value for score in scores]
    if chart.kind == "bars":
        # The edge shows a score of zero, which would otherwise look like none.
        bars = axes.bar(xs, values, bar_width, color=color, edgecolor=color)
        for bar, score in zip(bars, scores, strict=True):
            if score.is_quoted:
                bar.set(facecolor="white", hatch="////")
        handle, color = bars[0], "0.2"
    else:
        line = "none" if chart.kind == "dots" else _LINES[first["marker"] % len(_LINES)]
        marker = _MARKERS[first["marker"] % len(_MARKERS)]
        (handle,) = axes.plot(xs, values, color=color, linestyle=line, marker=marker, markersize=5)
    lows = [score.value - score.margins[0] for score in scores]
    highs = [score.value + score.margins[1] for score in scores]
    axes.vlines(xs, lows, highs, color=color, linewidth=1, alpha=0.6)
    return handle


def _wrapped(label: str, width: int = 70) -> str:
    """Wrap a label. It is never cut short, since any word of it may be what sets it apart."""
    return textwrap.fill(visible(label), width, break_on_hyphens=False)


def rendered(figure: Figure) -> dict[str, bytes]:
    """Return its files by suffix. They are reproducible, and have fonts that journals accept."""
    files = {}
    with matplotlib.rc_context({"svg.hashsalt": "", "pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        if engine := figure.get_layout_engine():  # laying it out is half the cost, so do it once
            engine.execute(figure)
            figure.set_layout_engine(None)
        for suffix, date in {"svg": "Date", "pdf": "CreationDate"}.items():
            figure.savefig(content := io.BytesIO(), format=suffix, metadata={date: None})
            files[suffix] = content.getvalue()
    return files
