"""A sweep's plots, and helpers for a suite's. Without pyplot, they need no display."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from reanalogy.reporting.cells import Cell
from reanalogy.reporting.groups import partition
from reanalogy.reporting.intervals import Score
from reanalogy.reporting.tables import facts
from reanalogy.scoring import BASELINES, METHODS, Sample
from reanalogy.scoring.metrics import HEADLINE_METRICS
from reanalogy.utils.terminal import visible

_MARKERS = "os^*x+dvP<>"
_LINES = ("-", "--", "-.", ":")
_COMPUTE = {"by_flops": ("train_flops", "FLOPs"), "by_tokens": ("train_tokens", "tokens")}
_LENGTH_STEP = 16  # characters in a band of rule lengths


class Point(NamedTuple):
    model: str  # points with the same model and method are joined
    x: float
    cell: Cell


def draw_figures(cells: Sequence[Cell]) -> dict[str, Figure]:
    """The headline scores over compute, fact count, top-k, rule length and regex feature.

    Where they are held fixed, top-k is the smallest, and the fact count is the nearest to five.
    """
    top_ks = sorted({cell.place.top_k for cell in cells} - {0})
    top_k = min(top_ks, default=0)
    n_facts = min(sorted({cell.place.setting for cell in cells}), key=lambda n: abs(n - 5))
    fixed = [c for c in cells if c.place.setting == n_facts and c.place.top_k in (0, top_k)]
    at_top_k = f", top-k {top_k}" if top_k else ""
    at_both = facts(n_facts) + at_top_k
    figures = dict(_compute_figures(fixed, at_both))

    cells = [cell for cell in cells if not cell.group.is_kept]
    points = [
        Point(c.group.label, c.place.setting, c) for c in cells if c.place.top_k in (0, top_k)
    ]
    figures["by_n_facts"] = _figure(f"By number of facts{at_top_k}", "facts shown", points)
    if top_ks:
        # What has no top-k is drawn as a level line.
        points = [
            Point(c.group.label, k, c)
            for c in cells
            for k in top_ks
            if c.place.setting == n_facts and c.place.top_k in (0, k)
        ]
        figures["by_top_k"] = _figure(f"By top-k, {facts(n_facts)}", "top-k", points)

    fixed = [cell for cell in fixed if not cell.group.is_kept]
    lengths = sorted(_split(fixed, _length_band), key=lambda pair: int(pair[0].split()[0]))
    features = _split(fixed, lambda sample: sample.features or ["none"])
    features.sort(key=lambda pair: -len(pair[1][0].runs[0].samples))
    figures["by_rule_length"] = _kinds_figure(f"By the rule's characters, {at_both}", dict(lengths))
    figures["by_feature"] = _kinds_figure(f"By regex feature, {at_both}", dict(features))
    return figures


def rendered(figure: Figure) -> dict[str, bytes]:
    """By suffix. The same figure always gives the same bytes, with fonts that journals accept."""
    files = {}
    with matplotlib.rc_context({"svg.hashsalt": "", "pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        for suffix, date in {"svg": "Date", "pdf": "CreationDate"}.items():
            figure.savefig(content := io.BytesIO(), format=suffix, metadata={date: None})
            figure.set_layout_engine(None)  # laying it out is half the cost, and once is enough
            files[suffix] = content.getvalue()
    return files


def draw_intervals(axes: Axes, xs: Sequence[float], scores: Sequence[Score], color: str) -> None:
    lows = [score.value - score.margins[0] for score in scores]
    highs = [score.value + score.margins[1] for score in scores]
    axes.vlines(xs, lows, highs, color=color, linewidth=1, alpha=0.6)


def draw_legend(figure: Figure, handles: list[Any], labels: list[str], **options: Any) -> None:
    """A model's name may start with `_` or hold `$`, so matplotlib mustn't interpret it."""
    legend = figure.legend(handles, ["-"] * len(handles), frameon=False, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False, fontsize=9)


def wrapped(label: str, width: int = 70) -> str:
    """A label is never cut short, since any part of it may be what sets it apart."""
    return textwrap.fill(visible(label), width, break_on_hyphens=False)


def _length_band(sample: Sample) -> list[str]:
    below = (len(sample.rule) - 1) // _LENGTH_STEP * _LENGTH_STEP
    return [f"{below + 1} to {below + _LENGTH_STEP}"]


def _split(
    cells: Sequence[Cell], kinds_of: Callable[[Sample], Sequence[str]]
) -> list[tuple[str, list[Cell]]]:
    """Each kind of rule, with the cells cut down to that kind."""
    kinds: dict[str, list[Cell]] = {}
    for cell in cells:
        for kind, part in cell.split(kinds_of).items():
            kinds.setdefault(kind, []).append(part)
    return list(kinds.items())


def _compute_figures(cells: Sequence[Cell], where: str) -> Iterator[tuple[str, Figure]]:
    """A line follows a run's kept checkpoints, or else joins runs that differ only in scale."""
    for name, (column, unit) in _COMPUTE.items():
        known = [cell for cell in cells if cell.group.common(column)]
        checkpoints = Counter(group.run for group in {cell.group for cell in known})
        points = [
            Point(g.run if checkpoints[g.run] > 1 else g.family, float(g.common(column)), cell)
            for cell in known
            for g in [cell.group]
        ]
        if len({(p.model, p.cell.group) for p in points}) == len({p.model for p in points}):
            continue
        ends = min(point.x for point in points), max(point.x for point in points)
        points += [Point(c.group.label, x, c) for c in cells if c not in known for x in ends]
        figure = _figure(f"By training {unit}, {where}", f"training {unit}", points)
        for axes in figure.axes:
            axes.set_xscale("log")
            narrow = ends[1] < 100 * ends[0]
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,)))
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        yield name, figure


