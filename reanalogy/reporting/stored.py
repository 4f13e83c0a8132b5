"""Reading evaluations back from their folders."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from reanalogy.errors import UserError
from reanalogy.reporting.groups import ModelInfo, partition
from reanalogy.reporting.result_files import FORMAT_VERSION, MODELS, SAMPLES
from reanalogy.reporting.samples import AnySample, from_record
from reanalogy.settings import flattened

# Before evaluation.json, what was run stood only in these columns of results.csv.
_ABOUT = ("suite", "corpus", "fingerprint", "split", "seed", "checkpoints")
# An LLM's settings that label nothing: its name, and those that can't change a reply.
_UNLABELLED = re.compile(
    r"llm\.(model|api_key_env|concurrency|retries|timeout|batch_size|token_budget)"
)


def evaluation_folders(path: Path) -> list[Path]:
    """The folder itself, or the jobs of a multirun in it."""
    path = path.expanduser()
    if path.is_file() and (path.parent / SAMPLES).is_file():
        return [path.parent]
    if (path / SAMPLES).is_file():
        return [path]
    if jobs := sorted(found.parent for found in path.glob(f"*/{SAMPLES}")):
        return jobs
    problem = f"holds no {SAMPLES}" if path.exists() else "doesn't exist"
    raise UserError(f"{path} {problem}. Give the folder of an evaluation that has finished.")


def read_evaluation(folder: Path) -> Iterator[tuple[ModelInfo, list[AnySample]]]:
    about = {} if (folder / MODELS).exists() else _about(folder / "results.csv")
    samples = list(_samples(folder / SAMPLES, about.get("suite", "")))
    if not samples:
        raise UserError(f"{folder / SAMPLES} is empty. Restore it, or evaluate again.")
    models = {model.name: model for model in read_models(folder)}
    launch = read_launch(folder)
    llms = launch.get("llm.model", [])
    options = {k: v for k, v in launch.items() if k.startswith("llm.")}
    options = {k: v for k, v in options.items() if not _UNLABELLED.fullmatch(k)}
    for own in partition(samples, lambda sample: sample.model):
        model = models.get(own[0].model, ModelInfo(own[0].model, own[0].model, about))
        if model.name in ([llms] if isinstance(llms, str) else llms):
            model = replace(model, settings={**options, **model.settings})
        yield model, own


def read_launch(folder: Path) -> dict[str, Any]:
    """The settings that an evaluation was launched with, by dotted key. A report has none."""
    path = folder / "run.json"
    with _refusing_damage(path):
        return dict(flattened(json.loads(path.read_bytes())["config"])) if path.exists() else {}


def read_models(folder: Path) -> list[ModelInfo]:
    path = folder / MODELS
    if not path.exists():
        return []
    with _refusing_damage(path):
        return [ModelInfo(**model) for model in _versioned(path.read_bytes(), path)["models"]]


def _about(path: Path) -> dict[str, str]:
    with _refusing_damage(path):
        with path.open(encoding="utf-8-sig", newline="") as file:
            row = next(csv.DictReader(file), {})
        _ = row["format_version"]
    return {key: row[key] for key in _ABOUT if row.get(key)}


def _samples(path: Path, suite: str) -> Iterator[AnySample]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                with _refusing_damage(f"{path}, line {number}"):
                    yield from_record(_versioned(line, path), suite)


def _versioned(text: bytes, path: Path) -> dict[str, Any]:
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
