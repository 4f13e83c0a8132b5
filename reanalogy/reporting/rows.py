"""Cells and differences as flat rows: those of the CSV files, and of W&B."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reanalogy.reporting.cells import Cell
from reanalogy.reporting.differences import Difference
from reanalogy.reporting.groups import TRAINING_COLUMNS, as_override
from reanalogy.reporting.result_files import FORMAT_VERSION, Row


def run_rows(cell: Cell, settings: Sequence[str]) -> Iterator[Row]:
    """For results.csv. `settings` are those that differ between the models."""
    for run in cell.runs:
        model, group = run.model, replace(cell.group, members=(run.model,))
        columns = {key: _csv_value(group.common(key)) for key in (*TRAINING_COLUMNS, *settings)}
        alone = cell if len(cell.runs) == 1 else replace(cell, runs=(run,))  # `scores` is cached
        for row in _score_rows(alone, model.name):
            yield row | {"group": group.label, "status": model.status} | columns


def summary_rows(cell: Cell, settings: Sequence[str]) -> Iterator[Row]:
    """For summary.csv."""
    group = cell.group
    columns = {key: _csv_value(group.common(key)) for key in (*TRAINING_COLUMNS[1:], *settings)}
    for row in _score_rows(cell, group.label):
        yield row | {"n_seeds": len(cell.runs), "status": group.members[0].status} | columns


def difference_rows(difference: Difference) -> Iterator[Row]:
    """For differences.csv."""
    cell, other, place = difference.cell, difference.other, difference.cell.place
    for metric, score in difference.scores.items():
        if cell.suite:
            row: Row = {"model": cell.group.label, "other_model": other.group.label}
            row |= {"suite": place.suite, "task": place.task, "setting": place.setting}
            row["n"] = score.n
        else:
            row = {"model": cell.group.label, "method": place.task}
            row |= {"other_model": other.group.label, "other_method": other.place.task}
            row |= {"top_k": difference.top_k, "n_facts": place.setting, "n_rules": score.n}
        row |= {"metric": metric, "difference": score.value, "low": score.low, "high": score.high}
        row |= {"n_seeds": len(cell.runs), "other_n_seeds": len(other.runs)}
        yield row | {"format_version": FORMAT_VERSION}


def scalars(cells: Sequence[Cell]) -> dict[str, float]:
    """Each score by a name such as `iil/top_k_2/facts_5/fact_score`.

    It starts with the model only if there are several, so that evaluations of one each line up.
    """
    several = len({cell.group for cell in cells if not cell.is_baseline}) > 1
    named = {}
    for cell in cells:
        suite, task, setting, top_k = cell.place
        with_model = bool(suite) if cell.is_baseline else several
        parts = [cell.group.label if with_model else "", task, f"top_k_{top_k}" if top_k else ""]
        parts.append(setting if suite else f"facts_{setting}")
        for metric, score in cell.scores.items():
            words = [part.replace("@", "_at_") for part in (*parts, metric) if part]
            named["/".join(re.sub(r"\W+", "_", word).strip("_") for word in words)] = score.value
    return named


def _score_rows(cell: Cell, model: str) -> Iterator[Row]:
    """A suite has a row for each metric. A sweep has one, with None for a metric it lacks."""
    place, version = cell.place, {"format_version": FORMAT_VERSION}
    if cell.suite:
        for metric, score in cell.scores.items():
            row = {"model": model, "task": place.task, "setting": place.setting, "metric": metric}
            yield row | score._asdict() | version
        return
    row = {"model": model, "method": place.task, "top_k": place.top_k, "n_facts": place.setting}
    row["n_rules"] = cell.scores["fact_score"].n
    for metric in cell.meanings:
        found = cell.scores.get(metric)
        values = (found.value, found.low, found.high) if found else (None,) * 3
        row.update(zip((metric, f"{metric}_low", f"{metric}_high"), values, strict=True))
    yield row | version


def _csv_value(value: object) -> object:
    return as_override(value) if isinstance(value, list | bool) else value
