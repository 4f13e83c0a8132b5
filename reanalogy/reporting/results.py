"""What a sweep found: as rows, as a table, as plots, and as the files of a run folder."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reanalogy.errors import UserError
from reanalogy.reporting.cells import differences, gather
from reanalogy.reporting.report import render_report
from reanalogy.reporting.result_files import Row, write_result_files
from reanalogy.reporting.tables import terminal_grid
from reanalogy.scoring.metrics import Sample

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
        from reanalogy.reporting.figures import draw_figures  # matplotlib is slow to import

        return draw_figures(self._cells)

    def write(self, folder: Path, about: Mapping[str, str]) -> None:
        """Write the result files. `about` says what was run, and is recorded with the scores."""
        samples = (_record(sample) for cell in self._cells for sample in cell.samples)
        page = render_report(self._cells, self.differences, self.figures(), about)
        write_result_files(folder, self.rows, samples, page, about)


def _record(sample: Sample) -> Row:
    record = {name: value for name, value in vars(sample).items() if name != "scores"}
    return record | {"verdict": sample.verdict, **sample.scores, "format_version": FORMAT_VERSION}
