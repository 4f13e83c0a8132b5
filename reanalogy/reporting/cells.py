"""Samples gathered into the cells of the grid, and the differences between models' cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby
from typing import NamedTuple

from reanalogy.reporting.intervals import Estimate, estimate
from reanalogy.reporting.result_files import Row
from reanalogy.scoring.grid import BASELINES, METHODS
from reanalogy.scoring.metrics import HEADLINE_METRICS, METRICS, Sample

COMPARED = (*HEADLINE_METRICS, "bits_per_byte")


class Series(NamedTuple):
    """A line of the paper's Table 2: a cell for each fact count."""

    model: str
    method: str
    top_k: int

    @property
    def is_baseline(self) -> bool:
        return self.method in BASELINES

    @property
    def label(self) -> str:
        return f"{self.model} {self.method}"


@dataclass(frozen=True)
class Cell:
    """One sample per rule, in the rules' order."""

    series: Series
    n_facts: int
    samples: tuple[Sample, ...]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {
            metric: estimate([sample.scores[metric] for sample in self.samples])
            for metric in METRICS
            if metric in self.samples[0].scores
        }

    def row(self) -> Row:
        row = self.series._asdict() | {"n_facts": self.n_facts, "n_rules": len(self.samples)}
        for metric in METRICS:
            names = (metric, f"{metric}_low", f"{metric}_high")
            row.update(zip(names, self.estimates.get(metric, [None] * 3), strict=True))
        return row


def gather(samples: Iterable[Sample]) -> list[Cell]:
    """Cells in the order of the paper's table, baselines last, however the samples came."""

    def place(sample: Sample) -> tuple[bool, int, str, int, int]:
        method = (METHODS + BASELINES).index(sample.method)
        return sample.method in BASELINES, sample.top_k, sample.model, method, sample.n_facts

    cells = []
    for _, group in groupby(sorted(samples, key=place), key=place):
        members = tuple(sorted(group, key=lambda sample: sample.rule))
        first = members[0]
        series = Series(first.model, first.method, first.top_k)
        if len({sample.rule for sample in members}) < len(members):
            raise ValueError(f"{series.label} has two samples for a rule; model names must differ")
        cells.append(Cell(series, first.n_facts, members))
    return cells


def by_series(cells: Sequence[Cell]) -> dict[Series, dict[int, Cell]]:
    """The cells by line and fact count."""
    lines: dict[Series, dict[int, Cell]] = {}
    for cell in cells:
        lines.setdefault(cell.series, {})[cell.n_facts] = cell
    return lines


def differences(cells: Sequence[Cell]) -> list[Row]:
    """One model's score less another's, rule by rule, at each setting that both were run at."""
    settings: dict[tuple[int, int], dict[str, dict[str, Cell]]] = {}
    for cell in cells:
        if not cell.series.is_baseline:
            models = settings.setdefault((cell.series.top_k, cell.n_facts), {})
            models.setdefault(cell.series.model, {})[cell.series.method] = cell
    return [
        row
        for _, models in sorted(settings.items())
        for earlier, later in combinations(models.values(), 2)
        for cell, other in _rivals(later, earlier)
        for row in _paired(cell, other)
    ]


def _rivals(ours: dict[str, Cell], theirs: dict[str, Cell]) -> Iterator[tuple[Cell, Cell]]:
    """Like against like; a model that lacks a method meets it with `direct`, as GPT does `iil`."""
    for method in METHODS:
        if method in ours or method in theirs:
            cell, other = (side.get(method, side.get("direct")) for side in (ours, theirs))
            if cell and other:
                yield cell, other


def _paired(cell: Cell, other: Cell) -> Iterator[Row]:
    theirs = {sample.rule: sample.scores for sample in other.samples}
    pairs = [(ours.scores, theirs[ours.rule]) for ours in cell.samples if ours.rule in theirs]
    for metric in COMPARED:
        if pairs and metric in cell.estimates and metric in other.estimates:
            difference, low, high = estimate([a[metric] - b[metric] for a, b in pairs])
            yield {
                "model": cell.series.model,
                "method": cell.series.method,
                "other_model": other.series.model,
                "other_method": other.series.method,
                "top_k": cell.series.top_k,
                "n_facts": cell.n_facts,
                "n_rules": len(pairs),
                "metric": metric,
                "difference": difference,
                "low": low,
                "high": high,
            }
