"""The table of samples, and the step from one cell of it to means with intervals.

A cell holds one group of models at one `PLACE`. Each metric is a column, with NaN where the metric
doesn't apply.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from reanalogy.errors import UserError
from reanalogy.reporting.groups import Group
from reanalogy.reporting.intervals import DIFFERENCE_OF_SHARES, SHARE, UNBOUNDED, Score, score
from reanalogy.reporting.samples import COLUMNS, MODEL_COLUMNS, RATES, TAKEN_NAMES, Row

Scores = dict[str, Score]  # by metric

PLACE = ["task", "setting", "top_k"]

# With several outputs for a prompt: the chance that any of k has full marks in a metric.
_PASSES = {
    "pass": ("novel_fact_score", "Any of {} outputs is a novel true fact."),
    "rule_pass": ("rule_score", "Any of {} inferred rules has a rule_score of 1."),
}


def sample_table(rows: Sequence[Row], groups: Sequence[Group]) -> pd.DataFrame:
    """Return a row for each output. `run` numbers the models, and `question` their prompts."""
    members = [(m.name, g, g.label, g.is_kept, m.train_seed) for g in groups for m in g.members]
    # Text stays in object columns, since pandas' own strings can't hold a lone surrogate.
    models = pd.DataFrame(members, columns=["model", *MODEL_COLUMNS], dtype=object)
    table = pd.DataFrame(rows, columns=Row._fields, dtype=object).assign(row=rows)
    table = table.merge(models.reset_index(names="run"), on="model", how="left")
    table = table.astype({"top_k": int, "attempt": int, "is_baseline": bool, "is_kept": bool})
    table["question"] = first_seen((row.id, row.cluster, row.prompt) for row in rows)
    if table.duplicated(["run", *PLACE, "question", "attempt"]).any():
        raise ValueError("A model has two samples for one question; model names must differ")
    scores = pd.DataFrame([row.scores for row in rows], dtype=float)
    for name in scores.columns.intersection([*TAKEN_NAMES, *rows[0].fields]):
        raise UserError(f"A metric can't be called {name}: that name is taken. Choose another.")
    if rows[0].suite:
        rates = pd.DataFrame({rate: table["verdict"] == rate for rate in RATES}, dtype=float)
        rates.loc[table["verdict"] == "failed", ["unparsed", "truncated"]] = np.nan
        scores = scores.join(rates)
    return table.join(scores)


def as_frame(samples: pd.DataFrame) -> pd.DataFrame:
    """Return the table for users: the keys of samples.jsonl, `group`, and a column per metric."""
    frame = pd.DataFrame(list(samples["fields"]), samples.index, dtype=object)
    frame = frame.drop(columns=["scores", "format_version"], errors="ignore")
    frame = frame.astype({key: int for key in ("top_k", "n_facts", "attempt") if key in frame})
    frame = frame.assign(model=samples["model"], group=samples["label"])
    return frame.join(samples.drop(columns=COLUMNS))


def first_seen(values: Iterable[Hashable]) -> list[int]:
    """Number the distinct values in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def average_attempts(samples: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each model and question, with the mean of its attempts, and pass@k."""
    if not samples["attempt"].any():
        return samples.reset_index(drop=True)
    keys, metrics = ["run", *PLACE, "question"], list(samples.columns.drop(COLUMNS))
    attempts = samples.groupby(keys, sort=False)
    questions = samples.drop_duplicates(keys)[COLUMNS].reset_index(drop=True)
    columns = [questions, attempts[metrics].mean().reset_index(drop=True)]
    for name, (metric, _) in _PASSES.items():
        if metric in metrics:
            hits = (samples[metric] >= 1).groupby(attempts.ngroup()).sum()
            counts = zip(attempts[metric].count(), hits, strict=True)
            columns.append(pd.DataFrame([_pass_at_k(name, *count) for count in counts]))
    return pd.concat(columns, axis=1)


def meaning(metric: str) -> str:
    """Describe a metric that its suite doesn't."""
    name, _, k = metric.partition("@")
    if k and name in _PASSES:
        return _PASSES[name][1].format(k)
    return RATES.get(metric, "A metric of your own.")


@cache
def _pass_at_k(name: str, n: int, hits: int) -> dict[str, float]:
    """Return the unbiased estimate of Chen et al. (2021), for k of 1, 2, 4 and so on, and n."""
    ks = sorted({n, *(2**power for power in range(n.bit_length()))}) if n > 1 else []
    return {f"{name}@{k}": 1 - math.comb(n - hits, k) / math.comb(n, k) for k in ks}


class Scorer:
    """Scores cells, which are given as positions in the table of questions."""

    def __init__(self, questions: pd.DataFrame) -> None:
        self._columns = {name: column.to_numpy() for name, column in questions.items()}
        values = questions.drop(columns=COLUMNS)
        self.metrics = list(values)
        self._unbounded = {"bits_per_byte", *values.columns[((values < 0) | (values > 1)).any()]}

    def __call__(self, metrics: Iterable[str], ours: tuple, theirs: tuple) -> Scores:
        """Score `ours`, minus any of `theirs`, on the questions where every run has a value."""
        rows, column = np.array(ours + theirs), self._columns
        (run, runs), (question, _) = (
            pd.factorize(column[key][rows]) for key in ("run", "question")
        )
        firsts = rows[np.unique(question, return_index=True)[1]]
        if len(set(column["id"][firsts])) < len(firsts):  # the runs were given different prompts
            return {}
        seeds, other_seeds = (
            list(dict.fromkeys(column["train_seed"][[*side]])) for side in (ours, theirs)
        )
        scores = {}
        for metric in filter(self.metrics.__contains__, metrics):
            values = np.full((len(runs), len(firsts)), np.nan)
            values[run, question] = column[metric][rows]
            if (known := ~np.isnan(values).any(axis=0)).any():
                first, second = np.split(values[:, known], [len(seeds)])
                terms, bounds = [first], SHARE
                if theirs:  # runs with one seed trained on the same batches, so they are paired
                    terms = [first - second] if seeds == other_seeds else [first, -second]
                    bounds = DIFFERENCE_OF_SHARES
                bounds = UNBOUNDED if metric in self._unbounded else bounds
                scores[metric] = score(terms, column["cluster"][firsts[known]], bounds)
        return scores


def by_metric(cells: pd.DataFrame, metrics: Sequence[str] = ()) -> pd.DataFrame:
    """Expand each cell's `scores` into rows with a `metric` and a `score`.

    With `metrics`, keep only those, in that order.
    """
    names = [list(scores) for scores in cells["scores"]]
    values = [list(scores.values()) for scores in cells["scores"]]
    rows = cells.drop(columns="scores").assign(metric=names, score=values)
    rows = rows.explode(["metric", "score"], ignore_index=True).dropna(subset="metric")
    return pd.concat(rows[rows["metric"] == metric] for metric in metrics) if metrics else rows
