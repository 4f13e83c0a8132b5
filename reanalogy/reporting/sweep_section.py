"""The layout of a sweep's results, which is that of the paper's Table 2, and its figures."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import pandas as pd

from reanalogy.reporting.aggregation import by_metric, first_seen
from reanalogy.reporting.groups import natural_order
from reanalogy.reporting.intervals import SHARE, Score
from reanalogy.reporting.result_files import Record
from reanalogy.reporting.samples import Row
from reanalogy.reporting.section import Section
from reanalogy.reporting.tables import Chart, ChartKind, Table
from reanalogy.scoring import BASELINES, METHODS
from reanalogy.scoring.metrics import FACT_METRICS, HEADLINE_METRICS, MEANINGS
from reanalogy.suites.suite import suite_for_report

_METHODS = (*METHODS, *BASELINES)  # in the order of the tables
_LENGTH_STEP = 16  # characters in a band of rule lengths


def _length_band(row: Row) -> str:
    below = (len(row.id) - 1) // _LENGTH_STEP * _LENGTH_STEP
    return f"{below + 1} to {below + _LENGTH_STEP}"


# A figure for each: its title, and a function that gives an output's subset, or a list of them.
_BREAKDOWNS: dict[str, tuple[str, Callable[[Row], Any]]] = {
    "by_rule_length": ("By the rule's characters", _length_band),
    "by_feature": ("By regex feature", lambda row: row.fields["features"] or "none"),
}


class SweepSection(Section):
    """In its table of samples, `task` is the method, and `setting` is the number of facts."""

    unit = "Rules"
    wandb_setting = "facts_{}"
    pair_header = ("top_k", "metric")
    pair_name = "{0.label} {0.task} minus {0.other_label} {0.other_task}"

    def __init__(self, samples: pd.DataFrame) -> None:
        super().__init__("", suite_for_report(MEANINGS), samples)
        self.header = ["top_k", "label", "method", *(["seeds"] if self.is_pooled else [])]
        self.columns = {n: _facts(n) for n in sorted(self.columns)}
        self.paired_metrics = [*self.main_metrics, "bits_per_byte"]
        self.failure_metrics = ["novel_fact_score"]
        passes = [metric for metric in self.main_metrics if metric.startswith("pass@")]
        self.main_metrics = [metric for metric in self.main_metrics if metric in samples]
        self.main_metrics += sorted(passes, key=natural_order)[-1:]

    def sort_keys(self, samples: pd.DataFrame) -> list[Any]:
        """Sort down to the rule, so that the order in which samples came changes no interval."""
        model = _ranks(samples["group"], key=lambda group: natural_order(group.label))
        method = _ranks(samples["task"], key=lambda name: ((*_METHODS, name).index(name), name))
        cell = [samples["is_baseline"], samples["top_k"], model, method]
        rule = [_ranks(samples["id"]), samples["attempt"]]
        return [*cell, samples["setting"].astype(int), samples["run"], *rule]

    def adjusted(self, cell: Any, metric: str, score: Score) -> Score:
        """Give `copy` an interval of no width where its score is fixed by construction."""
        if cell.task != "copy" or metric not in FACT_METRICS or score.value not in SHARE:
            return score
        facts_may_be_false = cell.group.members[0].about.keys() & {"noise", "sampler"}
        if facts_may_be_false and metric != "novel_fact_score":
            return score
        return score._replace(low=score.value, high=score.value)

    def counterpart(self, task: str, tasks: list[str]) -> str | None:
        """Fall back on `direct`, or on a learner's own method, as when GPT meets `iil`."""
        return task if task in tasks else next((t for t in tasks if t not in METHODS[1:]), None)

    def score_rows(self, cell: Any) -> list[Record]:
        """Return one row, with three columns for each metric."""
        row = {"method": cell.task, "top_k": cell.top_k, "n_facts": cell.setting}
        row["n_rules"] = cell.scores["fact_score"].n
        for metric in self.meanings:
            for suffix, field in {"": "value", "_low": "low", "_high": "high"}.items():
                row[metric + suffix] = getattr(cell.scores.get(metric), field, None)
        return [row]

    @cached_property
    def differences(self) -> pd.DataFrame:
        return super().differences.sort_values(["top_k", "setting"], kind="stable")

    def difference_row(self, pair: Any) -> Record:
        row = {"model": pair.label, "method": pair.task}
        row |= {"other_model": pair.other_label, "other_method": pair.other_task}
        return row | {"top_k": pair.top_k, "n_facts": pair.setting, "n_rules": pair.score.n}

    @cached_property
    def entries(self) -> pd.DataFrame:
        scores = by_metric(self.cells.query("not is_kept"))
        seeds = scores["n_seeds"].map(str).mask(scores["is_baseline"], "")
        return scores.assign(method=scores["task"], seeds=seeds)

    def difference_tables(self) -> Iterator[Table]:
        pairs = self.differences.sort_values("models", key=_natural, kind="stable")
        for metric, entries in pairs.groupby("metric", sort=False):
            options: Record = {"is_main": metric in self.main_metrics, "is_difference": True}
            yield Table(
                f"{metric} difference", entries, ["models", "top_k"], self.columns, **options
            )

    def charts(self) -> Iterator[Chart]:
        """Yield the headline scores by compute, fact count, top-k, rule length and regex feature.

        Where they are held fixed, top-k is the smallest, and the fact count is the nearest to five.
        """
        top_ks = sorted(set(self.cells["top_k"]) - {0})
        top_k, n_facts = min(top_ks, default=0), min(self.columns, key=lambda n: abs(n - 5))
        at_top_k = f", top-k {top_k}" if top_k else ""
        at_both = _facts(n_facts) + at_top_k
        fixed = f"setting == {n_facts} and top_k in [0, {top_k}]"
        yield from _compute_charts(self.cells.query(fixed), at_both)

        final = self.cells.query("not is_kept")
        cells, title = final[final["top_k"].isin([0, top_k])], f"By number of facts{at_top_k}"
        yield _chart(cells, cells["setting"], "lines", "by_n_facts", title, "facts shown")
        if top_ks:
            cells, title = final[final["setting"] == n_facts], f"By top-k, {_facts(n_facts)}"
            xs = [k or top_ks for k in cells["top_k"]]  # no top-k gives a level line
            yield _chart(cells, xs, "lines", "by_top_k", title, "top-k")

        rows = self.questions.query(f"not is_kept and {fixed}")["row"]
        for name, (title, subsets_of) in _BREAKDOWNS.items():
            cells = self.breakdown(rows.map(subsets_of))
            cells = cells.sort_values("subset", key=_natural, kind="stable")
            yield _chart(cells, cells["subset"], "dots", name, f"{title}, {at_both}")


