"""What sweeps and suites found: as rows, as tables, as plots, and as the files of a folder."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from reanalogy.errors import UserError
from reanalogy.reporting import rows
from reanalogy.reporting.cells import gather
from reanalogy.reporting.differences import differences
from reanalogy.reporting.formats import as_latex, as_markdown
from reanalogy.reporting.grids import suite_grids
from reanalogy.reporting.groups import ModelInfo, differing_settings, grouped
from reanalogy.reporting.merging import read_evaluations
from reanalogy.reporting.overview import overview
from reanalogy.reporting.report import render_report
from reanalogy.reporting.result_files import (
    FORMAT_VERSION,
    MODELS,
    REPORT,
    SAMPLES,
    Row,
    as_csv,
    as_json_lines,
    with_all_columns,
)
from reanalogy.reporting.samples import AnySample, SuiteSample, to_record
from reanalogy.reporting.suite_breakdowns import breakdown_tables
from reanalogy.reporting.tables import difference_tables, score_tables
from reanalogy.suites.suite import Suite, suite_named
from reanalogy.utils.outputs import write_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """Scores with intervals, for each model and for each group that differs only in seed.

    `models` tells of the models' training, and `suites` holds any that aren't ReAnalogy's own.
    """

    def __init__(
        self,
        samples: Iterable[AnySample],
        models: Iterable[ModelInfo] = (),
        suites: Mapping[str, Suite[Any]] | None = None,
    ) -> None:
        samples, known = list(samples), {model.name: model for model in models}
        if not samples:
            raise UserError("There is nothing to score: no rule gave an episode.")
        names = dict.fromkeys(sample.model for sample in samples)
        self._models = [*known.values(), *(ModelInfo(n, n) for n in names if n not in known)]
        used = {sample.suite for sample in samples if isinstance(sample, SuiteSample)}
        suites = {name: (suites or {}).get(name) or suite_named(name) for name in used}
        self._cells = gather(samples, grouped(self._models), suites)
        self._settings = differing_settings(self._models)
        self._final = [cell for cell in self._cells if not cell.group.is_kept]
        self._differences = differences(self._final)
        self._grids = suite_grids(self._final, self._differences)

    @classmethod
    def load(cls, *folders: str | Path) -> Self:
        """The evaluations that are stored in these folders, merged."""
        return cls(*read_evaluations(folders))

    @cached_property
    def rows(self) -> list[Row]:
        """Those of results.csv, for each model; None where a metric doesn't apply."""
        return with_all_columns([r for c in self._cells for r in rows.run_rows(c, self._settings)])

    @cached_property
    def summary(self) -> list[Row]:
        """Those of summary.csv, for each group of models that differ only in seed."""
        found = [row for cell in self._cells for row in rows.summary_rows(cell, self._settings)]
        return with_all_columns(found)

    @cached_property
    def differences(self) -> list[Row]:
        """A row per pair of groups, setting and metric: `model` minus `other_model`."""
        return with_all_columns([r for d in self._differences for r in rows.difference_rows(d)])

    def scalars(self) -> dict[str, float]:
        """Every score of the tables, by a name such as `iil/top_k_2/facts_5/fact_score`."""
        return rows.scalars(self._final)

    def table(self) -> str:
        return overview(self._final, self._differences, self._grids)

    def figures(self) -> "dict[str, Figure]":
        from reanalogy.reporting.figures import draw_figures  # matplotlib is slow to import
        from reanalogy.reporting.suite_figures import suite_figures

        sweep = [cell for cell in self._cells if not cell.suite]
        figures = draw_figures(sweep) if sweep else {}
        return figures | dict(figure for grids in self._grids for figure in suite_figures(grids))

    def write(
        self, folder: Path, about: Mapping[str, str] | None = None, *, force: bool = False
    ) -> None:
        """Write the result files. `about` says what was run, and is recorded with the scores.

        A file that isn't from an earlier call is replaced only with `force`.
        """
        models = [replace(m, about={**(about or {}), **m.about}) for m in self._models]
        document = {"format_version": FORMAT_VERSION, "models": list(map(asdict, models))}
        files = {
            MODELS: json.dumps(document, indent=1).encode() + b"\n",
            SAMPLES: as_json_lines(to_record(s) for cell in self._cells for s in cell.samples),
        }
        try:
            files |= self._csv_files({model.name: model.about for model in models})
            files |= self._report_files(models)
        finally:  # all else can be made from the samples again
            write_files(folder, files, force)

    def _csv_files(self, of_model: Mapping[str, Mapping[str, str]]) -> dict[str, bytes]:
        def with_about(found: list[Row], about: Mapping[str, Mapping[str, str]]) -> list[Row]:
            return [{**row, **about[row["model"]], **row} for row in found]

        of_group = {cell.group.label: of_model[cell.group.members[0].name] for cell in self._cells}
        columns = ("model", "other_model", "metric", "difference", "low", "high")
        return {
            "results.csv": as_csv(with_about(self.rows, of_model)),
            "summary.csv": as_csv(with_about(self.summary, of_group)),
            "differences.csv": as_csv(with_about(self.differences, of_group), columns),
        }

    def _report_files(self, models: Sequence[ModelInfo]) -> dict[str, bytes]:
        """The tables, the figures and last the report, which so marks a finished folder."""
        from reanalogy.reporting.figures import rendered

        tables = score_tables(self._final) + difference_tables(self._differences)
        tables += [table for grids in self._grids for table in grids.scores() + grids.differences()]
        breakdowns = [table for grids in self._grids for table in breakdown_tables(grids)]
        files, images = {}, {}
        for table in tables + breakdowns:
            if table.is_main:
                name = re.sub(r"\W+", "_", table.title.replace("@", "_at_"))[:100]
                files[f"tables/{name}.md"] = as_markdown(table).encode()
                files[f"tables/{name}.tex"] = as_latex(table).encode()
        for name, figure in self.figures().items():
            files |= {f"figures/{name}.{kind}": image for kind, image in rendered(figure).items()}
            images[name] = files[f"figures/{name}.svg"]
        files[REPORT] = render_report(self._final, tables, breakdowns, images, models).encode()
        return files
