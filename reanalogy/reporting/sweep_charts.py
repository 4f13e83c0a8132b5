"""A sweep's figures. Each holds fixed, at the section's `fixed_point`, what it doesn't vary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from reanalogy.reporting.aggregation import first_seen
from reanalogy.reporting.groups import Group, natural_order
from reanalogy.reporting.sweep_breakdowns import SweepBreakdown, at_point, describe_point
from reanalogy.reporting.sweep_section import METHOD_ORDER, SweepSection, as_entries
from reanalogy.reporting.tables import POINT, Chart, ChartKind
from reanalogy.scoring.methods import RETRIEVAL
from reanalogy.scoring.metrics import HEADLINE_METRICS

# The settings that vary along a line of each curve.
_SCALE = (
    r"step|seed|backbone\.(layers|width|heads|mlp_width)|data\.batch_tokens"
    r"|trainer\.max_(steps|tokens)"
)
_N_RULES = r"seed|data\.n_rules"


def sweep_charts(section: SweepSection, breakdowns: Iterable[SweepBreakdown]) -> Iterator[Chart]:
    """Yield the figures, the most telling first, without any panel that has only one x."""
    for chart in _all_charts(section, breakdowns):
        points = chart.points.groupby("panel").filter(lambda panel: panel["x"].nunique() > 1)
        if len(points):
            yield chart._replace(points=points)


def _all_charts(section: SweepSection, breakdowns: Iterable[SweepBreakdown]) -> Iterator[Chart]:
    top_k, n_facts = section.fixed_point
    where = describe_point(top_k, n_facts)
    yield from _lead_charts(at_point(section.differences, None, n_facts), n_facts)

    fixed = as_entries(at_point(section.cells, top_k, n_facts))
    final = fixed.query("not is_kept")
    # `retrieval` searched the rules of one model alone, so it has no level line.
    finished = final[final["task"] != RETRIEVAL]
    finished = finished.loc[[group.is_final for group in finished["group"]]]
    lines = {group: group.label_without(_N_RULES) for group in finished["group"]}
    yield from _curve(finished, lines, "train_rules", "by_n_rules", "training rules", where)
    checkpoints = Counter(group.run for group in set(fixed["group"]))
    lines = {group: group.label_without(_SCALE) for group in fixed["group"]}
    lines |= {group: group.run for group in lines if checkpoints[group.run] > 1}
    yield from _curve(fixed, lines, "train_flops", "by_flops", "training FLOPs", where)
    yield from _curve(fixed, lines, "train_tokens", "by_tokens", "training tokens", where)

    entries = pd.concat([final, at_point(section.gaps, top_k, n_facts)])
    entries = entries.sort_values("setting", kind="stable")
    entries = entries.assign(x=entries["rules"], rules="")
    yield _chart(entries, "dots", "by_split", f"By set of rules, {where}")

    entries = at_point(section.entries, top_k, None)
    entries = entries.assign(x=[setting.n_facts for setting in entries["setting"]])
    title = f"By number of facts, {describe_point(top_k, None)}".rstrip(", ")
    yield _chart(entries, "lines", "by_n_facts", title, "facts shown")

    entries = at_point(section.entries, None, n_facts)
    top_ks = sorted(set(entries["top_k"]) - {0})
    entries = entries.assign(x=[k or top_ks for k in entries["top_k"]])  # none gives a level line
    title = f"By top-k, {describe_point(None, n_facts)}"
    yield _chart(entries, "lines", "by_top_k", title, "top-k")

    for name, title, entries in breakdowns:
        for rules, own in entries.groupby("rules", sort=False):
            yield _bucket_chart(own, f"{name} {rules}".rstrip(" )"), title)


def _bucket_chart(entries: pd.DataFrame, name: str, title: str) -> Chart:
    """Label each bucket with its size, or with the range of that over the models."""
    labels = {}
    for bucket in sorted(set(entries["bucket"]), key=natural_order):
        sizes = entries.loc[entries["bucket"] == bucket, "size"]
        span = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
        labels[bucket] = f"{bucket} (n = {span})"
    chart = _chart(entries.assign(x=entries["bucket"].map(labels)), "dots", name, title)
    return chart._replace(kinds=list(labels.values()))


def _curve(
    entries: pd.DataFrame, lines: Mapping[Group, str], column: str, name: str, unit: str, where: str
) -> Iterator[Chart]:
    """Plot the scores against a training column, if that differs along one of the `lines`."""
    amounts = {group: float(x) for group in lines if (x := group.common(column))}
    spans = pd.Series(amounts.values(), [lines[group] for group in amounts]).groupby(level=0)
    if (spans.max() > 1.01 * spans.min()).any():  # equal budgets differ a little in real tokens
        ends = [min(amounts.values()), max(amounts.values())]  # no amount gives a level line
        entries = entries.assign(
            x=[amounts.get(group, ends) for group in entries["group"]],
            label=[lines[g] if g in amounts else g.label for g in entries["group"]],
        )
        yield _chart(entries, "log", name, f"By {unit}, {where}", unit)


def _lead_charts(differences: pd.DataFrame, n_facts: int) -> Iterator[Chart]:
    """Plot one kind of model minus another against their number of training rules."""
    points: dict[str, list[Any]] = defaultdict(list)
    for pair in differences[differences["metric"].isin(HEADLINE_METRICS)].itertuples():
        ours, theirs, rules = pair.group, pair.other_group, pair.setting.rules
        n_rules = ours.common("train_rules")
        is_fair = ours.is_final and theirs.is_final and n_rules == theirs.common("train_rules")
        if n_rules and is_fair and ours.start != theirs.start:
            name = f"{ours.start} {pair.task} minus {theirs.start} {pair.other_task}"
            settings = (g.label_without(_N_RULES).removeprefix(g.start) for g in (ours, theirs))
            variant = " minus".join(dict.fromkeys(settings))
            series = f"{rules or name}{variant}"
            panel = f"{pair.metric}, top-k {pair.top_k}"
            points[name].append([panel, n_rules, series, rules or series, pair.score, variant])
    # In reverse, the paper's comparison of `iil` with `direct` comes first.
    for name in sorted(points, reverse=True):
        rows = sorted(points[name], key=lambda point: natural_order(point[0]))
        own = pd.DataFrame(rows, columns=POINT)
        own["marker"] = first_seen(own["marker"])
        if own.duplicated(["panel", "series"]).any():  # some line has two points
            title = f"{name}, {describe_point(None, n_facts)}"
            yield Chart(own, "log", name, title, "training rules", is_difference=True)


def _chart(entries: pd.DataFrame, kind: ChartKind, name: str, title: str, x: str = "") -> Chart:
    """Give each metric and set of rules a panel, each model a colour, and each method a marker.

    The column `x` holds each entry's position, or a list of them.
    """
    metrics = [*HEADLINE_METRICS, "share"]
    points = entries[entries["metric"].isin(metrics)].explode("x").dropna(subset="x")
    points = points.reset_index(drop=True)
    places = zip(first_seen(points["rules"]), map(metrics.index, points["metric"]), strict=True)
    points = points.assign(
        place=list(places),
        panel=[", ".join(filter(None, pair)) for pair in points[["metric", "rules"]].to_numpy()],
        series=points["label"] + " " + points["task"],
        color=points["label"].mask(points["is_baseline"].astype(bool), ""),
        marker=first_seen([*METHOD_ORDER, *points["task"]])[len(METHOD_ORDER) :],
    )
    return Chart(points.sort_values("place", kind="stable"), kind, name, title, x_label=x)