def _compute_charts(cells: pd.DataFrame, where: str) -> Iterator[Chart]:
    """A line follows a run's kept checkpoints, or else joins runs that differ only in scale."""
    for unit in ("FLOPs", "tokens"):
        cost = {group: group.common(f"train_{unit.lower()}") for group in cells["group"]}
        cost = {group: float(x) for group, x in cost.items() if x}
        checkpoints = Counter(group.run for group in cost)
        line_of = {g: g.run if checkpoints[g.run] > 1 else g.family for g in cost}
        if len(set(line_of.values())) < len(cost):  # some line has two points
            ends = [min(cost.values()), max(cost.values())]  # an unknown cost gives a level line
            xs = [cost.get(group, ends) for group in cells["group"]]
            lines = cells.assign(
                label=[line_of.get(group, group.label) for group in cells["group"]]
            )
            labels = (f"by_{unit.lower()}", f"By training {unit}, {where}", f"training {unit}")
            yield _chart(lines, xs, "log", *labels)


def _chart(cells: pd.DataFrame, xs: Any, kind: ChartKind, *labels: str) -> Chart:
    """Give each headline metric a panel, each model a colour, and each method a marker.

    `xs` holds each cell's position on the x axis, or a list of them.
    """
    points = by_metric(cells.assign(x=xs).explode("x"), HEADLINE_METRICS)
    points = points.assign(
        panel=points["metric"],
        series=points["label"] + " " + points["task"],
        color=points["label"].mask(points["is_baseline"], ""),
        marker=first_seen([*_METHODS, *points["task"]])[len(_METHODS) :],
    )
    return Chart(points, kind, *labels)


def _facts(n: int) -> str:
    return "1 fact" if n == 1 else f"{n} facts"


def _natural(labels: pd.Series) -> pd.Series:
    return labels.map(natural_order)


def _ranks(values: pd.Series, key: Callable[[Any], Any] | None = None) -> list[int]:
    """Number the distinct values in sorted order."""
    ranks = {value: rank for rank, value in enumerate(sorted(dict.fromkeys(values), key=key))}
    return [ranks[value] for value in values]
