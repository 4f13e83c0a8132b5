"""What a suite found: as rows, as a table, and as the files of a run folder."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from reanalogy.scoring.intervals import estimate
from reanalogy.scoring.pages import render_page
from reanalogy.scoring.result_files import Row, write_result_files
from reanalogy.suites.runner import BASELINE, Output
from reanalogy.suites.suite import Suite
from reanalogy.terminal import table

FORMAT_VERSION = 1  # raise it when a column or key changes its meaning or goes
FAILURES_SHOWN = 5  # for each task and setting; samples.jsonl has them all

RATES = {
    "unparsed": "No answer could be read from the reply, which counts as wrong.",
    "truncated": "The reply ran out of tokens, which counts as wrong.",
    "failed": "No reply came. The item is left out of the other metrics.",
}


class Score(NamedTuple):
    value: float
    stderr: float | None  # None for a single observation
    low: float
    high: float
    n: int  # items


@dataclass(frozen=True)
class Line:
    """One model's outputs for one task and setting."""

    model: str
    task: str
    setting: str
    outputs: Sequence[Output]
    scores: Mapping[str, Score]

    @property
    def is_baseline(self) -> bool:
        return self.model.startswith(BASELINE)

    @property
    def failures(self) -> list[Output]:
        """The outputs that fall short on their first metric."""
        return [
            output
            for output in self.outputs
            if next((output.scores[m] for m in self.scores if m in output.scores), 0) < 1
        ]


class SuiteResults:
    def __init__(self, suite: Suite[Any], outputs: Sequence[Output]) -> None:
        self._meanings = {**suite.meanings, **RATES}
        groups: dict[str, dict[str, dict[str, list[Output]]]] = {}
        for output in outputs:
            models = groups.setdefault(output.item.task, {}).setdefault(output.item.setting, {})
            models.setdefault(output.model, []).append(output)
        self._tasks = {
            task: [
                Line(model, task, setting, models[model], _scores(suite, models[model]))
                for setting, models in settings.items()
                for model in sorted(models, key=lambda model: model.startswith(BASELINE))
            ]
            for task, settings in groups.items()
        }
        self._lines = [line for lines in self._tasks.values() for line in lines]

    @cached_property
    def rows(self) -> list[Row]:
        """A row per model, task, setting and metric."""
        return [
            {"model": line.model, "task": line.task, "setting": line.setting, "metric": metric}
            | score._asdict()
            | {"format_version": FORMAT_VERSION}
            for line in self._lines
            for metric, score in line.scores.items()
        ]

    def table(self) -> str:
        blocks = []
        for task, lines in self._tasks.items():
            metrics = self._metrics(lines)
            rows = [
                [line.setting, line.model, *(_shown(line.scores.get(m)) for m in metrics)]
                for line in lines
            ]
            blocks.append(f"{task}\n{table([['setting', 'model', *metrics], *rows])}")
        return "\n\n".join(blocks)

    def write(self, folder: Path, about: Mapping[str, str]) -> None:
        page = render_page(
            "suites/report.html",
            about=about,
            tasks={task: (lines, self._metrics(lines)) for task, lines in self._tasks.items()},
            meanings={metric: self._meanings[metric] for metric in self._metrics(self._lines)},
            failures_shown=FAILURES_SHOWN,
        )
        write_result_files(folder, self.rows, self._samples(), page, about)

    def _metrics(self, lines: Sequence[Line]) -> list[str]:
        """Those with something to show; `failed` only if a request did."""
        present = {metric for line in lines for metric in line.scores}
        if not any(output.status == "failed" for line in lines for output in line.outputs):
            present.discard("failed")
        return [metric for metric in self._meanings if metric in present]

    def _samples(self) -> Iterator[Row]:
        for line in self._lines:
            for output in line.outputs:
                item = output.item
                question = (
                    {} if line.is_baseline else {"prompt": item.prompt, "details": item.details}
                )
                yield question | {
                    "model": line.model,
                    "task": item.task,
                    "setting": item.setting,
                    "id": item.id,
                    "cluster": item.cluster,
                    "reply": output.reply,
                    "answer": output.answer,
                    "verdict": output.status,
                    "scores": dict(output.scores),
                    "format_version": FORMAT_VERSION,
                }


def _scores(suite: Suite[Any], outputs: Sequence[Output]) -> dict[str, Score]:
    clusters: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for output in outputs:
        rates = ["failed"] if output.status == "failed" else RATES
        values = {**output.scores, **{rate: float(output.status == rate) for rate in rates}}
        for metric, value in values.items():
            clusters[metric][output.item.cluster or output.item.id].append(value)
    scores = {metric: _score(list(values.values())) for metric, values in clusters.items()}
    for metric, parts in suite.means.items():
        if all(part in scores for part in parts):
            scores[metric] = _mean_of([scores[part] for part in parts])
    return {metric: scores[metric] for metric in [*suite.meanings, *RATES] if metric in scores}


def _score(clusters: list[list[float]]) -> Score:
    means = list(map(fmean, clusters))
    value, low, high = estimate(means)
    stderr = stdev(means) / math.sqrt(len(means)) if len(means) > 1 else None
    return Score(value, stderr, low, high, sum(map(len, clusters)))


def _mean_of(parts: list[Score]) -> Score:
    """The parts are scored on separate items, so their errors add in quadrature."""
    value, count = fmean(part.value for part in parts), len(parts)
    stderrs = [part.stderr for part in parts if part.stderr is not None]
    return Score(
        value,
        math.hypot(*stderrs) / count if len(stderrs) == count else None,
        value - math.hypot(*(part.value - part.low for part in parts)) / count,
        value + math.hypot(*(part.high - part.value for part in parts)) / count,
        sum(part.n for part in parts),
    )


def _shown(score: Score | None) -> str:
    if score is None:
        return ""
    return f"{score.value:.2f}" + (f" ±{score.stderr:.2f}" if score.stderr else "")
