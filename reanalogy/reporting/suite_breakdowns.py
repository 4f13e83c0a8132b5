"""A suite's `Breakdown`s as tables: its models' replies, split by kind."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from reanalogy.llms.protocol import Completion
from reanalogy.reporting.cells import Cell, Outputs
from reanalogy.reporting.grids import Grids
from reanalogy.reporting.intervals import SHARE, score
from reanalogy.reporting.samples import SuiteSample, question_of
from reanalogy.reporting.tables import Table
from reanalogy.suites.runner import final_text
from reanalogy.suites.suite import Breakdown, Judged

Sorted = list[tuple[Any, Collection[str]]]  # samples, each with its kinds


def breakdown_tables(grids: Grids) -> Iterator[Table]:
    for breakdown in grids.suite.breakdowns:
        cells = {c: found for c in grids.cells if (found := _sorted(breakdown, c))}
        header = ("metric", "setting", "model") if breakdown.metrics else ("setting", "model", "n")
        title, columns = f"{grids.name} {breakdown.title}", list(breakdown.kinds)
        table = Table(title, breakdown.note, header, columns, is_main=True, of_suite=True)
        if breakdown.metrics:
            _add_scores(table, cells, breakdown.metrics)
        else:
            _add_shares(table, cells)
        if table.lines:
            yield table


def kinds_of(breakdown: Breakdown, sample: SuiteSample) -> Collection[str]:
    """Empty for a baseline, for an item that got no reply, or if the stored details fall short."""
    if sample.details is not None and sample.verdict != "failed":
        reply = final_text(Completion(sample.reply, sample.verdict == "truncated"))
        with suppress(LookupError, TypeError):
            return breakdown.kinds_of(Judged(sample.setting, sample.details, reply, sample.scores))
    return ()


def _sorted(breakdown: Breakdown, cell: Cell) -> Sorted:
    samples = (s for run in cell.runs for s in run.samples if isinstance(s, SuiteSample))
    return [(sample, kinds) for sample in samples if (kinds := kinds_of(breakdown, sample))]


def _add_shares(table: Table, cells: dict[Cell, Sorted]) -> None:
    for cell, found in cells.items():
        labels = (cell.place.setting, cell.group.label, f"{len(found):,}")
        clusters = [question_of(sample).cluster for sample, _ in found]
        for kind in table.columns:
            hits = np.array([[kind in kinds for _, kinds in found]], dtype=float)
            table.add(labels, kind, score([hits], clusters, SHARE), False)


def _add_scores(table: Table, cells: dict[Cell, Sorted], metrics: Sequence[str]) -> None:
    scores = {
        (cell, kind): replace(cell, runs=(Outputs(cell.runs[0].model, samples),)).scores
        for kind in table.columns
        for cell, found in cells.items()
        if (samples := [sample for sample, kinds in found if kind in kinds])
    }
    for metric in metrics:
        for cell in cells:
            for kind in table.columns:
                if value := scores.get((cell, kind), {}).get(metric):
                    table.add((metric, cell.place.setting, cell.group.label), kind, value, False)
