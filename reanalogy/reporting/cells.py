"""The aggregator: samples of sweeps and suites, gathered into the cells of a table."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from reanalogy.reporting.groups import Group, ModelInfo, partition
from reanalogy.reporting.intervals import SHARE, UNBOUNDED, Bounds, Score, mean_of, score
from reanalogy.reporting.samples import (
    RATES,
    AnySample,
    Place,
    is_baseline,
    place_of,
    question_of,
    scores_of,
)
from reanalogy.scoring import BASELINES, METHODS, Sample
from reanalogy.scoring.metrics import FACT_METRICS, MEANINGS
from reanalogy.suites.suite import Suite

# With several outputs for a prompt: the chance that any of k has full marks in a metric.
_PASSES = {
    "pass": ("novel_fact_score", "Any of {} outputs is a novel true fact."),
    "rule_pass": ("rule_score", "Any of {} inferred rules has a rule_score of 1."),
}


class Outputs:
    """One model's samples at one place, with a value for each metric and question."""

    def __init__(self, model: ModelInfo, samples: Sequence[AnySample]) -> None:
        self.model, self.samples = model, samples
        attempts = partition(samples, lambda sample: question_of(sample).id)
        self.questions = [question_of(each[0]) for each in attempts]
        scores = list(map(_over_attempts, attempts))
        self.values = {  # NaN where a metric doesn't apply to a question
            metric: np.array([each.get(metric, math.nan) for each in scores], dtype=float)
            for metric in dict.fromkeys(metric for each in scores for metric in each)
        }


@dataclass(frozen=True, eq=False)
class Cell:
    """One group's outputs at one place, with a run for each training seed."""

    group: Group
    place: Place
    runs: tuple[Outputs, ...]
    suite: Suite[Any] | None

    @property
    def samples(self) -> list[Any]:
        return [sample for run in self.runs for sample in run.samples]

    @property
    def is_baseline(self) -> bool:
        return is_baseline(self.runs[0].samples[0])

    @cached_property
    def meanings(self) -> Mapping[str, str]:
        """Of every metric that it may have, in the order of the tables."""
        if self.suite:
            return {**self.suite.meanings, **RATES}
        passes = (metric.split("@") for metric in self.runs[0].values if "@" in metric)
        return MEANINGS | {f"{name}@{k}": _PASSES[name][1].format(k) for name, k in passes}

    @cached_property
    def scores(self) -> dict[str, Score]:
        found = self.aggregate(self.runs, lambda table: [table])
        if self.place[:2] == ("", "copy"):
            # By construction it is never novel, and it is true if the facts that it copies are.
            are_true = not self.runs[0].model.about.keys() & {"noise", "sampler"}
            for metric in found.keys() & (FACT_METRICS if are_true else ["novel_fact_score"]):
                if (each := found[metric]).value in SHARE:
                    found[metric] = each._replace(low=each.value, high=each.value)
        return found

    def aggregate(
        self,
        runs: Sequence[Outputs],
        terms: Callable[[np.ndarray], list[np.ndarray]],
        wanted: Callable[[str], bool] = lambda metric: True,
        share_bounds: Bounds = SHARE,
    ) -> dict[str, Score]:
        """Each metric on the questions that all `runs` share; none if their prompts differ.

        `terms` turns a metric's values, as (runs, questions), into the terms of a `score`. Their
        sum lies within `share_bounds` if the metric is a share.
        """
        columns = _shared(runs)
        clusters = np.array([runs[0].questions[at].cluster for at in columns[0]], dtype=object)
        found = {}
        for metric in filter(wanted, self.meanings):
            if all(metric in run.values for run in runs):
                pairs = zip(runs, columns, strict=True)
                table = np.array([run.values[metric][at] for run, at in pairs])
                if (known := ~np.isnan(table).any(axis=0)).any():
                    table = table[:, known]
                    is_share = metric != "bits_per_byte" and 0 <= table.min() <= table.max() <= 1
                    bounds = share_bounds if is_share else UNBOUNDED
                    found[metric] = score(terms(table), clusters[known].tolist(), bounds)
                    if self.suite and found[metric].stderr is None:  # a single observation
                        found[metric] = found[metric]._replace(low=None, high=None)
        for metric, parts in self.suite.means.items() if self.suite else ():
            if all(part in found for part in parts):
                found[metric] = mean_of([found[part] for part in parts])
        return {metric: found[metric] for metric in self.meanings if metric in found}

    def split(self, kinds_of: Callable[[Any], Iterable[str]]) -> "dict[str, Cell]":
        """A cell for each kind, with the samples of that kind. A sample may be of several."""
        runs: dict[str, list[Outputs]] = {}
        for run in self.runs:
            pairs = [(kind, sample) for sample in run.samples for kind in kinds_of(sample)]
            for same in partition(pairs, lambda pair: pair[0]):
                runs.setdefault(same[0][0], []).append(Outputs(run.model, [s for _, s in same]))
        return {kind: replace(self, runs=tuple(found)) for kind, found in runs.items()}


