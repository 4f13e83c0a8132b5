"""A suite's `Breakdown`s as tables: its models' replies, split by kind."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from reanalogy.llms.protocol import Completion
from reanalogy.reporting.aggregation import PLACE, by_metric
from reanalogy.reporting.intervals import SHARE, score
from reanalogy.reporting.samples import Row
from reanalogy.reporting.section import Section
from reanalogy.reporting.tables import Table
from reanalogy.suites.runner import final_text
from reanalogy.suites.suite import Breakdown, Judged


def breakdown_tables(section: Section) -> Iterator[Table]:
    for breakdown in section.suite.breakdowns:
        kinds = section.questions["row"].map(partial(kinds_of, breakdown))
        if breakdown.metrics:
            entries = by_metric(section.breakdown(kinds), breakdown.metrics)
            header = ["metric", "setting", "label"]
        else:
            classified = section.questions.assign(subset=kinds)[kinds.map(bool)]
            entries, header = _shares(breakdown, classified), ["setting", "label", "n"]
        if len(entries):
            title, columns = f"{section.name} {breakdown.title}", {k: k for k in breakdown.kinds}
            yield Table(title, entries, header, columns, breakdown.note, across="subset")


def kinds_of(breakdown: Breakdown, row: Row) -> list[str]:
    """Return no kind for a baseline, for a failed call, or if the stored details fall short."""
    if not row.is_baseline and row.verdict != "failed":
        reply = final_text(Completion(row.fields["reply"], row.verdict == "truncated"))
        with suppress(LookupError, TypeError):
            judged = Judged(str(row.setting), row.fields["details"], reply, row.fields["scores"])
            return sorted(breakdown.kinds_of(judged))
    return []


def _shares(breakdown: Breakdown, classified: pd.DataFrame) -> pd.DataFrame:
    """Return the share of each cell's replies that are of each kind."""
    rows = []
    for (group, _, setting, _), cell in classified.groupby(["group", *PLACE], sort=False):
        for kind in breakdown.kinds:
            hits = np.array([[kind in kinds for kinds in cell["subset"]]], dtype=float)
            share = score([hits], cell["cluster"], SHARE)
            rows.append([setting, group.label, f"{len(cell):,}", kind, share])
    return pd.DataFrame(rows, columns=["setting", "label", "n", "subset", "score"])
