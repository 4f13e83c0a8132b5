"""The plots of the report and of W&B. It avoids pyplot, so it needs no display and leaks none."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reanalogy.reporting.breakdowns import Breakdown, by_feature, by_rule_length, focus
from reanalogy.reporting.cells import Cell
from reanalogy.scoring.metrics import HEADLINE_METRICS
from reanalogy.terminal import visible

Points = list[tuple[float, Cell]]  # each cell at its place on the x axis
Styles = dict[str, dict[str, Any]]

MARKERS = {
    "direct": "o",
    "iil": "s",
    "iil_model": "^",
    "iil_verified": "*",
    "copy": "x",
    "mutate": "+",
    "template": "d",
}
BASELINE_LINES = {"copy": ":", "mutate": "--", "template": "-."}


def draw_figures(cells: Sequence[Cell]) -> dict[str, Figure]:
    """The headline scores over fact count, top-k, rule length and regex feature."""
    top_k, n_facts = focus(cells)
    styles = _styles(cells)
    at_top_k = f"top-k {top_k}" if top_k else "baselines only"
    at_n_facts = f"{n_facts} fact{'s' * (n_facts > 1)}"
    at_both = f"{at_n_facts}, {at_top_k}"

    points: Points = [(c.n_facts, c) for c in cells if c.series.top_k in (0, top_k)]
    figures = {"by_n_facts": _figure(f"By number of facts ({at_top_k})", points, styles)}
    if top_ks := sorted({cell.series.top_k for cell in cells} - {0}):
        # A baseline has no top-k, so it is drawn as a level line.
        points = [
            (k, c)
            for k in top_ks
            for c in cells
            if c.n_facts == n_facts and c.series.top_k in (0, k)
        ]
        figures["by_top_k"] = _figure(f"By top-k ({at_n_facts})", points, styles)
    figures["by_rule_length"] = _groups_figure(
        f"By the rule's length in characters ({at_both})", by_rule_length(cells), styles
    )
    figures["by_feature"] = _groups_figure(
        f"By regex feature ({at_both})", by_feature(cells), styles
    )
    return figures


def _styles(cells: Sequence[Cell]) -> Styles:
    """One look for each model and method in every plot: models in colour, baselines in grey."""
    styles: Styles = {}
    for series in (cell.series for cell in cells):
        look = {
            "color": "0.45" if series.is_baseline else f"C{len(styles) % 10}",
            "linestyle": BASELINE_LINES.get(series.method, "-"),
            "marker": MARKERS[series.method],
            "markersize": 5,
        }
        styles.setdefault(series.label, look)
    return styles


def _figure(title: str, points: Points, styles: Styles) -> Figure:
    figure = Figure(figsize=(11, 3.8), dpi=130, layout="constrained")
    figure.suptitle(title)
    metrics = [m for m in HEADLINE_METRICS if any(m in cell.estimates for _, cell in points)]
    for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True), metrics, strict=True):
        axes.set(title=metric, ylim=(-0.03, 1.03), xticks=sorted({x for x, _ in points}))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        for label, style in styles.items():
            _plot(axes, [(x, c) for x, c in points if c.series.label == label], metric, style)
    handles = [Line2D([], [], **style) for style in styles.values()]
    legend = figure.legend(handles, ["-"] * len(styles), loc="outside right center", frameon=False)
    for text, label in zip(legend.get_texts(), styles, strict=True):
        text.set(text=visible(label), parse_math=False)  # a model's name may hold `$`
    return figure


def _groups_figure(title: str, groups: Breakdown, styles: Styles) -> Figure:
    """Groups have no order to draw a line along, so their points stand side by side."""
    shift = {label: 0.6 * ((i + 0.5) / len(styles) - 0.5) for i, label in enumerate(styles)}
    points = [
        (place + shift[cell.series.label], cell)
        for place, cells in enumerate(groups.values())
        for cell in cells
    ]
    dots = {label: style | {"linestyle": "none"} for label, style in styles.items()}
    figure = _figure(title, points, dots)
    for axes in figure.axes:
        axes.set_xticks(range(len(groups)), groups, rotation=40, ha="right", rotation_mode="anchor")
    return figure


def _plot(axes: Axes, points: Points, metric: str, style: dict[str, Any]) -> None:
    if known := [(x, *cell.estimates[metric]) for x, cell in points if metric in cell.estimates]:
        xs, means, lows, highs = zip(*known, strict=True)
        axes.vlines(xs, lows, highs, color=style["color"], linewidth=1, alpha=0.6)
        axes.plot(xs, means, **style)
