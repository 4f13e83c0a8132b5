"""A sweep's scores by kind of rule, and its misses by cause, with the size of each bucket."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from reanalogy.reporting.groups import natural_order
from reanalogy.reporting.result_files import Record
from reanalogy.reporting.samples import COLUMNS, Row, Setting
from reanalogy.reporting.section import Section
from reanalogy.reporting.sweep_section import SweepSection, as_entries, columns_of
from reanalogy.reporting.tables import Table
from reanalogy.scoring.metrics import HEADLINE_METRICS, MISS_CAUSES
from reanalogy.suites.suite import suite_for_report

_LENGTH_STEP = 16  # characters in a bucket of rule lengths
_DISTANCES = {"0": 0, "1 to 2": 2, "3 to 5": 5, "6 to 10": 10, "11 to 20": 20}  # and their ends


class SweepBreakdown(NamedTuple):
    """`entries` has a row for each cell, `bucket` and `metric`, with its `size` and `score`."""

    name: str
    title: str
    entries: pd.DataFrame

    def table(self) -> Table:
        entries = self.entries.assign(n=self.entries["size"].map("{:,}".format))
        header = ["label", "method", *(["rules"] if entries["rules"].any() else []), "bucket", "n"]
        metrics = {metric: metric for metric in entries["metric"]}
        return Table(self.name, entries, header, metrics, footnote=self.title, across="metric")

    def rows(self) -> Iterator[Record]:
        """Yield its rows of breakdowns.csv."""
        for entry in self.entries.itertuples():
            value, _, low, high, _ = entry.score
            row = {"model": entry.label, "method": entry.task, "top_k": entry.top_k}
            row |= columns_of(entry.setting) | {"breakdown": self.name, "bucket": entry.bucket}
            row |= {"n": entry.size, "metric": entry.metric}
            yield row | {"value": value, "low": low, "high": high, "n_seeds": entry.n_seeds}


def _length_bucket(row: Row) -> str:
    below = (len(row.id) - 1) // _LENGTH_STEP * _LENGTH_STEP
    return f"{below + 1} to {below + _LENGTH_STEP}"


def _distance_bucket(row: Row) -> str | None:
    if (edits := row.fields.get("train_distance")) is None:
        return None
    return next((name for name, end in _DISTANCES.items() if edits <= end), "21 or more")


# A title, and a function that gives an output's bucket, a list of them, or None.
_BY_RULE: dict[str, tuple[str, Callable[[Row], Any]]] = {
    "by_rule_length": ("By the rule's characters", _length_bucket),
    "by_feature": ("By regex construct", lambda row: row.fields["features"] or "none"),
    "by_train_distance": ("By edits to the nearest training rule", _distance_bucket),
}


def sweep_breakdowns(section: SweepSection) -> Iterator[SweepBreakdown]:
    """Yield the breakdowns, at the section's fixed top-k and fact count."""
    top_k, n_facts = section.fixed_point
    where = describe_point(top_k, n_facts)
    questions = at_point(section.questions, top_k, n_facts).query("not is_kept")
    for name, (title, buckets_of) in _BY_RULE.items():
        buckets = questions["row"].map(buckets_of).explode().dropna()
        if len(buckets):
            in_order = buckets.sort_values(key=lambda each: each.map(natural_order), kind="stable")
            cells = section.breakdown(in_order).rename(columns={"subset": "bucket"})
            entries = as_entries(_by_model(cells, questions))
            entries = entries[entries["metric"].isin(HEADLINE_METRICS)]
            sizes = [score.n for score in entries["score"]]
            yield SweepBreakdown(name, f"{title}, {where}", entries.assign(size=sizes))
    samples = at_point(section.samples, top_k, n_facts).query("not is_kept")
    if len(misses := _misses(samples)):
        yield SweepBreakdown("by_miss_cause", f"Outputs that miss, by cause, {where}", misses)


def _by_model(cells: pd.DataFrame, questions: pd.DataFrame) -> pd.DataFrame:
    """Sort the cells as the questions are sorted, so that each model's buckets stand together."""
    keys = ["group", "task", "setting"]
    return questions[keys].drop_duplicates().merge(cells, on=keys)


def _misses(samples: pd.DataFrame) -> pd.DataFrame:
    """Return the `share` and the number of a cell's outputs for each cause that occurs in it."""
    causes = samples["row"].map(lambda row: row.fields["miss_cause"])
    hits = pd.DataFrame({cause: causes == cause for cause in MISS_CAUSES}, dtype=float)
    causes_as_metrics = suite_for_report(dict.fromkeys(hits, ""))
    cells = Section("", causes_as_metrics, samples[COLUMNS].join(hits)).cells
    keys = ["group", "task", "setting"]
    sizes = samples[keys].assign(bucket=causes).groupby([*keys, "bucket"], sort=False).size()
    entries = as_entries(_by_model(cells, samples)).rename(columns={"metric": "bucket"})
    return entries.merge(sizes.reset_index(name="size")).assign(metric="share")


def at_point(table: pd.DataFrame, top_k: int | None, n_facts: int | None) -> pd.DataFrame:
    """Return the rows at this top-k, or with none, and at this fact count. None stands for any."""
    if top_k is not None:
        table = table[table["top_k"].isin([0, top_k])]
    return table.loc[[n_facts in (None, setting.n_facts) for setting in table["setting"]]]


def describe_point(top_k: int | None, n_facts: int | None) -> str:
    words = [str(Setting("", n_facts, "")) if n_facts else "", f"top-k {top_k}" if top_k else ""]
    return ", ".join(filter(None, words))
