"""One model's scores minus another's, question by question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from reanalogy.reporting.cells import Cell
from reanalogy.reporting.groups import Group, differing, partition
from reanalogy.reporting.intervals import DIFFERENCE_OF_SHARES, Score
from reanalogy.reporting.samples import RATES
from reanalogy.scoring import METHODS
from reanalogy.scoring.metrics import HEADLINE_METRICS

_ALL_PAIRS_UP_TO = 4  # groups


@dataclass(frozen=True)
class Difference:
    """`cell` minus `other`."""

    cell: Cell
    other: Cell
    scores: dict[str, Score]

    @property
    def top_k(self) -> int:
        return max(self.cell.place.top_k, self.other.place.top_k)


def differences(cells: Sequence[Cell]) -> list[Difference]:
    sides = partition((cell for cell in cells if not cell.is_baseline), lambda cell: cell.group)
    groups = [side[0].group for side in sides]
    found = [
        Difference(cell, other, scores)
        for earlier, later in combinations(sides, 2)
        if earlier[0].group.members[0].is_tested_like(later[0].group.members[0])
        and (len(sides) <= _ALL_PAIRS_UP_TO or _adjacent(earlier[0].group, later[0].group, groups))
        for cell, other in _comparable(later, earlier)
        if (scores := _paired(cell, other))
    ]
    return sorted(found, key=lambda d: () if d.cell.suite else (d.top_k, d.cell.place.setting))


def _adjacent(first: Group, second: Group, groups: Sequence[Group]) -> bool:
    """Whether no run lies between two. In a full grid, they then differ in one setting."""
    if None in (first.members[0].train_seed, second.members[0].train_seed):
        return True
    gap = _changes(first, second)
    runs = (group for group in groups if group.members[0].train_seed is not None)
    return not any(_changes(first, run) < gap and _changes(run, second) < gap for run in runs)


def _changes(first: Group, second: Group) -> set[str]:
    """The settings that differ, with the kind of model and its options as one."""
    keys = differing([{"model.kind": g.members[0].kind, **g.labelled_by} for g in (first, second)])
    return {"model" if key.startswith("model.") else key for key in keys} - {"seed"}


def _comparable(ours: Sequence[Cell], theirs: Sequence[Cell]) -> Iterator[tuple[Cell, Cell]]:
    """Like meets like. A model that lacks a method meets it with `direct`, as GPT does `iil`."""
    for cell, other in product(ours, theirs):
        a, b = cell.place, other.place
        same_top_k = a.top_k == b.top_k or 0 in (a.top_k, b.top_k)
        if not same_top_k or (a.suite, a.setting) != (b.suite, b.setting):
            continue
        if b.task == _counterpart(cell, theirs) or a.task == _counterpart(other, ours):
            yield cell, other


def _counterpart(cell: Cell, others: Sequence[Cell]) -> str | None:
    """The task or method among `others` that `cell` is compared with."""
    methods = [other.place.task for other in others]
    if cell.suite or cell.place.task in methods:
        return cell.place.task
    return next((method for method in methods if method not in METHODS[1:]), None)


def _paired(cell: Cell, other: Cell) -> dict[str, Score]:
    """Runs are paired by seed too where both sides have the same seeds, and so the same batches."""
    ours, theirs = ([run.model.train_seed for run in side.runs] for side in (cell, other))

    def terms(table: np.ndarray) -> list[np.ndarray]:
        first, second = table[: len(ours)], table[len(ours) :]
        return [first - second] if ours == theirs else [first, -second]

    def wanted(metric: str) -> bool:
        if cell.suite:
            return metric not in RATES
        return metric in (*HEADLINE_METRICS, "bits_per_byte") or "@" in metric

    return cell.aggregate(cell.runs + other.runs, terms, wanted, DIFFERENCE_OF_SHARES)
