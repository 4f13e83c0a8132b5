"""A suite's scores as task-by-setting grids: models, then baselines, then the paper's figures."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reanalogy.reporting.cells import Cell, natural_order
from reanalogy.reporting.differences import Difference
from reanalogy.reporting.groups import partition
from reanalogy.reporting.intervals import Score
from reanalogy.reporting.samples import RATES
from reanalogy.reporting.tables import Table
from reanalogy.scoring.metrics import HEADLINE_METRICS


class Entry(NamedTuple):
    model: str
    task: str
    setting: str
    metric: str
    score: Score
    is_baseline: bool = False
    source: str = ""  # of a quoted figure


class Grids:
    """Those of one suite. `entries` are in the order of the lines."""

    def __init__(self, cells: Sequence[Cell], differences: Sequence[Difference]) -> None:
        assert cells[0].suite
        self.name, self.suite, self.cells = cells[0].place.suite, cells[0].suite, cells
        self._differences = [each for each in differences if each.cell.place.suite == self.name]
        self.entries: list[Entry] = []
        for task in partition(cells, lambda cell: cell.place.task):
            measured = list(_measured(task))
            found = sorted(measured, key=lambda entry: entry.is_baseline) + self._quoted(measured)
            self.entries += [e for line in partition(found, lambda e: e.model) for e in line]

    def scores(self) -> list[Table]:
        """A grid for each metric."""
        tables = []
        for metric, meaning in self.cells[0].meanings.items():
            if entries := [entry for entry in self.entries if entry.metric == metric]:
                title, columns = f"{self.name} {metric}", self.settings(entries)
                header, is_main = ("task", "model"), self.is_main(metric)
                table = Table(title, meaning, header, columns, is_main, of_suite=True)
                table.footnote = self.attribution(entries)
                for each in entries:
                    table.add((each.task, each.model), each.setting, each.score, each.is_baseline)
                tables.append(table)
        return tables

    def differences(self) -> list[Table]:
        """One grid for all pairs of models, if there are any."""
        entries = [entry for pair in self.pairs() for entry in pair]
        header, columns = ("models", "task", "metric"), self.settings(entries)
        title = f"{self.name} difference"
        table = Table(title, "", header, columns, is_main=True, is_difference=True, of_suite=True)
        for each in entries:
            table.add((each.model, each.task, each.metric), each.setting, each.score)
        return [table] if entries else []

    def pairs(self) -> list[list[Entry]]:
        """The differences in the main metrics, for each pair of models."""
        entries = [
            Entry(f"{ours.group.label} minus {theirs.group.label}", *ours.place[1:3], metric, score)
            for each in self._differences
            for ours, theirs in [(each.cell, each.other)]
            for metric, score in each.scores.items()
            if self.is_main(metric)
        ]
        return partition(entries, lambda entry: entry.model)

    def is_main(self, metric: str) -> bool:
        """All are, except in a suite with a sweep's metrics, which has a sweep's main ones."""
        if self.suite.meanings.keys() >= set(HEADLINE_METRICS):
            return metric in (*HEADLINE_METRICS, *RATES)
        return True

    def settings(self, entries: Sequence[Entry]) -> list[str]:
        """The columns for these entries."""
        used = {entry.setting for entry in entries}
        return list(dict.fromkeys(c.place.setting for c in self.cells if c.place.setting in used))

    def attribution(self, entries: Sequence[Entry]) -> str:
        """Where the quoted figures among these come from; empty if there are none."""
        sources = sorted({entry.source for entry in entries} - {""}, key=natural_order)
        if not (sources and (paper := self.suite.paper)):
            return ""
        where = ", ".join(sources)
        return f"Quoted from {paper.citation} ({where}), not measured here. {paper.caveat}"

    def _quoted(self, measured: Sequence[Entry]) -> list[Entry]:
        """The paper's figures for one task, wherever something was measured."""
        task, places = measured[0].task, dict.fromkeys((e.setting, e.metric) for e in measured)
        return [
            Entry(f"{q.model} (quoted)", task, *place, Score.quoted(q.value), source=q.source)
            for q in (self.suite.paper.figures if self.suite.paper else ())
            if q.task == task
            for place in places
            if place[1] == q.metric and re.fullmatch(q.settings, place[0])
        ]


def suite_grids(cells: Sequence[Cell], differences: Sequence[Difference]) -> list[Grids]:
    suites = partition((cell for cell in cells if cell.suite), lambda cell: cell.place.suite)
    return [Grids(each, differences) for each in suites]


def _measured(task: Sequence[Cell]) -> Iterator[Entry]:
    """A model has a line for a rate, such as `truncated`, only where that isn't always zero."""
    seen = {(c.group, rate) for c in task for rate, score in c.scores.items() if score.value}
    for cell in task:
        for metric, score in cell.scores.items():
            if metric not in RATES or (cell.group, metric) in seen:
                yield Entry(cell.group.label, *cell.place[1:3], metric, score, cell.is_baseline)
