"""A suite's `Plot`s, drawn. Quoted figures are hatched or dashed, and baselines are left out."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reanalogy.reporting.figures import draw_intervals, draw_legend, wrapped
from reanalogy.reporting.grids import Grids
from reanalogy.reporting.groups import partition
from reanalogy.reporting.intervals import Score
from reanalogy.suites.suite import Plot


class Point(NamedTuple):
    panel: str
    x: Any
    series: str
    score: Score


def suite_figures(grids: Grids) -> Iterator[tuple[str, Figure]]:
    for plot in grids.suite.plots:
        if points := _points(plot, grids):
            yield f"{grids.name}_{plot.name}", _figure(plot, points)


def _points(plot: Plot, grids: Grids) -> list[Point]:
    """Lines of two points or more; or bars, if two kinds were measured, such as two prompts."""
    points = [
        Point(*at, entry.score)
        for entry in grids.entries
        if not entry.is_baseline and (at := plot.locate(*entry[:4]))
    ]
    if points and isinstance(points[0].x, str):
        kinds = {point.series.split(",")[0] for point in points if not point.score.is_quoted}
        return points if len(kinds) > 1 else []
    lines = partition(points, lambda point: (point.panel, point.series))
    return [point for line in lines if len(line) > 1 for point in line]


def _figure(plot: Plot, points: Sequence[Point]) -> Figure:
    panels = partition(points, lambda point: point.panel)
    panels.sort(key=lambda panel: all(point.score.is_quoted for point in panel))
    series, xs = (list(dict.fromkeys(getattr(p, key) for p in points)) for key in ("series", "x"))
    bars = isinstance(xs[0], str)
    n_columns = min(len(panels), 1 if bars and len(xs) > 5 else 2)
    n_rows = math.ceil(len(panels) / n_columns)
    legend_lines = sum(len(wrapped(name).split("\n")) for name in series)
    height = 1.5 + n_rows * (1.6 if bars else 2.4) + 0.2 * legend_lines
    figure = Figure(figsize=(11, height), dpi=130, layout="constrained")
    figure.suptitle(plot.title)
    handles: dict[str, Any] = {}
    for at, panel in enumerate(panels):
        axes = figure.add_subplot(n_rows, n_columns, at + 1)
        axes.set_title(wrapped(panel[0].panel), fontsize=10, parse_math=False)
        axes.set(xlabel=plot.x_label, ylabel=plot.y_label, ylim=(-0.03, 1.03), yticks=(0, 0.5, 1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
        axes.grid(axis="y", alpha=0.25)
        if bars:
            names = [wrapped(x) if at >= len(panels) - n_columns else "" for x in xs]
            axes.set_xticks(range(len(xs)), names, rotation=30, ha="right", parse_math=False)
            axes.set_xlim(-0.6, len(xs) - 0.4)
        else:
            axes.set_xticks(sorted({point.x for point in panel}))
        for same in partition(panel, lambda point: point.series):
            handles.setdefault(same[0].series, _draw(axes, same, series, xs if bars else None))
    labels = list(map(wrapped, handles))
    draw_legend(figure, [*handles.values()], labels, loc="outside lower center", ncols=2)
    return figure


def _draw(axes: Axes, points: list[Point], series: list[str], kinds: list[str] | None) -> Any:
    """One series, as bars at `kinds` or else as a line. Returns its handle for the legend."""
    number = series.index(points[0].series)
    color = f"C{number % 10}"
    if kinds:
        width = 0.8 / len(series)
        xs = [kinds.index(point.x) - 0.4 + (number + 0.5) * width for point in points]
        # The edge shows a score of zero, which would otherwise look like none.
        bars = axes.bar(xs, [p.score.value for p in points], width, color=color, edgecolor=color)
        for bar, point in zip(bars, points, strict=True):
            if point.score.is_quoted:
                bar.set(facecolor="white", hatch="////")
        handle, color = bars[0], "0.2"
    else:
        points = sorted(points, key=lambda point: point.x)
        xs, style = [point.x for point in points], "x--" if points[0].score.is_quoted else "o-"
        handle = axes.plot(xs, [point.score.value for point in points], style, color=color)[0]
    draw_intervals(axes, xs, [point.score for point in points], color)
    return handle
