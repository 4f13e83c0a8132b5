"""Reading one evaluation back from its folder. Nothing that its files name is imported."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from reanalogy import migrations
from reanalogy.errors import UserError
from reanalogy.reporting.groups import ModelInfo, group_by
from reanalogy.reporting.result_files import FORMAT_VERSION, MODELS, SAMPLES, Record
from reanalogy.reporting.samples import Row, row_from_record
from reanalogy.settings import flattened
from reanalogy.suites.suite import Suite, suite_for_report

# An LLM's settings that can't change a reply.
LLM_INCIDENTAL = r"llm\.(api_key_env|concurrency|retries|timeout|batch_size|token_budget)"
_UNLABELLED = re.compile(rf"llm\.model|{LLM_INCIDENTAL}")


def read_evaluation(folder: Path) -> Iterator[tuple[ModelInfo, list[Row]]]:
    """Yield each model with its rows."""
    if not (rows := read_rows(folder)):
        raise UserError(f"{folder / SAMPLES} is empty. Restore it, or evaluate again.")
    models, about = {model.name: model for model in read_models(folder)}, _old_about(folder)
    config = read_config(folder)
    llm = {k: v for k, v in config.items() if k.startswith("llm.") and not _UNLABELLED.fullmatch(k)}
    for name, own in group_by(rows, lambda row: row.model).items():
        model = models.get(name, ModelInfo(name, name, about))
        if name in llm_names(config):
            model = replace(model, settings={**llm, **model.settings})
        yield model, own


def read_rows(folder: Path) -> list[Row]:
    """Return the rows of samples.jsonl, if it exists."""
    path, rows = folder / SAMPLES, []
    if not path.exists():
        return []
    defaults = {key: value for key, value in _old_about(folder).items() if key == "suite"}
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                with _refusing_damage(f"{path}, line {number}"):
                    rows.append(row_from_record(defaults | _parsed(line, path)))
    return rows


def read_models(folder: Path) -> list[ModelInfo]:
    with _refusing_damage(path := folder / MODELS):
        stored = _parsed(path.read_bytes(), path)["models"] if path.exists() else []
        return [ModelInfo(**model) for model in stored]


def read_suites(folder: Path) -> dict[str, Suite[Any]]:
    with _refusing_damage(path := folder / MODELS):
        stored = _parsed(path.read_bytes(), path).get("suites", {}) if path.exists() else {}
        return {name: suite_for_report(**fields) for name, fields in stored.items()}


def read_config(folder: Path) -> dict[str, Any]:
    """Return the settings of the launch, by dotted key. A merged report has none."""
    with _refusing_damage(path := folder / "run.json"):
        return dict(flattened(json.loads(path.read_bytes())["config"])) if path.exists() else {}


def llm_names(config: dict[str, Any]) -> set[str]:
    names = config.get("llm.model", [])
    return {names} if isinstance(names, str) else set(names)


def _old_about(folder: Path) -> dict[str, str]:
    with _refusing_damage(path := folder / "results.csv"):
        return {} if (folder / MODELS).exists() else migrations.evaluation_metadata(path)


def _parsed(text: bytes, path: Path) -> Record:
    """Parse JSON that has a `format_version`, and refuse a newer one."""
    record = json.loads(text)
    if record["format_version"] > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer ReAnalogy. Upgrade ReAnalogy.")
    return record


@contextmanager
def _refusing_damage(where: Path | str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error):
        raise UserError(f"{where} is damaged. Restore the file, or evaluate again.") from None
