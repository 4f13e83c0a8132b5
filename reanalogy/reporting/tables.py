"""The grid for a terminal, in the shape of the paper's Table 2."""

from collections.abc import Sequence

from reanalogy.reporting.cells import Cell, by_series
from reanalogy.scoring.metrics import HEADLINE_METRICS
from reanalogy.terminal import table


def terminal_grid(cells: Sequence[Cell]) -> str:
    """Fact Scores, then the scores of inferred rules, then how far to trust them."""
    blocks = [_block(cells, ("fact_score", "novel_fact_score"))]
    if inferring := [cell for cell in cells if "rule_score" in cell.estimates]:
        blocks.append(_block(inferring, ("rule_score",)))
    return "\n\n".join([*blocks, _footnote(cells)])


def _block(cells: Sequence[Cell], metrics: Sequence[str]) -> str:
    counts = sorted({cell.n_facts for cell in cells})
    rows = [["top-k", "model", "method", *(f"{n} fact{'s' * (n > 1)}" for n in counts)]]
    previous = None
    for series, line in by_series(cells).items():
        top_k = "" if series.top_k == previous else str(series.top_k or "-")
        previous = series.top_k
        scores = [
            " / ".join(f"{line[n].estimates[m].mean:.2f}" for m in metrics) if n in line else ""
            for n in counts
        ]
        rows.append([top_k, series.model, series.method, *scores])
    return f"{' / '.join(metrics)}\n{table(rows)}"


def _footnote(cells: Sequence[Cell]) -> str:
    sizes = sorted({len(cell.samples) for cell in cells})
    rules = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    margin = max(
        max(mean - low, high - mean)
        for cell in cells
        for metric, (mean, low, high) in cell.estimates.items()
        if metric in HEADLINE_METRICS
    )
    note = f"Rules in each cell: {rules}. The widest 95% interval reaches {margin:.2f} to a side."
    if timeouts := sum(sample.scores["timed_out"] for cell in cells for sample in cell.samples):
        note += f" Time-outs, scored as misses: {timeouts:,.0f}."
    return note
