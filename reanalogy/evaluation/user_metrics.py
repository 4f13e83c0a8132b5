"""`+metrics.NAME=mine.function`: a function from one output to a number."""

import math
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from reanalogy.errors import RankFailure, UserError
from reanalogy.reporting.samples import Row, sample_from_record
from reanalogy.utils.targets import import_target

Metrics = Mapping[str, Callable[[Any], Any]]


def import_metrics(targets: Mapping[str, str]) -> Metrics:
    metrics = {name: import_target(f"metrics.{name}", target) for name, target in targets.items()}
    for name in metrics:
        if not callable(metrics[name]):
            raise UserError(f"metrics.{name} must name a function, as in mine.function.")
    return metrics


def with_metrics(row: Row, metrics: Metrics) -> Row:
    """Return the row with a score for each metric. An item that got no reply isn't scored."""
    if not metrics or row.verdict == "failed":
        return row
    output, scores = _output(row), dict(row.scores)
    for name, function in metrics.items():
        try:
            scores[name] = _as_score(function(output))
        except Exception as error:
            raise RankFailure(
                f"metrics.{name} failed on the output of {row.model} for {row.id} ({row.task}): "
                f"{type(error).__name__}: {error}. Fix the function, and launch again with the "
                "same run_dir: the outputs so far are saved."
            ) from error
    return row._replace(scores=scores)


def _output(row: Row) -> Any:
    """Return a `Sample`, or for a suite, an object with those attributes and the record's."""
    if not row.suite:
        return sample_from_record(row.record())
    answer = row.fields["answer"] if isinstance(row.fields["answer"], dict) else {}
    known = {"method": row.task, **row.fields["details"], **answer}
    names = ("method", "n_facts", "rule", "facts", "fact", "inferred_rule")
    return SimpleNamespace(**{name: known.get(name) for name in names}, **row.fields)


def _as_score(value: Any) -> float | None:
    """Accept any kind of number or bool. None and NaN mean that the metric doesn't apply."""
    if value is not None and (not hasattr(value, "__float__") or math.isinf(value)):
        raise TypeError(f"it returned {value!r:.60}, which isn't a finite number or None")
    return None if value is None or math.isnan(value) else float(value)
