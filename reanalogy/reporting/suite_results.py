"""What a suite found: as rows, as a table, and as the files of a run folder."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from reanalogy.reporting.intervals import estimate
from reanalogy.reporting.pages import render_page
from reanalogy.reporting.result_files import Row, write_result_files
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
    stderr: float | None  # a single observation has none, and no interval
    low: float | None
    high: float | None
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
            "suite_report.html",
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
    """The mean over items, with an error that counts each cluster once."""
    n, count = sum(map(len, clusters)), len(clusters)
    value, means = math.fsum(map(math.fsum, clusters)) / n, list(map(fmean, clusters))
    if count == 1:
        return Score(value, None, None, None, n)
    # A cluster moves the mean in proportion to its size.
    pulls = [value + (fmean(cluster) - value) * len(cluster) * count / n for cluster in clusters]
    _, low, high = estimate(pulls)
    stderr = stdev(pulls) / math.sqrt(count)
    return Score(value, stderr, max(low, min(means)), min(high, max(means)), n)


def _mean_of(parts: list[Score]) -> Score:
    """The parts are scored on separate items, so their errors add in quadrature."""
    value, n = fmean(part.value for part in parts), sum(part.n for part in parts)
    errors = []
    for part in parts:
        if part.stderr is None or part.low is None or part.high is None:
            return Score(value, None, None, None, n)
        errors.append((part.stderr, part.value - part.low, part.high - part.value))
    stderr, below, above = (math.hypot(*kind) / len(parts) for kind in zip(*errors, strict=True))
    return Score(value, stderr, value - below, value + above, n)


def _shown(score: Score | None) -> str:
    if score is None:
        return ""
    return f"{score.value:.2f}" + (f" ±{score.stderr:.2f}" if score.stderr else "")
