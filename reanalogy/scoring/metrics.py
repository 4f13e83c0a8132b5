"""How one output is judged. Each score is for one episode; results average them over rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean
from typing import Generic, NamedTuple, TypeVar

from reanalogy.rules import Dialect, InvalidRule, MatchTimeout, Rule
from reanalogy.scoring.episodes import Episode, EpisodeSampler, rule_for

Scores = dict[str, float]


class CheckedFact(NamedTuple):
    """A new fact, held against the true rule."""

    text: str
    shown: Sequence[str]
    matches: bool
    matches_prefix: bool


class CheckedRule(NamedTuple):
    """An inferred rule, run on the episode's strings."""

    rule: Rule
    episode: Episode
    fits: bool = False
    recall: float = 0.0
    rejection: float = 0.0


Checked = TypeVar("Checked", CheckedFact, CheckedRule)


class Metric(NamedTuple, Generic[Checked]):
    """A missing fact or an invalid rule scores 0, and `value` isn't asked."""

    meaning: str
    value: Callable[[Checked], float]


FACT_METRICS: dict[str, Metric[CheckedFact]] = {
    "fact_score": Metric(
        "The true rule matches the new fact. Copying a fact earns 1.", lambda fact: fact.matches
    ),
    "fact_score_prefix": Metric(
        "The true rule matches the start of the new fact.", lambda fact: fact.matches_prefix
    ),
    "novel_fact_score": Metric(
        "The true rule matches the new fact, and the prompt didn't show it.",
        lambda fact: fact.matches and fact.text not in fact.shown,
    ),
}
RULE_METRICS: dict[str, Metric[CheckedRule]] = {
    "rule_recall": Metric(
        "Share of unseen true facts that the inferred rule matches.", lambda guess: guess.recall
    ),
    "rule_rejection": Metric(
        "Share of near misses that the inferred rule rejects.", lambda guess: guess.rejection
    ),
    "rule_score": Metric(
        "The inferred rule both matches unseen facts and rejects near misses.",
        lambda guess: harmonic_mean([guess.recall, guess.rejection]),
    ),
    "rule_compiles": Metric("The inferred rule is a valid regex.", lambda guess: True),
    "rule_fits": Metric(
        "The inferred rule matches every fact of the prompt.", lambda guess: guess.fits
    ),
    "rule_exact": Metric(
        "The inferred rule has the true rule's normal form.",
        lambda guess: guess.rule.normal_form == guess.episode.rule.normal_form,
    ),
}
MEANINGS = {
    **{name: metric.meaning for name, metric in FACT_METRICS.items()},
    **{name: metric.meaning for name, metric in RULE_METRICS.items()},
    "bits_per_byte": "The model's loss on an unseen true fact after the prompt. Lower is better.",
    "timed_out": "A match ran out of time, and was scored as a miss.",
}
METRICS = tuple(MEANINGS)
HEADLINE_METRICS = ("fact_score", "novel_fact_score", "rule_score")


@dataclass(frozen=True)
class Sample:
    """One method's output for one prompt. `scores` holds only the metrics that apply to it."""

    model: str
    method: str
    top_k: int  # 0 for a method that has none, such as a baseline
    n_facts: int
    rule: str
    dialect: Dialect
    features: tuple[str, ...]
    facts: tuple[str, ...]
    fact: str | None
    inferred_rule: str | None
    scores: Scores
    attempt: int = 0  # counts up to `n_samples`
    counterexamples: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        """What became of the new fact: novel, repeated, missing, timeout or wrong."""
        if self.scores["fact_score"]:
            return "novel" if self.scores["novel_fact_score"] else "repeated"
        if self.fact is None:
            return "missing"
        return "timeout" if self.scores["timed_out"] else "wrong"


def read_rule(
    pattern: str | None, dialect: Dialect, sampler: EpisodeSampler = "reanalogy"
) -> Rule | None:
    """The rule that a model wrote, or None if what it wrote is no rule."""
    try:
        return None if pattern is None else rule_for(pattern, dialect, sampler)
    except InvalidRule:
        return None


def score_fact(fact: str | None, truth: Rule, shown: Sequence[str]) -> Scores:
    """Whether the true rule accepts a new fact."""
    if fact is None:
        return _scores(FACT_METRICS, None)
    try:
        matches = truth.matches(fact)
        checked = CheckedFact(fact, shown, matches, matches or truth.matches_prefix(fact))
    except MatchTimeout:
        return _scores(FACT_METRICS, None, timed_out=True)
    return _scores(FACT_METRICS, checked)


def score_rule(inferred: Rule | None, episode: Episode, shown: Sequence[str]) -> Scores:
    """How well a rule sorts unseen facts from near misses; neither `.*` nor a list does."""
    if inferred is None:
        return _scores(RULE_METRICS, None)
    fits = False
    try:
        fits = all(map(inferred.matches, shown))
        recall = fmean(map(inferred.matches, episode.unseen))
        rejected = [not inferred.matches(text) for text in episode.near_misses]
    except MatchTimeout:
        # Were a time-out to count as a rejection, being slow would earn points.
        return _scores(RULE_METRICS, CheckedRule(inferred, episode, fits), timed_out=True)
    rejection = fmean(rejected) if rejected else 1.0
    return _scores(RULE_METRICS, CheckedRule(inferred, episode, fits, recall, rejection))


def bits_per_byte(bits: float, fact: str) -> float:
    """The loss includes the fact's end, so the end counts as one byte."""
    return bits / (len(fact.encode()) + 1)


def _scores(
    metrics: dict[str, Metric[Checked]], checked: Checked | None, timed_out: bool = False
) -> Scores:
    scores = {name: float(each.value(checked) if checked else 0) for name, each in metrics.items()}
    return scores | {"timed_out": float(timed_out)}
