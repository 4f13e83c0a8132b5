"""How one output is judged. Each score is for one episode; results average them over rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean

from reanalogy.rules import Dialect, InvalidRule, MatchTimeout, Rule
from reanalogy.scoring.episodes import Episode

Scores = dict[str, float]

MEANINGS = {
    "fact_score": "The true rule matches the new fact. Copying a fact earns 1.",
    "fact_score_prefix": "The true rule matches the start of the new fact.",
    "novel_fact_score": "The true rule matches the new fact, and the prompt didn't show it.",
    "rule_recall": "Share of unseen true facts that the inferred rule matches.",
    "rule_rejection": "Share of near misses that the inferred rule rejects.",
    "rule_score": "The inferred rule both matches unseen facts and rejects near misses.",
    "rule_compiles": "The inferred rule is a valid regex.",
    "rule_fits": "The inferred rule matches every fact of the prompt.",
    "rule_exact": "The inferred rule has the true rule's normal form.",
    "bits_per_byte": "The model's loss on an unseen true fact after the prompt. Lower is better.",
    "timed_out": "A match ran out of time, and was scored as a miss.",
}
METRICS = tuple(MEANINGS)
FACT_METRICS = tuple(name for name in METRICS if "fact_" in name)
RULE_METRICS = tuple(name for name in METRICS if name.startswith("rule_"))
HEADLINE_METRICS = ("fact_score", "novel_fact_score", "rule_score")


@dataclass(frozen=True)
class Sample:
    """One method's output for one prompt. `scores` holds only the metrics that apply to it."""

    model: str
    method: str
    top_k: int  # 0 for a baseline
    n_facts: int
    rule: str
    dialect: Dialect
    features: tuple[str, ...]
    facts: tuple[str, ...]
    fact: str | None
    inferred_rule: str | None
    scores: Scores

    @property
    def verdict(self) -> str:
        """What became of the new fact: novel, repeated, missing, timeout or wrong."""
        if self.scores["fact_score"]:
            return "novel" if self.scores["novel_fact_score"] else "repeated"
        if self.fact is None:
            return "missing"
        return "timeout" if self.scores["timed_out"] else "wrong"


def read_rule(pattern: str | None, dialect: Dialect) -> Rule | None:
    """The rule that a model wrote, or None if what it wrote is no rule."""
    try:
        return None if pattern is None else Rule(pattern, dialect)
    except InvalidRule:
        return None


def score_fact(fact: str | None, truth: Rule, shown: Sequence[str]) -> Scores:
    """Whether the true rule accepts a new fact."""
    scores = dict.fromkeys((*FACT_METRICS, "timed_out"), 0.0)
    if fact is None:
        return scores
    try:
        matches = truth.matches(fact)
        scores["fact_score"] = float(matches)
        scores["novel_fact_score"] = float(matches and fact not in shown)
        scores["fact_score_prefix"] = float(matches or truth.matches_prefix(fact))
    except MatchTimeout:
        scores["timed_out"] = 1.0
    return scores


def score_rule(inferred: Rule | None, episode: Episode, shown: Sequence[str]) -> Scores:
    """How well a rule sorts unseen facts from near misses; neither `.*` nor a list does."""
    scores = dict.fromkeys((*RULE_METRICS, "timed_out"), 0.0)
    if inferred is None:
        return scores
    scores["rule_compiles"] = 1.0
    scores["rule_exact"] = float(inferred.normal_form == episode.rule.normal_form)
    try:
        scores["rule_fits"] = float(all(map(inferred.matches, shown)))
        recall = fmean(map(inferred.matches, episode.unseen))
        rejected = [not inferred.matches(text) for text in episode.near_misses]
    except MatchTimeout:
        # Were a time-out to count as a rejection, being slow would earn points.
        return scores | {"timed_out": 1.0}
    rejection = fmean(rejected) if rejected else 1.0
    return scores | {
        "rule_recall": recall,
        "rule_rejection": rejection,
        "rule_score": float(harmonic_mean([recall, rejection])),
    }


def bits_per_byte(bits: float, fact: str) -> float:
    """The loss includes the fact's end, so the end counts as one byte."""
    return bits / (len(fact.encode()) + 1)
