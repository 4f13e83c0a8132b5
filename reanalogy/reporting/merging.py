"""Merging stored evaluations, so that what they share stands once and what differs is labelled."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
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

Evaluation = list[tuple[ModelInfo, list[AnySample]]]
Labels = dict[str, str]


def read_evaluations(given: Sequence[str | Path]) -> tuple[list[AnySample], list[ModelInfo]]:
    """What is the same in several is kept once. Other models of one name get their folder's too."""
    folders = {
        folder.resolve(): folder for each in given for folder in evaluation_folders(Path(each))
    }
    merged: list[tuple[ModelInfo, Path, dict[Hashable, AnySample]]] = []
    evaluations = {folder: list(read_evaluation(folder)) for folder in folders.values()}
    item_sets = _item_sets(evaluations)
    for folder, evaluation in evaluations.items():
        for model, samples in evaluation:
            if len(folders) > 1 and isinstance(samples[0], Sample) and "rules" not in model.about:
                rules = len({question_of(sample).id for sample in samples})
                model = replace(model, about={**model.about, "rules": str(rules)})
            if item_set := item_sets.get((folder, model.name)):
                model = replace(model, about={**model.about, **item_set})
            keyed = {_key(sample): sample for sample in samples}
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


def _item_sets(evaluations: Mapping[Path, Evaluation]) -> dict[tuple[Path, str], Labels]:
    """Labels for each folder's models, if runs of their suite disagree on a place's questions."""
    sets: dict[Hashable, dict[Path, dict[Place, set[Question]]]] = defaultdict(dict)
    found: dict[Hashable, dict[tuple[Path, str], Path]] = defaultdict(dict)
    for folder, evaluation in evaluations.items():
        of_suites = [each for each in evaluation if not isinstance(each[1][0], Sample)]
        for alike in partition(of_suites, lambda each: tuple(each[0].test_set.items())):
            test_set = tuple(alike[0][0].test_set.items())
            ours, known = _asked([s for _, samples in alike for s in samples]), sets[test_set]
            agreeing = (
                other
                for other, theirs in known.items()
                if all(ours[place] == theirs[place] for place in ours.keys() & theirs.keys())
            )
            first = next(agreeing, folder)
            known.setdefault(first, {}).update(ours)
            found[test_set] |= {(folder, model.name): first for model, _ in alike}
    return {model: label for firsts in found.values() for model, label in _labels(firsts).items()}


def _labels(firsts: Mapping[tuple[Path, str], Path]) -> dict[tuple[Path, str], Labels]:
    """The options that set the item sets apart, such as `limit`; or else each set's first folder.

    `firsts` gives, for each folder and model, the first folder that had the same questions.
    """
    launches = {folder: read_launch(folder) for folder, _ in firsts}
    keys = [
        key
        for key in differing(list(launches.values()))
        if key.startswith(("limit", "suite."))
        and all(
            launches[f].get(key) == launches[first].get(key) for (f, _), first in firsts.items()
        )
    ]
    labels = {f: {key: as_override(launches[f].get(key)) for key in keys} for f in firsts.values()}
    if len({tuple(label.values()) for label in labels.values()}) < len(labels):
        labels = {folder: label | {"items": str(folder)} for folder, label in labels.items()}
    return {model: labels[first] for model, first in firsts.items()}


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
