"""The boundary where the outputs of sweeps and suites, fresh or stored, become `Row`s."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from sys import intern
from typing import Any, NamedTuple

from reanalogy.reporting.result_files import FORMAT_VERSION, Record
from reanalogy.scoring import BASELINES, Sample
from reanalogy.scoring.methods import BASELINE_MODEL
from reanalogy.suites.runner import BASELINE, TOKEN_KINDS

_QUESTION = ("prompt", "details", "oracle", "tokens")
# The keys that a sweep's line has only where they differ from this.
_OPTIONAL: Record = {"counterexamples": (), "corpus": "", "split": "", "train_distance": None}
RATES = {  # of a suite's verdicts
    "unparsed": "No answer could be read from the reply, which counts as wrong.",
    "truncated": "The reply ran out of tokens, which counts as wrong.",
    "failed": "No reply came. The item is left out of the other metrics.",
}


@dataclass(frozen=True)
class Setting:
    """A column of a sweep's table. `corpus` and `split` are empty unless there are several."""

    corpus: str
    n_facts: int
    split: str

    @property
    def is_gap(self) -> bool:
        return self.split.startswith("train minus")

    @property
    def rules(self) -> str:
        """A heading for its rules, or "" if all the columns have the same."""
        kind = "seen" if self.split == "train" else "gap" if self.is_gap else "unseen"
        return ", ".join(filter(None, [self.corpus, self.split and f"{kind} ({self.split})"]))

    def __str__(self) -> str:
        facts = "1 fact" if self.n_facts == 1 else f"{self.n_facts} facts"
        return f"{facts}, {self.rules}" if self.rules else facts

    def __lt__(self, other: "Setting") -> bool:
        """Put seen rules first, then unseen ones, and then the gaps between them."""
        ours, theirs = (
            (each.corpus, each.n_facts, each.is_gap, each.split != "train", each.split)
            for each in (self, other)
        )
        return ours < theirs


_shared_setting = cache(Setting)


class Row(NamedTuple):
    """One scored output, from a sweep or a suite. It is a row of the table of samples."""

    model: str
    suite: str  # empty for a sweep
    task: str  # for a sweep, the method
    setting: str | Setting
    top_k: int  # 0 if there is none
    id: str  # of the question; for a sweep, the rule
    attempt: int
    cluster: str  # questions that share one count as one observation
    prompt: Hashable  # None for a suite's baseline
    is_baseline: bool
    verdict: str
    scores: Mapping[str, float | None]  # None where a metric doesn't apply
    fields: Record  # the rest of its line in samples.jsonl

    @property
    def place(self) -> tuple[object, ...]:
        return self.suite, self.task, self.setting, self.top_k

    def record(self) -> Record:
        """Return its line of samples.jsonl."""
        scores = {"scores": self.scores} if self.suite else self.scores
        record = {**self.fields, "model": self.model, **scores, "format_version": FORMAT_VERSION}
        if self.suite and self.is_baseline:  # the model's line has the question already
            return {key: record[key] for key in record if key not in _QUESTION}
        return record


# The columns of the table of samples, apart from the metrics.
MODEL_COLUMNS = ["group", "label", "is_kept", "train_seed"]
COLUMNS = [*Row._fields, *MODEL_COLUMNS, "row", "run", "question"]
TAKEN_NAMES = [*COLUMNS, "subset", *RATES, "format_version"]


def row_from_sample(sample: Sample) -> Row:
    fields: Record = vars(sample) | {"verdict": sample.verdict, "miss_cause": sample.miss_cause}
    scores = _as_floats(fields.pop("scores"))
    for key, default in _OPTIONAL.items():
        if fields[key] == default:
            del fields[key]
    setting = _shared_setting(sample.corpus, sample.n_facts, sample.split)
    place = ("", sample.method, setting, sample.top_k)
    question = (sample.rule, sample.attempt, sample.rule, sample.facts)
    is_baseline = sample.method in BASELINES and sample.model.startswith(BASELINE_MODEL)
    return Row(sample.model, *place, *question, is_baseline, sample.verdict, scores, fields)


def row_from_record(record: Record) -> Row:
    """Read a line of samples.jsonl. A damaged one raises KeyError, TypeError or ValueError."""
    if "task" not in record:
        return row_from_sample(sample_from_record(record))
    if tokens := record.get("tokens"):
        record = record | {"tokens": {kind: int(tokens[kind]) for kind in TOKEN_KINDS}}
    if not isinstance(record["reply"], str):
        raise TypeError("the reply isn't text")
    model, scores = record["model"], _as_floats(record["scores"])
    place = (record["suite"], record["task"], record["setting"], 0)
    is_baseline = model.startswith(BASELINE)
    prompt = None if is_baseline else record["prompt"]
    question = (record["id"], 0, record["cluster"] or record["id"], prompt)
    return Row(model, *place, *question, is_baseline, record["verdict"], scores, record)


def sample_from_record(record: Record) -> Sample:
    """Read a sweep's line. Most of its text recurs in many other lines, so it is interned."""
    rest = {"attempt": 0, "miss_cause": None, **_OPTIONAL, **record}
    verdict, *_ = map(rest.pop, ("verdict", "miss_cause", "format_version"))
    fields: Record = {key: rest.pop(key) for key in ("fact", "inferred_rule", "train_distance")}
    fields |= {key: int(rest.pop(key)) for key in ("top_k", "n_facts", "attempt")}
    for key in ("model", "method", "rule", "dialect", "corpus", "split"):
        fields[key] = intern(rest.pop(key))
    if not isinstance(fields["train_distance"], int | None):
        raise TypeError("the distance isn't a whole number")
    for key in ("features", "facts", "counterexamples"):
        fields[key] = tuple(map(intern, rest.pop(key)))
    sample = Sample(**fields, scores=rest)
    if sample.verdict != verdict:
        raise ValueError("the verdict doesn't follow from the scores")
    return sample


def _as_floats(scores: Mapping[str, Any]) -> dict[str, float | None]:
    """Make the scores fit for JSON, which has neither NaN nor NumPy's numbers."""
    return {
        intern(name): None if value is None or math.isnan(value) else float(value)
        for name, value in scores.items()
    }