def _kinds_figure(title: str, kinds: dict[str, list[Cell]]) -> Figure:
    """Kinds of rule have no order to draw a line along, so their points stand side by side."""
    series = list(dict.fromkeys((c.group, c.place.task) for cells in kinds.values() for c in cells))
    shift = {each: 0.6 * ((at + 0.5) / len(series) - 0.5) for at, each in enumerate(series)}
    points = [
        Point(cell.group.label, place + shift[cell.group, cell.place.task], cell)
        for place, cells in enumerate(kinds.values())
        for cell in cells
    ]
    figure = _figure(title, "", points, joined=False)
    for axes in figure.axes:
        axes.set_xticks(range(len(kinds)), [*kinds], rotation=40, ha="right", parse_math=False)
    return figure


def _figure(title: str, x_label: str, points: Sequence[Point], joined: bool = True) -> Figure:
    lines = partition(points, lambda point: (point.model, point.cell.place.task))
    styles = [_style(line[0], points, joined) for line in lines]
    labels = [wrapped(f"{first.model} {first.cell.place.task}", 45) for first, *_ in lines]
    height = max(3.8, 0.22 * len("\n".join(labels).split("\n")) + 0.6)  # room for the legend
    figure = Figure(figsize=(11, height), dpi=130, layout="constrained")
    figure.suptitle(title)
    metrics = [m for m in HEADLINE_METRICS if any(m in point.cell.scores for point in points)]
    (row,) = figure.subplots(1, len(metrics), sharey=True, squeeze=False)
    for axes, metric in zip(row, metrics, strict=True):
        axes.set(title=metric, xlabel=x_label, ylim=(-0.03, 1.03))
        if all(isinstance(point.x, int) for point in points):
            axes.set_xticks(sorted({point.x for point in points}))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        for line, style in zip(lines, styles, strict=True):
            if known := sorted((p for p in line if metric in p.cell.scores), key=lambda p: p.x):
                xs, scores = [p.x for p in known], [p.cell.scores[metric] for p in known]
                draw_intervals(axes, xs, scores, style["color"])
                axes.plot(xs, [score.value for score in scores], **style)
    handles = [Line2D([], [], **style) for style in styles]
    draw_legend(figure, handles, labels, loc="outside right center")
    return figure


def _style(point: Point, points: Sequence[Point], joined: bool) -> dict[str, Any]:
    """A colour for each model, with the baselines in grey; a marker and a dash for each method."""
    models = list(dict.fromkeys(p.model for p in points if not p.cell.is_baseline))
    methods = list(dict.fromkeys([*METHODS, *BASELINES, *(p.cell.place.task for p in points)]))
    method = methods.index(point.cell.place.task)
    return {
        "color": "0.55" if point.cell.is_baseline else f"C{models.index(point.model) % 10}",
        "linestyle": _LINES[method % len(_LINES)] if joined else "none",
        "linewidth": 1 if point.cell.is_baseline else 1.5,
        "marker": _MARKERS[method % len(_MARKERS)],
        "markersize": 5,
    }
