"""What a sweep found: as rows, as a table, as plots, and as the files of a run folder."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reanalogy.errors import UserError
from reanalogy.files import replacing, write_text
from reanalogy.scoring.cells import Row, differences, gather
from reanalogy.scoring.metrics import Sample
from reanalogy.scoring.report import render_report
from reanalogy.scoring.tables import terminal_grid
from reanalogy.terminal import visible

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1  # raise it when a column or key changes its meaning or goes


class Results:
    """Scores averaged over rules, with intervals. The order of the samples doesn't matter."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self._cells = gather(samples)
        if not self._cells:
            raise UserError("There is nothing to score: no rule gave an episode.")

    @cached_property
    def rows(self) -> list[Row]:
        """A row per model, method, top-k and fact count; None where a metric doesn't apply."""
        return [cell.row() | {"format_version": FORMAT_VERSION} for cell in self._cells]

    @cached_property
    def differences(self) -> list[Row]:
        """A row per pair of models, setting and metric: `model` less `other_model`."""
        return differences(self._cells)

    def table(self) -> str:
        return terminal_grid(self._cells)

    def figures(self) -> "dict[str, Figure]":
        from reanalogy.scoring.figures import draw_figures  # matplotlib is slow to import

        return draw_figures(self._cells)

    def write(self, folder: Path, about: Mapping[str, str]) -> None:
        """Write the result files. `about` says what was run, and is recorded with the scores."""
        with replacing(folder / "samples.jsonl") as path, path.open("w", newline="") as lines:
            for cell in self._cells:
                lines.writelines(_json_line(sample) for sample in cell.samples)
        write_text(folder / "results.csv", _csv([{**row, **about, **row} for row in self.rows]))
        page = render_report(self._cells, self.differences, self.figures(), about)
        write_text(folder / "report.html", page)


def spreadsheet_safe(text: str) -> str:
    """The text in a form that a spreadsheet shows, and doesn't run as a formula."""
    text = visible(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _csv(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_safe(value) if isinstance(value, str) else value for value in line]
        for line in [list(rows[0]), *(row.values() for row in rows)]
    )
    return text.getvalue()


def _json_line(sample: Sample) -> str:
    record = {name: value for name, value in vars(sample).items() if name != "scores"}
    record |= {"verdict": sample.verdict, **sample.scores, "format_version": FORMAT_VERSION}
    # JSON's escapes keep the line printable ASCII, so the text is exact, and safe to `cat`.
    return json.dumps(record) + "\n"
