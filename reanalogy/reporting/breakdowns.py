"""Which rules are hard: one setting's scores, split by the true rule's length and features."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from reanalogy.reporting.cells import Cell, Outputs
from reanalogy.scoring import Sample

Breakdown = dict[str, list[Cell]]  # for each kind of rule, the cells cut down to that kind

LENGTH_STEP = 16


def focus(cells: Sequence[Cell]) -> tuple[int, int]:
    """The top-k and fact count to look at closely: the smallest, and the nearest to five."""
    top_k = min({cell.place.top_k for cell in cells} - {0}, default=0)
    return top_k, min(sorted({cell.place.setting for cell in cells}), key=lambda n: abs(n - 5))


def in_focus(cells: Sequence[Cell]) -> list[Cell]:
    top_k, n_facts = focus(cells)
    return [c for c in cells if c.place.setting == n_facts and c.place.top_k in (0, top_k)]


def by_rule_length(cells: Sequence[Cell]) -> Breakdown:
    kinds = _split(cells, lambda sample: [_length_band(sample.rule)])
    return dict(sorted(kinds.items(), key=lambda item: int(item[0].split()[0])))


def by_feature(cells: Sequence[Cell]) -> Breakdown:
    """Commonest first. A rule counts under each of its features."""
    kinds = _split(cells, lambda sample: sample.features or ["none"])
    return dict(sorted(kinds.items(), key=lambda item: -len(item[1][0].runs[0].samples)))


def _length_band(rule: str) -> str:
    below = (len(rule) - 1) // LENGTH_STEP * LENGTH_STEP
    return f"{below + 1} to {below + LENGTH_STEP}"


def _split(cells: Sequence[Cell], kinds_of: Callable[[Sample], Iterable[str]]) -> Breakdown:
    breakdown: Breakdown = {}
    for cell in in_focus(cells):
        runs: dict[str, list[Outputs]] = {}
        for run in cell.runs:
            members: dict[str, list[Any]] = {}
            for sample in run.samples:
                for kind in kinds_of(sample) if isinstance(sample, Sample) else ():
                    members.setdefault(kind, []).append(sample)
            for kind, samples in members.items():
                runs.setdefault(kind, []).append(Outputs(run.model, samples))
        for kind, found in runs.items():
            breakdown.setdefault(kind, []).append(replace(cell, runs=tuple(found)))
    return breakdown