def gather(
    samples: Iterable[AnySample], groups: Sequence[Group], suites: Mapping[str, Suite[Any]]
) -> list[Cell]:
    """A sweep's cells in the order of the paper's table, and then the suites' in their own."""
    group_of = {member.name: group for group in groups for member in group.members}
    cells = []
    for found in partition(samples, lambda sample: (group_of[sample.model], place_of(sample))):
        group, place = group_of[found[0].model], place_of(found[0])
        by_name = {each[0].model: _ordered(each) for each in partition(found, lambda s: s.model)}
        runs = tuple(Outputs(m, by_name[m.name]) for m in group.members if m.name in by_name)
        cells.append(Cell(group, place, runs, suites[place.suite] if place.suite else None))
    of_suites = [
        cell
        for task in partition([c for c in cells if c.suite], lambda cell: cell.place[:2])
        for setting in partition(task, lambda cell: cell.place)
        for cell in sorted(setting, key=lambda cell: cell.is_baseline)
    ]
    return sorted((cell for cell in cells if not cell.suite), key=_table_order) + of_suites


def natural_order(text: str) -> list[Any]:
    """A key that puts width=64 before width=128."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", text)
    return [float(part) if at % 2 else part for at, part in enumerate(parts)]


def _table_order(cell: Cell) -> tuple[Any, ...]:
    place, known = cell.place, (*METHODS, *BASELINES, cell.place.task)
    method = known.index(place.task), place.task
    return cell.is_baseline, place.top_k, natural_order(cell.group.label), method, place.setting


def _ordered(samples: list[Any]) -> list[Any]:
    """A sweep's samples by rule, so that the order in which they came moves no interval."""
    if not isinstance(samples[0], Sample):
        return samples
    if len({(sample.rule, sample.attempt) for sample in samples}) < len(samples):
        raise ValueError(f"{samples[0].model} has two samples for a rule; model names must differ")
    return sorted(samples, key=lambda sample: (sample.rule, sample.attempt))


def _shared(runs: Sequence[Outputs]) -> list[np.ndarray]:
    """Where each run has the questions that all have. One id with two prompts rules out all."""
    places = [{question.id: at for at, question in enumerate(run.questions)} for run in runs]
    ids = [id for id in places[0] if all(id in place for place in places)]
    asked = [[run.questions[at[id]] for id in ids] for run, at in zip(runs, places, strict=True)]
    ids = ids if all(questions == asked[0] for questions in asked) else []
    return [np.array([place[id] for id in ids], dtype=int) for place in places]


def _over_attempts(attempts: Sequence[AnySample]) -> Mapping[str, float]:
    if len(attempts) == 1:
        return scores_of(attempts[0])
    scores = list(map(scores_of, attempts))
    means = {metric: fmean(each[metric] for each in scores) for metric in scores[0]}
    return means | dict(_pass_at_k(scores))


def _pass_at_k(scores: Sequence[Mapping[str, float]]) -> Iterator[tuple[str, float]]:
    """The unbiased estimate of Chen et al. (2021), for k of 1, 2, 4 and so on, and for all."""
    n = len(scores)
    for name, (metric, _) in _PASSES.items():
        if metric in scores[0]:
            misses = sum(each[metric] < 1 for each in scores)
            for k in sorted({n, *(2**power for power in range(n.bit_length()))}):
                yield f"{name}@{k}", 1 - math.comb(misses, k) / math.comb(n, k)
