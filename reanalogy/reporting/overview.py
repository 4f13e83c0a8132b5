"""What an evaluation prints: the main scores, the differences, and how precise they are."""

import shutil
import textwrap
from collections.abc import Iterator
from itertools import groupby, pairwise, zip_longest

import pandas as pd

from reanalogy.reporting.intervals import Score
from reanalogy.reporting.samples import RATES
from reanalogy.reporting.section import Section
from reanalogy.reporting.tables import Table, in_brackets, with_interval
from reanalogy.utils import terminal

_WIDTH = 120  # characters, or the terminal's if that is more
_MOST_PAIRS = 6


def overview(section: Section) -> Iterator[str]:
    """Yield blocks of text. Metrics that have the same lines and columns share a grid."""
    main = section.entries[section.entries["metric"].isin(section.main_metrics)]
    measured = main[[not score.is_quoted for score in main["score"]]]

    def shape(metric: str) -> tuple[object, ...]:
        own = measured[measured["metric"] == metric]
        lines = set(own[[*section.header]].itertuples(index=False, name=None))
        return metric in RATES, set(own["setting"]), lines

    present = set(main["metric"])
    for _, alike in groupby([m for m in section.main_metrics if m in present], shape):
        yield _score_grid(section, main, list(alike))
    if len(section.gaps):  # the files have those of the other metrics
        gaps = section.gaps.query("metric == 'fact_score'")
        gaps = gaps.assign(score=gaps["score"].map(in_brackets))
        yield _as_text(
            Table("fact_score, seen minus unseen", gaps, section.header, section.columns)
        )
    pairs = section.differences[section.differences["metric"].isin(section.main_metrics)]
    if (n_pairs := pairs["models"].nunique()) > _MOST_PAIRS:
        yield f"The paired differences for {n_pairs} pairs are in differences.csv."
    else:
        for name, pair in pairs.groupby("models", sort=False):
            pair = pair.assign(score=pair["score"].map(in_brackets))
            yield _as_text(Table(name, pair, section.pair_header, section.columns))
    if len(measured):
        yield textwrap.fill(_footnote(section, list(measured["score"])), _WIDTH)
    if quoted := section.attribution(main):
        yield textwrap.fill(quoted, _WIDTH)


def _score_grid(section: Section, entries: pd.DataFrame, metrics: list[str]) -> str:
    def text(scores: dict[str, Score]) -> str:
        shown = " / ".join(with_interval(scores[m])[0] if m in scores else "-" for m in metrics)
        stderr = scores[metrics[0]].stderr if len(metrics) == 1 else None
        return f"{shown} ±{stderr:.2f}" if stderr and stderr >= 0.005 else shown

    entries = entries[entries["metric"].isin(metrics)]
    cells = entries.groupby([*section.header, "setting"], sort=False)[["metric", "score"]].agg(list)
    cells["score"] = [text(dict(zip(*cell, strict=True))) for cell in cells.to_numpy()]
    title = f"{section.name} {' / '.join(metrics)}".strip()
    return _as_text(Table(title, cells.reset_index(), section.header, section.columns))


def _footnote(section: Section, scores: list[Score]) -> str:
    fewest, most = min(score.n for score in scores), max(score.n for score in scores)
    counts = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    note = f"{section.unit} in each cell: {counts}."
    if margin := max(max(score.margins) for score in scores):
        note += f" The widest 95% interval reaches {margin:.2g} to a side."
    note += " ± marks a standard error."
    if section.is_pooled:
        note += f" Means and intervals are over seeds and {section.unit.lower()}."
    if timeouts := sum(bool(row.scores.get("timed_out")) for row in section.samples["row"]):
        note += f" Time-outs, scored as misses: {timeouts:,}."
    return note


def _as_text(table: Table) -> str:
    """Format a table of text. Columns that don't fit the terminal continue in a table below."""
    width, starts = max(_WIDTH, shutil.get_terminal_size().columns), [0]
    for at in range(1, len(table.columns)):
        if max(map(len, _aligned(table, slice(starts[-1], at + 1)))) > width:
            starts.append(at)
    grids = ("\n".join(_aligned(table, slice(*ends))) for ends in pairwise([*starts, None]))
    return terminal.visible(table.title) + "\n" + "\n\n".join(grids)


def _aligned(table: Table, columns: slice) -> list[str]:
    """Return the lines for these columns. A heading is stacked at its commas."""
    names = [name.split(", ") for name in (*table.headings, *table.columns[columns])]
    header = list(zip_longest(*names, fillvalue=""))
    rows = [[*labels, *(text or "" for text in texts)] for labels, texts, _ in table.lines(columns)]
    lines = terminal.table([*header, *rows]).split("\n")
    lines.insert(len(header), lines.pop(1))  # the rule under the header
    return lines
