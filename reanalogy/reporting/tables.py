"""Tables of scores, and those of a sweep, which have the shape of the paper's Table 2."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reanalogy.reporting.cells import Cell, natural_order
from reanalogy.reporting.differences import Difference
from reanalogy.reporting.intervals import Score
from reanalogy.scoring.metrics import HEADLINE_METRICS

Labels = tuple[str, ...]


class Line(NamedTuple):
    is_baseline: bool
    scores: dict[str, Score]  # by column


@dataclass
class Table:
    title: str
    note: str
    header: tuple[str, ...]  # of the labels
    columns: list[str]
    is_main: bool  # the others are folded away in the report, and get no files of their own
    is_difference: bool = False
    of_suite: bool = False
    footnote: str = ""
    lines: dict[Labels, Line] = field(default_factory=dict)

    def add(self, labels: Labels, column: str, score: Score, is_baseline: bool = False) -> None:
        self.lines.setdefault(labels, Line(is_baseline, {})).scores[column] = score

    def rows(self) -> Iterator[tuple[bool, list[str], list[Score | None], Line]]:
        """Whether each line starts a block; its labels, with the block's said once; its scores."""
        block = None
        for labels, line in self.lines.items():
            starts, block = labels[0] != block, labels[0]
            scores = [line.scores.get(column) for column in self.columns]
            yield starts, [block if starts else "", *labels[1:]], scores, line


def score_tables(cells: Sequence[Cell]) -> list[Table]:
    """A table for each of the sweep's metrics."""
    tables = []
    sweep = [cell for cell in cells if not cell.suite]
    pooled = any(len(cell.runs) > 1 for cell in cells)
    header = ("top-k", "model", "method", "seeds") if pooled else ("top-k", "model", "method")
    for metric, meaning in _meanings(sweep).items():
        table = Table(metric, meaning, header, _fact_counts(sweep), _is_main(metric, sweep))
        for cell in sweep:
            if metric in cell.scores:
                seeds = "" if cell.is_baseline else str(len(cell.runs))
                labels = (str(cell.place.top_k or "-"), cell.group.label, cell.place.task, seeds)
                column, score = facts(cell.place.setting), cell.scores[metric]
                table.add(labels[: len(header)], column, score, cell.is_baseline)
        tables.append(table)
    return tables


def difference_tables(differences: Sequence[Difference]) -> list[Table]:
    tables = []
    cells = [each.cell for each in differences]
    sweep = [each for each in differences if not each.cell.suite]
    sweep.sort(key=lambda each: (natural_order(_pair(each)), each.top_k))
    for metric in _meanings(each.cell for each in sweep):
        counts, is_main = _fact_counts(each.cell for each in sweep), _is_main(metric, cells)
        table = Table(f"{metric} difference", "", ("models", "top-k"), counts, is_main, True)
        for each in sweep:
            if metric in each.scores:
                labels = (_pair(each), str(each.top_k or "-"))
                table.add(labels, facts(each.cell.place.setting), each.scores[metric])
        tables += [table] if table.lines else []
    return tables


def facts(n: int) -> str:
    return "1 fact" if n == 1 else f"{n} facts"


def _meanings(cells: Iterable[Cell]) -> dict[str, str]:
    """Of the metrics that any cell has, with the headline ones first."""
    cells = list(cells)
    meanings = {metric: text for cell in cells for metric, text in cell.meanings.items()}
    present = [metric for metric in meanings if any(metric in cell.scores for cell in cells)]
    present.sort(key=lambda metric: metric not in HEADLINE_METRICS)
    return {metric: meanings[metric] for metric in present}


def _is_main(metric: str, cells: Sequence[Cell]) -> bool:
    """A headline metric, or pass@k at the largest k."""
    passes = [name for name in _meanings(cells) if name.startswith("pass@")]
    return metric in HEADLINE_METRICS or metric in sorted(passes, key=natural_order)[-1:]


def _fact_counts(cells: Iterable[Cell]) -> list[str]:
    return list(map(facts, sorted({cell.place.setting for cell in cells})))


def _pair(difference: Difference) -> str:
    sides = difference.cell, difference.other
    return " minus ".join(c.group.label + f" {c.place.task}" for c in sides)
