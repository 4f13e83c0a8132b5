"""What an evaluation found: as data frames, rows, tables and figures, and as a folder of files."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import pandas as pd

from reanalogy.errors import UserError
from reanalogy.reporting import groups, result_files
from reanalogy.reporting.aggregation import as_frame, sample_table
from reanalogy.reporting.breakdowns import breakdown_tables
from reanalogy.reporting.groups import TRAINING_COLUMNS, Group, ModelInfo, as_override
from reanalogy.reporting.merging import read_evaluations
from reanalogy.reporting.overview import overview
from reanalogy.reporting.report import render_report
from reanalogy.reporting.result_files import MODELS, REPORT, SAMPLES, Record, with_all_columns
from reanalogy.reporting.samples import Row, row_from_sample
from reanalogy.reporting.section import Section
from reanalogy.reporting.sweep_breakdowns import SweepBreakdown, sweep_breakdowns
from reanalogy.reporting.sweep_charts import sweep_charts
from reanalogy.reporting.sweep_section import SweepSection
from reanalogy.reporting.tables import as_latex, as_markdown
from reanalogy.scoring import Sample
from reanalogy.scoring.methods import BASELINE_MODEL
from reanalogy.suites.suite import Suite, builtin_suite, suite_for_report
from reanalogy.utils.outputs import write_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FrameName = Literal["samples", "results", "summary", "differences", "breakdowns"]

_VERSION = {"format_version": result_files.FORMAT_VERSION}


class Results:
    """Scores with intervals, for each model and for each group that differs only in seed.

    `models` describes how the models were trained. `suites` holds any that aren't built in.
    """

    def __init__(
        self,
        samples: Iterable[Sample | Row],
        models: Iterable[ModelInfo] = (),
        suites: Mapping[str, Suite[Any]] | None = None,
    ) -> None:
        rows = [each if isinstance(each, Row) else row_from_sample(each) for each in samples]
        if not rows:
            raise UserError("There is nothing to score: no rule gave an episode.")
        known = {model.name: model for model in models}
        unknown = [name for name in dict.fromkeys(row.model for row in rows) if name not in known]
        self.models = [*known.values(), *(ModelInfo(name, name) for name in unknown)]
        self._groups = groups.grouped(self.models)
        self._settings = groups.differing_settings(self.models)
        self._sections: list[Section] = []
        self._sweep: SweepSection | None = None
        for name, own in groups.group_by(rows, lambda row: row.suite).items():
            table = sample_table(own, self._groups)
            if name:
                suite = builtin_suite(name) or (suites or {}).get(name) or suite_for_report({})
                self._sections.append(Section(name, suite, table))
            else:
                self._sweep = SweepSection(table)
                self._sections.insert(0, self._sweep)

    @classmethod
    def load(cls, *folders: str | Path) -> Self:
        """Read the evaluations in these folders, and merge them. No code of the user's is run."""
        return cls(*read_evaluations(folders))

    def of_model(self, name: str, corpus: str) -> "Results":
        """Return one model's results in a sweep, on one of its corpora."""
        rows = (row for each in self._sections for row in each.samples["row"] if row.model == name)
        own = [row for row in rows if row.fields.get("corpus", corpus) == corpus]
        return Results(own, [model for model in self.models if model.name == name])

    def frame(self, name: FrameName = "samples") -> pd.DataFrame:
        """Return samples.jsonl, or the CSV file of this name, as a data frame."""
        if name != "samples":
            return pd.DataFrame(self.rows if name == "results" else getattr(self, name))
        return pd.concat([as_frame(each.samples) for each in self._sections], ignore_index=True)

    @cached_property
    def rows(self) -> list[Record]:
        """The rows of results.csv, for each model. A metric that doesn't apply is None."""
        model_of, rows = {model.name: model for model in self.models}, []
        for section in self._sections:
            for cell in section.aggregate(section.questions, "model").itertuples():
                alone = replace(cell.group, members=(model_of[cell.model],))
                more = _VERSION | {"group": cell.label} | self._describe(alone, TRAINING_COLUMNS)
                rows += [{"model": cell.model} | row | more for row in section.score_rows(cell)]
        return with_all_columns(rows)

    @cached_property
    def summary(self) -> list[Record]:
        """The rows of summary.csv, for each group of models that differ only in seed."""
        rows = []
        for section in self._sections:
            for cell in section.cells.itertuples():
                training = self._describe(cell.group, TRAINING_COLUMNS[1:])
                more = _VERSION | {"n_seeds": cell.n_seeds} | training
                rows += [{"model": cell.label} | row | more for row in section.score_rows(cell)]
        return with_all_columns(rows)

    @cached_property
    def differences(self) -> list[Record]:
        """The rows of differences.csv: `model` minus `other_model`, by setting and metric."""
        rows = []
        for section in self._sections:
            for pair in chain(section.differences.itertuples(), section.gaps.itertuples()):
                value, _, low, high, _ = pair.score
                more = {"metric": pair.metric, "difference": value, "low": low, "high": high}
                more |= {"n_seeds": pair.n_seeds, "other_n_seeds": pair.other_n_seeds}
                rows.append(section.difference_row(pair) | more | _VERSION)
        return with_all_columns(rows)

    @cached_property
    def breakdowns(self) -> list[Record]:
        """The rows of breakdowns.csv: a sweep's scores by kind of rule, and its misses by cause."""
        return with_all_columns(
            [row | _VERSION for each in self._breakdowns for row in each.rows()]
        )

    @cached_property
    def _breakdowns(self) -> list[SweepBreakdown]:
        return list(sweep_breakdowns(self._sweep)) if self._sweep else []

    def _describe(self, group: Group, columns: Iterable[str]) -> Record:
        """Return its status, these columns, and the settings that differ between the models."""
        row = {"status": group.members[0].status}
        row |= {key: group.common(key) for key in (*columns, *self._settings)}
        return {k: as_override(v) if isinstance(v, list | bool) else v for k, v in row.items()}

    def scalars(self) -> dict[str, float]:
        """Return every score of the tables, by a name such as `iil/top_k_2/facts_5/fact_score`.

        It starts with the model only if there are several, so that evaluations of one line up.
        """
        cells = [(s, c) for s in self._sections for c in s.cells.itertuples() if not c.is_kept]
        several = len({cell.label for _, cell in cells if not cell.is_baseline}) > 1
        scalars = {}
        for section, cell in cells:
            with_model = cell.label != BASELINE_MODEL if cell.is_baseline else several
            path = [cell.label if with_model else "", *section.wandb_path(cell)]
            for metric, score in cell.scores.items():
                words = [_identifier(word).strip("_") for word in (*path, metric) if word]
                scalars["/".join(words)] = score.value
        return scalars

    def table(self) -> str:
        """Return the main scores and differences as text for a terminal."""
        return "\n\n".join(block for section in self._sections for block in overview(section))

    def figures(self) -> "dict[str, Figure]":
        from reanalogy.reporting.figures import draw  # matplotlib is slow to import

        charts = list(sweep_charts(self._sweep, self._breakdowns)) if self._sweep else []
        charts += [chart for section in self._sections for chart in section.charts()]
        return {_identifier(chart.name): draw(chart) for chart in charts}

    def write(
        self, folder: Path, about: Mapping[str, str] | None = None, *, force: bool = False
    ) -> None:
        """Write the result files. `about` says what was run, and is recorded with the scores.

        A file that isn't from an earlier call is replaced only with `force`.
        """
        models = [replace(model, about={**(about or {}), **model.about}) for model in self.models]
        document = {**_VERSION, "models": list(map(asdict, models))}
        document["suites"] = {
            section.name: {key: dict(getattr(section.suite, key)) for key in ("meanings", "means")}
            for section in self._sections
            if section.name
        }
        records = (row.record() for section in self._sections for row in section.samples["row"])
        files = {MODELS: json.dumps(document, indent=1).encode() + b"\n"}
        files[SAMPLES] = result_files.as_json_lines(records)
        try:
            of_model = {model.name: model.about for model in models}
            of_group = {group.label: of_model[group.members[0].name] for group in self._groups}
            files["results.csv"] = result_files.as_csv(self.rows, of_model)
            files["summary.csv"] = result_files.as_csv(self.summary, of_group)
            files["differences.csv"] = result_files.as_csv(self.differences, of_group)
            if self.breakdowns:
                files["breakdowns.csv"] = result_files.as_csv(self.breakdowns, of_group)
            files |= self._report_files(models)
        finally:  # everything else can be made again from the samples
            write_files(folder, files, force)

    def _report_files(self, models: list[ModelInfo]) -> dict[str, bytes]:
        """Return the tables, the figures and, last, the report, which marks a finished folder."""
        from reanalogy.reporting.figures import rendered

        tables = {
            "scores": [table for each in self._sections for table in each.score_tables()],
            "differences": [table for each in self._sections for table in each.difference_tables()],
            "breakdowns": [table for each in self._sections for table in breakdown_tables(each)],
        }
        tables["breakdowns"] += [breakdown.table() for breakdown in self._breakdowns]
        files, images = {}, {}
        for table in chain(*tables.values()):
            if table.is_main:
                name = _identifier(table.title)[:100]
                files[f"tables/{name}.md"] = as_markdown(table).encode()
                files[f"tables/{name}.tex"] = as_latex(table).encode()
        for name, figure in self.figures().items():
            files |= {f"figures/{name}.{kind}": image for kind, image in rendered(figure).items()}
            images[name] = files[f"figures/{name}.svg"]
        files[REPORT] = render_report(self._sections, tables, images, models).encode()
        return files


def _identifier(text: str) -> str:
    return re.sub(r"\W+", "_", text.replace("@", "_at_"))
