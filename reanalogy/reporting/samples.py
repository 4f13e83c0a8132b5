"""The judged outputs of sweeps and of suites: where each belongs, and its line in samples.jsonl."""

import sys
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from reanalogy.reporting.result_files import FORMAT_VERSION, Row
from reanalogy.scoring import BASELINES, Sample
from reanalogy.suites.runner import BASELINE, Output

RATES = {
    "unparsed": "No answer could be read from the reply, which counts as wrong.",
    "truncated": "The reply ran out of tokens, which counts as wrong.",
    "failed": "No reply came. The item is left out of the other metrics.",
}
TOKENS = ("prompt", "reply", "reasoning")  # the last is a part of the reply


@dataclass(frozen=True)
class SuiteSample:
    """A reply to a suite's item. A baseline's leaves out the question, which the model's has."""

    suite: str
    model: str
    task: str
    setting: str
    id: str
    cluster: str | None
    reply: str
    answer: Any
    verdict: str
    scores: Mapping[str, float]
    prompt: str | None = None
    details: Mapping[str, Any] | None = None
    oracle: str | None = None
    tokens: Mapping[str, int] | None = None

    @classmethod
    def of(cls, suite: str, output: Output) -> Self:
        item = output.item
        place = (suite, output.model, item.task, item.setting, item.id, item.cluster)
        judged = (output.reply, output.answer, output.status, dict(output.scores))
        if output.model.startswith(BASELINE):
            return cls(*place, *judged)
        return cls(*place, *judged, item.prompt, item.details, item.oracle, output.tokens)


AnySample = Sample | SuiteSample


class Place(NamedTuple):
    """Where in a table. In a sweep, `suite` is empty, and the rest is method, n_facts and top-k."""

    suite: str
    task: str
    setting: Any
    top_k: int = 0


class Question(NamedTuple):
    id: str  # in a sweep, the rule
    cluster: str
    prompt: Hashable


def place_of(sample: AnySample) -> Place:
    if isinstance(sample, Sample):
        return Place("", sample.method, sample.n_facts, sample.top_k)
    return Place(sample.suite, sample.task, sample.setting)


def question_of(sample: AnySample) -> Question:
    if isinstance(sample, Sample):
        return Question(sample.rule, sample.rule, sample.facts)
    return Question(sample.id, sample.cluster or sample.id, sample.prompt)


def scores_of(sample: AnySample) -> Mapping[str, float]:
    if isinstance(sample, Sample):
        return sample.scores
    rates = ["failed"] if sample.verdict == "failed" else RATES
    return {**sample.scores, **{rate: float(sample.verdict == rate) for rate in rates}}


def is_baseline(sample: AnySample) -> bool:
    if isinstance(sample, Sample):
        return sample.method in BASELINES
    return sample.model.startswith(BASELINE)


def to_record(sample: AnySample) -> Row:
    record = dict(vars(sample))
    if isinstance(sample, Sample):
        record |= {"verdict": sample.verdict, **record.pop("scores")}
        if not sample.counterexamples:
            del record["counterexamples"]
    elif sample.prompt is None:
        del record["prompt"], record["details"], record["oracle"], record["tokens"]
    return record | {"format_version": FORMAT_VERSION}


def from_record(record: Row, suite: str = "") -> AnySample:
    """`suite` is for a line that doesn't name its own. Raises KeyError, TypeError or ValueError."""
    if "task" in record:
        known = {key: record[key] for key in SuiteSample.__dataclass_fields__ if key in record}
        known["scores"] = {name: float(value) for name, value in dict(record["scores"]).items()}
        if tokens := known.get("tokens"):
            known["tokens"] = {**tokens, **{key: int(tokens[key]) for key in TOKENS}}
        known.setdefault("suite", suite)
        return SuiteSample(**known)
    rest = {key: value for key, value in record.items() if key not in ("verdict", "format_version")}
    # Most of a line's text is the same in many others, so it is kept once.
    fields: Row = {key: sys.intern(rest.pop(key)) for key in ("model", "method", "rule", "dialect")}
    fields |= {key: tuple(map(sys.intern, rest.pop(key))) for key in ("features", "facts")}
    fields |= {key: int(rest.pop(key)) for key in ("top_k", "n_facts")}
    fields |= {key: rest.pop(key) for key in ("fact", "inferred_rule")}
    fields["attempt"] = int(rest.pop("attempt", 0))
    fields["counterexamples"] = tuple(map(sys.intern, rest.pop("counterexamples", ())))
    sample = Sample(**fields, scores={sys.intern(key): float(rest[key]) for key in rest})
    if sample.verdict != record["verdict"]:
        raise ValueError("the verdict doesn't follow from the scores")
    return sample
