"""The results of one suite: its cells, the differences between them, and their tables.

A sweep is a section too. `SweepSection` overrides only the layout.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from reanalogy.reporting import aggregation
from reanalogy.reporting.aggregation import PLACE, Scores, by_metric, first_seen
from reanalogy.reporting.differences import comparable_pairs
from reanalogy.reporting.groups import natural_order
from reanalogy.reporting.intervals import Score, mean_of
from reanalogy.reporting.result_files import Record
from reanalogy.reporting.samples import RATES
from reanalogy.reporting.tables import POINT, Chart, Table
from reanalogy.scoring.metrics import HEADLINE_METRICS
from reanalogy.suites.suite import Suite


class Section:
    """A metric in `samples` that the suite doesn't describe is one of the user's own."""

    unit = "Items"
    header: Sequence[str] = ("task", "label")  # the columns that label a line of scores
    pair_header: Sequence[str] = ("task", "metric")  # and a line of one pair's differences
    pair_name = "{0.label} minus {0.other_label}"
    gaps = pd.DataFrame()  # like `differences`, but between a model's seen and unseen rules

    def __init__(self, name: str, suite: Suite[Any], samples: pd.DataFrame) -> None:
        self.name, self.suite = name, suite
        self.samples = samples.iloc[np.lexsort(self.sort_keys(samples)[::-1])]
        self.questions = aggregation.average_attempts(self.samples)
        self._scorer = aggregation.Scorer(self.questions)
        self._scores_of = cache(self._scorer)  # a model's cell is often its group's too
        others = {
            m: aggregation.meaning(m) for m in self._scorer.metrics if m not in suite.meanings
        }
        self.meanings = {**suite.meanings, **others}

        self.is_pooled = any(len(group.members) > 1 for group in set(samples["group"]))
        self.columns = {setting: str(setting) for setting in self.samples["setting"]}  # headings
        self.main_metrics = list(self.meanings)  # these are printed, and have files in tables/
        if suite.meanings.keys() >= set(HEADLINE_METRICS):
            self.main_metrics = [*HEADLINE_METRICS, *others]
        self.paired_metrics = [metric for metric in self.meanings if metric not in RATES]

    @cached_property
    def cells(self) -> pd.DataFrame:
        return self.aggregate(self.questions)

    def sort_keys(self, samples: pd.DataFrame) -> list[Any]:
        """Return columns of numbers to sort the samples by, the most significant first."""
        place = first_seen(zip(samples["task"], samples["setting"], strict=True))
        cell = first_seen(zip(place, samples["group"], strict=True))
        return [first_seen(samples["task"]), place, samples["is_baseline"], cell, samples["run"]]

    def score(self, cell: Any, minus: Sequence[int] = ()) -> Scores:
        """Return a cell's scores, or their differences from the scores of the rows `minus`."""
        metrics = tuple(self.paired_metrics if minus else self.meanings)
        scores = dict(self._scores_of(metrics, tuple(cell.rows), tuple(minus)))
        for metric, averaged in self.suite.means.items():
            if all(each in scores for each in averaged):
                scores[metric] = mean_of([scores[each] for each in averaged])
        return {m: self.adjusted(cell, m, scores[m]) for m in self.meanings if m in scores}

    def adjusted(self, cell: Any, metric: str, score: Score) -> Score:
        """Give a single observation no interval."""
        return score._replace(low=None, high=None) if score.stderr is None else score

    def aggregate(self, questions: pd.DataFrame, *by: str) -> pd.DataFrame:
        """Return a row for each cell, split further `by` these columns, with its `scores`."""
        keys = ["group", "label", "is_baseline", "is_kept", *PLACE, *by]
        grouped = questions.reset_index(names="position").groupby(keys, sort=False)
        cells = grouped.agg(rows=("position", list), n_seeds=("run", "nunique")).reset_index()
        return cells.assign(scores=[self.score(cell) for cell in cells.itertuples()])

    def breakdown(self, subsets: pd.Series) -> pd.DataFrame:
        """Return cells split by `subset`, given one or a list for some rows of `questions`."""
        subsets = subsets.explode().dropna()
        questions = self.questions.loc[subsets.index].assign(subset=subsets.to_numpy())
        return self.aggregate(questions, "subset")

    def score_rows(self, cell: Any) -> list[Record]:
        """Return the CSV rows for a row of `cells`, without the model."""
        place = {"task": cell.task, "setting": cell.setting}
        return [place | {"metric": m} | score._asdict() for m, score in cell.scores.items()]

    def wandb_path(self, cell: Any) -> list[str]:
        """Return the parts of a cell's key in W&B that lie between its model and its metric."""
        return [cell.task, cell.setting]

    def counterpart(self, task: str, tasks: list[str]) -> str | None:
        """Return which of another model's `tasks` a task is compared with."""
        return task

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each pair of cells and metric, with the first's `score` minus the other's."""
        pairs = comparable_pairs(self.cells, self.counterpart)
        names = [self.pair_name.format(pair) for pair in pairs.itertuples()]
        scores = [self.score(pair, minus=pair.other_rows) for pair in pairs.itertuples()]
        return by_metric(pairs.assign(models=names, scores=scores))

    def difference_row(self, pair: Any) -> Record:
        """Return the first CSV columns for a row of `differences`."""
        row = {"model": pair.label, "other_model": pair.other_label, "suite": self.name}
        return row | {"task": pair.task, "setting": pair.setting, "n": pair.score.n}

    @cached_property
    def entries(self) -> pd.DataFrame:
        """A row for each score of the tables: under each task, models, baselines, and quotes."""
        scores = by_metric(self.cells).assign(source="")
        # A model has a line for a rate, such as `truncated`, only if that isn't always zero.
        values = scores.assign(value=[score.value for score in scores["score"]])
        highest = values.groupby(["group", "task", "metric"], sort=False)["value"].transform("max")
        scores = scores[(highest > 0) | ~scores["metric"].isin(list(RATES))]
        places = scores[["task", "setting", "metric"]].drop_duplicates().to_numpy()
        quoted = [
            [task, setting, metric, f"{q.model} (quoted)", Score(q.value), q.source, False]
            for q in (self.suite.paper.figures if self.suite.paper else ())
            for task, setting, metric in places
            if (task, metric) == (q.task, q.metric) and re.fullmatch(q.settings, setting)
        ]
        columns = ["task", "setting", "metric", "label", "score", "source", "is_baseline"]
        entries = pd.DataFrame([*scores[columns].to_numpy().tolist(), *quoted], columns=columns)
        keys = [first_seen(entries["task"]), entries["source"] != "", entries["is_baseline"]]
        return entries.iloc[np.lexsort(keys[::-1])]

    def attribution(self, entries: pd.DataFrame) -> str:
        """Say where the quoted figures among the entries come from, if there are any."""
        if not (paper := self.suite.paper) or not any(entries["source"]):
            return ""
        where = ", ".join(sorted(set(entries["source"]) - {""}, key=natural_order))
        return f"Quoted from {paper.citation} ({where}), not measured here. {paper.caveat}"

    def score_tables(self) -> Iterator[Table]:
        """Yield a table for each metric, with the main ones first."""
        entries = dict(iter(pd.concat([self.entries, self.gaps]).groupby("metric")))
        for metric in sorted(entries, key=[*self.main_metrics, *self.meanings].index):
            notes = self.meanings[metric], self.attribution(entries[metric])
            title, is_main = f"{self.name} {metric}".strip(), metric in self.main_metrics
            yield Table(title, entries[metric], self.header, self.columns, *notes, is_main)

    def difference_tables(self) -> Iterator[Table]:
        if len(entries := self.differences[self.differences["metric"].isin(self.main_metrics)]):
            title, header = f"{self.name} difference", ["models", *self.pair_header]
            yield Table(title, entries, header, self.columns, is_difference=True)

    def charts(self) -> Iterator[Chart]:
        """Yield the suite's plots: lines of two points or more, or bars if there are two kinds."""
        for plot in self.suite.plots:
            rows = [
                [*located, located[2], entry.score, int(entry.score.is_quoted)]
                for entry in self.entries[~self.entries["is_baseline"]].itertuples()
                if (located := plot.locate(entry.label, entry.task, entry.setting, entry.metric))
            ]
            points = pd.DataFrame(rows, columns=POINT).sort_values("marker", kind="stable")
            labels = (f"{self.name}_{plot.name}", plot.title, plot.x_label, plot.y_label)
            if rows and isinstance(rows[0][1], str):
                measured = points.loc[points["marker"] == 0, "series"]
                if len({series.split(",")[0] for series in measured}) > 1:
                    yield Chart(points, "bars", *labels)
            elif len(points := points[points.duplicated(["panel", "series"], keep=False)]):
                yield Chart(points, "lines", *labels)
