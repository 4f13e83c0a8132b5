"""What report.html shows of a sweep."""

import base64
import io
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING

from reanalogy.reporting.breakdowns import by_feature, by_rule_length
from reanalogy.reporting.cells import Cell, by_series
from reanalogy.reporting.pages import render_page
from reanalogy.reporting.result_files import Row
from reanalogy.scoring.metrics import HEADLINE_METRICS, MEANINGS, METRICS, Sample
from reanalogy.seeds import stable_seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FAILURES_SHOWN = 10  # for each cell; samples.jsonl has them all


def render_report(
    cells: Sequence[Cell],
    differences: Sequence[Row],
    figures: Mapping[str, "Figure"],
    about: Mapping[str, str],
) -> str:
    sizes = sorted({len(cell.samples) for cell in cells})
    return render_page(
        "report.html",
        filters={"failures": _failures, "by_pair": _by_pair},
        about={**about, "rules": ", ".join(map(str, sizes))},
        cells=cells,
        lines=by_series(cells),
        counts=sorted({cell.n_facts for cell in cells}),
        metrics=[metric for metric in METRICS if any(metric in c.estimates for c in cells)],
        headline=HEADLINE_METRICS,
        meanings=MEANINGS,
        differences=differences,
        images={name: _data_url(figure) for name, figure in figures.items()},
        breakdowns={"by_rule_length": by_rule_length(cells), "by_feature": by_feature(cells)},
        failures_shown=FAILURES_SHOWN,
    )


def _failures(cell: Cell) -> list[Sample]:
    """In an order that favours no kind of rule and is the same in every cell."""
    failed = [sample for sample in cell.samples if sample.verdict != "novel"]
    return sorted(failed, key=lambda sample: stable_seed(sample.rule))


def _by_pair(differences: Sequence[Row]) -> list[dict[int, Row]]:
    """A line of the table for each pair and top-k, holding its rows by fact count."""
    lines: dict[tuple[object, ...], dict[int, Row]] = {}
    place = itemgetter("model", "method", "other_model", "other_method", "top_k")
    for row in sorted(differences, key=place):
        lines.setdefault(place(row), {})[row["n_facts"]] = row
    return list(lines.values())


def _data_url(figure: "Figure") -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
