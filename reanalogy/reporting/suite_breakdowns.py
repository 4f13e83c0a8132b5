"""A suite's `Breakdown`s as tables: its models' replies, split by kind."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from reanalogy.llms.protocol import Completion
from reanalogy.reporting.cells import Cell
from reanalogy.reporting.grids import Grids
from reanalogy.reporting.intervals import SHARE, score
from reanalogy.reporting.samples import SuiteSample, question_of
from reanalogy.reporting.tables import Table
from reanalogy.suites.runner import final_text
from reanalogy.suites.suite import Breakdown, Judged


def breakdown_tables(grids: Grids) -> Iterator[Table]:
    for breakdown in grids.suite.breakdowns:
        header = ("metric", "setting", "model") if breakdown.metrics else ("setting", "model", "n")
        title, columns = f"{grids.name} {breakdown.title}", list(breakdown.kinds)
        table = Table(title, breakdown.note, header, columns, is_main=True, of_suite=True)
        if breakdown.metrics:
            _add_scores(table, breakdown, grids.cells)
        else:
            _add_shares(table, breakdown, grids.cells)
        if table.lines:
            yield table


def kinds_of(breakdown: Breakdown, sample: SuiteSample) -> Collection[str]:
    """Empty for a baseline, for an item that got no reply, or if the stored details fall short."""
    if sample.details is not None and sample.verdict != "failed":
        reply = final_text(Completion(sample.reply, sample.verdict == "truncated"))
        with suppress(LookupError, TypeError):
            return breakdown.kinds_of(Judged(sample.setting, sample.details, reply, sample.scores))
    return ()


def _add_shares(table: Table, breakdown: Breakdown, cells: Sequence[Cell]) -> None:
    for cell in cells:
        found = [(s, kinds) for s in cell.samples if (kinds := kinds_of(breakdown, s))]
        labels = (cell.place.setting, cell.group.label, f"{len(found):,}")
        clusters = [question_of(sample).cluster for sample, _ in found]
        for kind in table.columns if found else ():
            hits = np.array([[kind in kinds for _, kinds in found]], dtype=float)
            table.add(labels, kind, score([hits], clusters, SHARE))


def _add_scores(table: Table, breakdown: Breakdown, cells: Sequence[Cell]) -> None:
    parts = [each for cell in cells for each in cell.split(partial(kinds_of, breakdown)).items()]
    for metric in breakdown.metrics:
        for kind, part in parts:
            if kind in table.columns and metric in part.scores:
                table.add((metric, part.place.setting, part.group.label), kind, part.scores[metric])
