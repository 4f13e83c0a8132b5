"""Merging stored evaluations: what they share is kept once, and what differs is labelled."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from reanalogy.errors import UserError
from reanalogy.reporting.groups import ModelInfo, as_override, differing, group_by
from reanalogy.reporting.result_files import SAMPLES
from reanalogy.reporting.samples import Row
from reanalogy.reporting.stored import read_config, read_evaluation, read_suites
from reanalogy.suites.suite import Suite


class Stored(NamedTuple):
    """One model's results in one folder."""

    folder: Path
    model: ModelInfo
    rows: dict[Hashable, Row]  # by place, question and attempt


def read_evaluations(
    given: Sequence[str | Path],
) -> tuple[list[Row], list[ModelInfo], dict[str, Suite[Any]]]:
    """Return the arguments of `Results`. Different models of one name get their folders' too."""
    folders = {folder.resolve(): folder for path in given for folder in _folders(Path(path))}
    stored = [
        Stored(folder, model, {(row.place, row.id, row.attempt): row for row in rows})
        for folder in folders.values()
        for model, rows in read_evaluation(folder)
    ]
    merged: list[Stored] = []
    for each in _with_question_labels(stored) if len(folders) > 1 else stored:
        if same := next((other for other in merged if _is_same_model(each, other)), None):
            for key, row in each.rows.items():  # each may have metrics that the other lacks
                scores = same.rows.get(key, row).scores
                same.rows[key] = row._replace(scores={**scores, **row.scores})
        else:
            merged.append(each)
    # A run is labelled by its kind, so another folder's model can't go by that name either.
    names = [model.name for _, model, _ in merged]
    names += [model.kind for _, model, _ in merged if model.run_id and model.kind != model.name]
    rows, models = [], []
    for folder, model, own in merged:
        name = model.name if names.count(model.name) == 1 else f"{model.name} ({folder})"
        models.append(replace(model, name=name))
        rows += [row if row.model == name else row._replace(model=name) for row in own.values()]
    suites = {k: v for folder in folders.values() for k, v in read_suites(folder).items()}
    return rows, models, suites


def _folders(path: Path) -> list[Path]:
    """Return the folder itself, or the jobs of a multirun in it."""
    path = path.expanduser()
    if ((folder := path.parent if path.is_file() else path) / SAMPLES).is_file():
        return [folder]
    if jobs := sorted(found.parent for found in path.glob(f"*/{SAMPLES}")):
        return jobs
    problem = f"holds no {SAMPLES}" if path.exists() else "doesn't exist"
    raise UserError(f"{path} {problem}. Give the folder of an evaluation that has finished.")


def _with_question_labels(stored: list[Stored]) -> list[Stored]:
    """Add to each model's `about` how its questions differ from other folders' questions."""
    alike = group_by(stored, lambda each: tuple(each.model.test_set.items()))
    labels = {test_set: _item_set_labels(same) for test_set, same in alike.items()}
    labelled = []
    for folder, model, rows in stored:
        if next(iter(rows.values())).suite:
            about = {**model.about, **labels[tuple(model.test_set.items())][folder]}
        else:
            about = {**model.about}
            about.setdefault("rules", str(len({row.id for row in rows.values()})))
        labelled.append(Stored(folder, replace(model, about=about), rows))
    return labelled


def _item_set_labels(stored: Sequence[Stored]) -> dict[Path, dict[str, str]]:
    """Label each folder by the options that set its items apart, such as `limit`, or by a path."""
    item_sets: dict[Path, dict[Hashable, set]] = {}  # by the first folder that had each
    first_of: dict[Path, Path] = {}
    for folder, same in group_by(stored, lambda each: each.folder).items():
        ours = _items_by_place([row for each in same for row in each.rows.values() if row.suite])
        agreeing = (
            other
            for other, theirs in item_sets.items()
            if all(ours[place] == theirs[place] for place in ours.keys() & theirs.keys())
        )
        first_of[folder] = next(agreeing, folder)
        item_sets.setdefault(first_of[folder], {}).update(ours)
    configs = {folder: read_config(folder) for folder in first_of}
    keys = [
        key
        for key in differing(list(configs.values()))
        if key.startswith(("limit", "suite."))
        and all(configs[f].get(key) == configs[first].get(key) for f, first in first_of.items())
    ]
    labels = {f: {key: as_override(configs[f].get(key)) for key in keys} for f in item_sets}
    if len({tuple(label.values()) for label in labels.values()}) < len(labels):
        labels = {folder: label | {"items": str(folder)} for folder, label in labels.items()}
    return {folder: labels[first] for folder, first in first_of.items()}


def _items_by_place(rows: Sequence[Row]) -> dict[Hashable, set]:
    """Leave out follow-up questions, which differ between models, and have no baselines."""
    return {
        place: {(row.id, row.cluster, row.prompt) for row in same if not row.is_baseline}
        for place, same in group_by(rows, lambda row: row.place).items()
        if any(row.is_baseline for row in same)
    }


def _is_same_model(first: Stored, second: Stored) -> bool:
    """Return whether they are one model, with the same outputs and scores where they overlap."""
    if _identity(first) != _identity(second):
        return False
    for key in first.rows.keys() & second.rows.keys():
        ours, theirs = first.rows[key], second.rows[key]
        texts = ("facts", "fact", "inferred_rule", "prompt", "reply")
        metrics = ours.scores.keys() & theirs.scores.keys() - {"bits_per_byte"}  # varies by device
        if any(ours.fields.get(text) != theirs.fields.get(text) for text in texts):
            return False
        if any(ours.scores[metric] != theirs.scores[metric] for metric in metrics):
            return False
    return True


def _identity(stored: Stored) -> tuple[object, ...]:
    model = stored.model
    if next(iter(stored.rows.values())).is_baseline:
        return model.kind, model.test_set
    weights = model.version if any(model.version) else model.about.get("checkpoints")
    return model.kind, model.test_set, model.settings, model.status, weights
