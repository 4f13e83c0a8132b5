"""Which rules are hard: one setting's scores, split by the true rule's length and features."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reanalogy.reporting.cells import Cell
from reanalogy.scoring.metrics import Sample

Breakdown = dict[str, list[Cell]]  # for each group of rules, the cells cut down to that group

LENGTH_STEP = 16


def focus(cells: Sequence[Cell]) -> tuple[int, int]:
    """The top-k and fact count to look at closely: the smallest, and the nearest to five."""
    top_k = min((cell.series.top_k for cell in cells if not cell.series.is_baseline), default=0)
    return top_k, min(sorted({cell.n_facts for cell in cells}), key=lambda n: abs(n - 5))


def by_rule_length(cells: Sequence[Cell]) -> Breakdown:
    groups = _split(cells, lambda sample: [_length_band(sample.rule)])
    return dict(sorted(groups.items(), key=lambda item: len(item[1][0].samples[0].rule)))


def by_feature(cells: Sequence[Cell]) -> Breakdown:
    """Commonest first. A rule counts under each of its features."""
    groups = _split(cells, lambda sample: sample.features or ["none"])
    return dict(sorted(groups.items(), key=lambda item: -len(item[1][0].samples)))


def _length_band(rule: str) -> str:
    below = (len(rule) - 1) // LENGTH_STEP * LENGTH_STEP
    return f"{below + 1} to {below + LENGTH_STEP}"


def _split(cells: Sequence[Cell], groups_of: Callable[[Sample], Iterable[str]]) -> Breakdown:
    top_k, n_facts = focus(cells)
    breakdown: Breakdown = {}
    for cell in cells:
        if cell.n_facts == n_facts and (cell.series.is_baseline or cell.series.top_k == top_k):
            members: dict[str, list[Sample]] = {}
            for sample in cell.samples:
                for group in groups_of(sample):
                    members.setdefault(group, []).append(sample)
            for group, samples in members.items():
                breakdown.setdefault(group, []).append(replace(cell, samples=tuple(samples)))
    return breakdown
