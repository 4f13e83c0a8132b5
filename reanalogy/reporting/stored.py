"""Reading evaluations back from their folders, and merging them."""

import csv
import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reanalogy.errors import UserError
from reanalogy.reporting.groups import ModelInfo, partition
from reanalogy.reporting.result_files import FORMAT_VERSION, MODELS, SAMPLES
from reanalogy.reporting.samples import AnySample, from_record, is_baseline, place_of, question_of
from reanalogy.scoring import Sample

# Before evaluation.json, what was run stood only in these columns of results.csv.
_ABOUT = ("suite", "corpus", "fingerprint", "split", "seed", "checkpoints")
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error)


def read_evaluations(given: Sequence[str | Path]) -> tuple[list[AnySample], list[ModelInfo]]:
    """What is the same in several is kept once. Other models of one name get their folder's too."""
    folders = {folder.resolve(): folder for each in given for folder in _folders(Path(each))}
    merged: list[tuple[ModelInfo, Path, dict[Hashable, AnySample]]] = []
    for folder in folders.values():
        for model, samples in _read(folder):
            if len(folders) > 1 and isinstance(samples[0], Sample) and "rules" not in model.about:
                rules = len({question_of(sample).id for sample in samples})
                model = replace(model, about={**model.about, "rules": str(rules)})
            keyed = {_key(sample): sample for sample in samples}
            for other, _, theirs in merged:
                if _identity(model, keyed) == _identity(other, theirs) and _agree(keyed, theirs):
                    theirs |= keyed
                    break
            else:
                merged.append((model, folder, keyed))
    names = [model.name for model, _, _ in merged]
    models, found = [], []
    for model, folder, keyed in merged:
        name = model.name if names.count(model.name) == 1 else f"{model.name} ({folder})"
        models.append(replace(model, name=name))
        found += [s if s.model == name else replace(s, model=name) for s in keyed.values()]
    return found, models


def _folders(path: Path) -> list[Path]:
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


def _read(folder: Path) -> Iterator[tuple[ModelInfo, list[AnySample]]]:
    about = {} if (folder / MODELS).exists() else _about(folder / "results.csv")
    samples = list(_samples(folder / SAMPLES, about.get("suite", "")))
    if not samples:
        raise UserError(f"{folder / SAMPLES} is empty. Restore it, or evaluate again.")
    models = {model.name: model for model in read_models(folder)}
    for own in partition(samples, lambda sample: sample.model):
        yield models.get(own[0].model, ModelInfo(own[0].model, own[0].model, about)), own


def read_models(folder: Path) -> list[ModelInfo]:
    path = folder / MODELS
    if not path.exists():
        return []
    try:
        document = json.loads(path.read_bytes())
        _require_known_version(path, document)
        return [ModelInfo(**model) for model in document["models"]]
    except _DAMAGE:
        raise UserError(f"{path} is damaged. Restore it, or evaluate again.") from None


def _about(path: Path) -> dict[str, str]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            row = next(csv.DictReader(file), {})
        _ = row["format_version"]
    except _DAMAGE:
        raise UserError(f"{path} is damaged. Restore it, or evaluate again.") from None
    return {key: row[key] for key in _ABOUT if row.get(key)}


def _samples(path: Path, suite: str) -> Iterator[AnySample]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    record = json.loads(line)
                    _require_known_version(path, record)
                    yield from_record(record, suite)
            except _DAMAGE:
                raise UserError(
                    f"{path}, line {number} is damaged. Restore the file, or evaluate again."
                ) from None


def _require_known_version(path: Path, record: dict[str, Any]) -> None:
    if record["format_version"] > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer ReAnalogy. Upgrade ReAnalogy.")


def _key(sample: AnySample) -> Hashable:
    return place_of(sample), question_of(sample).id, getattr(sample, "attempt", 0)


def _identity(model: ModelInfo, samples: dict[Hashable, AnySample]) -> tuple[object, ...]:
    if is_baseline(next(iter(samples.values()))):
        return model.kind, model.test_set
    weights = (model.run_id, model.step) if model.run_id else model.about.get("checkpoints")
    return model.kind, model.test_set, model.settings, model.status, weights


def _agree(ours: dict[Hashable, AnySample], theirs: dict[Hashable, AnySample]) -> bool:
    def written(sample: AnySample) -> tuple[object, ...]:
        if isinstance(sample, Sample):
            return sample.facts, sample.fact, sample.inferred_rule
        return sample.prompt, sample.reply

    return all(written(ours[key]) == written(theirs[key]) for key in ours.keys() & theirs.keys())
