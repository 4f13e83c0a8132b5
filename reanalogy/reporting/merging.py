"""Merging stored evaluations, so that what they share stands once and what differs is labelled."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from reanalogy.reporting.groups import ModelInfo, as_override, differing, partition
from reanalogy.reporting.samples import (
    AnySample,
    Place,
    Question,
    is_baseline,
    place_of,
    question_of,
)
from reanalogy.reporting.stored import evaluation_folders, read_evaluation, read_launch
from reanalogy.scoring import Sample

Stored = tuple[Path, ModelInfo, list[AnySample]]  # one model's results in one folder


def read_evaluations(given: Sequence[str | Path]) -> tuple[list[AnySample], list[ModelInfo]]:
    """What is the same in several is kept once. Other models of one name get their folder's too."""
    folders = {
        folder.resolve(): folder for each in given for folder in evaluation_folders(Path(each))
    }
    stored = [(folder, *each) for folder in folders.values() for each in read_evaluation(folder)]
    of_suites = [each for each in stored if not isinstance(each[2][0], Sample)]
    labels: dict[tuple[Path, str], dict[str, str]] = {}
    for alike in partition(of_suites, lambda each: tuple(each[1].test_set.items())):
        by_folder = _item_set_labels(alike)
        labels |= {(folder, model.name): by_folder[folder] for folder, model, _ in alike}
    merged: list[tuple[ModelInfo, Path, dict[Hashable, AnySample]]] = []
    for folder, model, samples in stored:
        about = {**model.about, **labels.get((folder, model.name), {})}
        if len(folders) > 1 and isinstance(samples[0], Sample):
            about.setdefault("rules", str(len({question_of(sample).id for sample in samples})))
        model, keyed = replace(model, about=about), {_key(sample): sample for sample in samples}
        for other, _, theirs in merged:
            if _identity(model, keyed) == _identity(other, theirs) and _agree(keyed, theirs):
                theirs |= keyed
                break
        else:
            merged.append((model, folder, keyed))
    # A run is labelled by its kind, so another folder's model can't go by that either.
    names = [model.name for model, _, _ in merged]
    names += [model.kind for model, _, _ in merged if model.run_id and model.kind != model.name]
    models, found = [], []
    for model, folder, keyed in merged:
        name = model.name if names.count(model.name) == 1 else f"{model.name} ({folder})"
        models.append(replace(model, name=name))
        found += [s if s.model == name else replace(s, model=name) for s in keyed.values()]
    return found, models


def _item_set_labels(of_one_suite: Sequence[Stored]) -> dict[Path, dict[str, str]]:
    """Labels by folder, if the folders disagree on a place's questions.

    They name the options that set the item sets apart, such as `limit`, or else a folder.
    """
    item_sets: dict[Path, dict[Place, set[Question]]] = {}  # by the first folder that had each
    first_of: dict[Path, Path] = {}
    for same in partition(of_one_suite, lambda each: each[0]):
        folder, ours = same[0][0], _asked([s for _, _, samples in same for s in samples])
        agreeing = (
            other
            for other, theirs in item_sets.items()
            if all(ours[place] == theirs[place] for place in ours.keys() & theirs.keys())
        )
        first_of[folder] = next(agreeing, folder)
        item_sets.setdefault(first_of[folder], {}).update(ours)
    launches = {folder: read_launch(folder) for folder in first_of}
    keys = [
        key
        for key in differing(list(launches.values()))
        if key.startswith(("limit", "suite."))
        and all(launches[f].get(key) == launches[first].get(key) for f, first in first_of.items())
    ]
    labels = {f: {key: as_override(launches[f].get(key)) for key in keys} for f in item_sets}
    if len({tuple(label.values()) for label in labels.values()}) < len(labels):
        labels = {folder: label | {"items": str(folder)} for folder, label in labels.items()}
    return {folder: labels[first] for folder, first in first_of.items()}


def _asked(samples: Sequence[AnySample]) -> dict[Place, set[Question]]:
    """Without follow-up questions, which differ between models, and have no baselines."""
    asked: dict[Place, set[Question]] = {place_of(s): set() for s in samples if is_baseline(s)}
    for sample in samples:
        if place_of(sample) in asked and not is_baseline(sample):
            asked[place_of(sample)].add(question_of(sample))
    return asked


def _key(sample: AnySample) -> Hashable:
    return place_of(sample), question_of(sample).id, getattr(sample, "attempt", 0)


def _identity(model: ModelInfo, samples: dict[Hashable, AnySample]) -> tuple[object, ...]:
    if is_baseline(next(iter(samples.values()))):
        return model.kind, model.test_set
    weights = model.version if any(model.version) else model.about.get("checkpoints")
    return model.kind, model.test_set, model.settings, model.status, weights


def _agree(ours: dict[Hashable, AnySample], theirs: dict[Hashable, AnySample]) -> bool:
    def written(sample: AnySample) -> tuple[object, ...]:
        if isinstance(sample, Sample):
            return sample.facts, sample.fact, sample.inferred_rule
        return sample.prompt, sample.reply, sample.scores

    return all(written(ours[key]) == written(theirs[key]) for key in ours.keys() & theirs.keys())
