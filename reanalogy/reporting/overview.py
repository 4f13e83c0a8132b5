"""What an evaluation prints: the main scores, the differences, and how far to trust them."""

from collections.abc import Sequence

from reanalogy.reporting.cells import Cell
from reanalogy.reporting.differences import Difference
from reanalogy.reporting.formats import as_text, in_brackets, precision
from reanalogy.reporting.grids import Grids
from reanalogy.reporting.suite_overview import suite_overview
from reanalogy.reporting.tables import difference_tables, score_tables
from reanalogy.scoring.metrics import HEADLINE_METRICS

_FACT_SCORES = HEADLINE_METRICS[:2]  # these share a grid
_MOST_DIFFERENCES = 30  # lines of a table


def overview(
    cells: Sequence[Cell], differences: Sequence[Difference], suites: Sequence[Grids]
) -> str:
    sweep, blocks = [cell for cell in cells if not cell.suite], []
    if sweep:
        tables = [table for table in score_tables(sweep) if table.is_main]
        for grid in [tables[: len(_FACT_SCORES)], *([t] for t in tables[len(_FACT_SCORES) :])]:
            blocks.append(as_text(grid, lambda score: f"{score.value:.2f}"))
    for table in difference_tables(differences):
        if table.title.split()[0] in _FACT_SCORES:
            long = f"{table.title}: {len(table.lines)} lines, in differences.csv."
            short = len(table.lines) <= _MOST_DIFFERENCES
            blocks.append(as_text([table], in_brackets) if short else long)
    blocks += [_footnote(sweep)] if sweep else []
    blocks += [block for each in suites for block in suite_overview(each)]
    return "\n\n".join(blocks)


def _footnote(cells: Sequence[Cell]) -> str:
    scores = [cell.scores[m] for cell in cells for m in HEADLINE_METRICS if m in cell.scores]
    note = precision("Rules", scores)
    if any(len(cell.runs) > 1 for cell in cells):
        note += " Means and intervals are over seeds and rules."
    if timeouts := sum(sample.scores["timed_out"] for cell in cells for sample in cell.samples):
        note += f" Time-outs, scored as misses: {timeouts:,.0f}."
    return note
