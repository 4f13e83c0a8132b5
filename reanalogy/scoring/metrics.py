"""The metrics. Each scores one output, and the results average them over rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean

from reanalogy.rules import Dialect, InvalidRule, MatchTimeout, Rule
from reanalogy.rules.matching.budget import spend_shared
from reanalogy.scoring.episodes import Episode, EpisodeSampler, rule_for

Scores = dict[str, float]

FACT_METRICS = {
    "fact_score": "The true rule matches the new fact. Copying a fact earns 1.",
    "fact_score_prefix": "The true rule matches the start of the new fact.",
    "novel_fact_score": "The true rule matches the new fact, and the prompt didn't show it.",
}
RULE_METRICS = {
    "rule_recall": "Share of unseen true facts that the inferred rule matches.",
    "rule_rejection": "Share of near misses that the inferred rule rejects.",
    "rule_score": "The inferred rule both matches unseen facts and rejects near misses.",
    "rule_compiles": "The inferred rule is a valid regex.",
    "rule_fits": "The inferred rule matches every fact of the prompt.",
    "rule_exact": "The inferred rule has the true rule's normal form.",
}
MEANINGS = {
    **FACT_METRICS,
    **RULE_METRICS,
    "bits_per_byte": "The model's loss on an unseen true fact after the prompt. Lower is better.",
    "timed_out": "A match ran out of time, and was scored as a miss.",
}
METRICS = tuple(MEANINGS)
HEADLINE_METRICS = ("fact_score", "novel_fact_score", "rule_score")
MISS_CAUSES = (
    *("repeated", "timeout", "no answer", "wrong fact"),
    *("invalid rule", "rule misses prompt", "rule too wide"),  # where a rule drew the fact
)
# Negated classes and ranges beyond Latin-1 may each cost a scan of Unicode.
_COSTLY_CLASS = re.compile(r"\[\^|-(?:\\?[^\x00-\xff]|\\[uUN])")


@dataclass(frozen=True)
class Sample:
    """One method's output for one prompt. `scores` holds only the metrics that apply to it."""

    model: str
    method: str
    top_k: int  # 0 for a method that has none, such as a baseline
    n_facts: int
    rule: str  # the true rule
    dialect: Dialect
    features: tuple[str, ...]
    facts: tuple[str, ...]  # as the prompt showed them
    fact: str | None  # the new fact
    inferred_rule: str | None
    scores: Scores
    attempt: int = 0  # counts up to `n_samples`
    counterexamples: tuple[str, ...] = ()
    corpus: str = ""  # these two are set only where an evaluation has several
    split: str = ""
    train_distance: int | None = None  # in edits, from the rule to the nearest training rule

    @property
    def verdict(self) -> str:
        """Return the outcome of the new fact: novel, repeated, missing, timeout or wrong."""
        if self.scores["fact_score"]:
            return "novel" if self.scores["novel_fact_score"] else "repeated"
        if self.fact is None:
            return "missing"
        return "timeout" if self.scores["timed_out"] else "wrong"

    @property
    def miss_cause(self) -> str | None:
        """Return the first of `MISS_CAUSES` that applies, or None for a novel true fact."""
        if self.verdict == "novel":
            return None
        if self.verdict in ("repeated", "timeout"):
            return self.verdict
        if self.inferred_rule is None or self.method == "iil_model":  # no rule drew the fact
            return "no answer" if self.fact is None else "wrong fact"
        if self.fact is None:
            return "invalid rule"
        return "rule too wide" if self.scores.get("rule_fits") else "rule misses prompt"


def read_rule(
    pattern: str | None, dialect: Dialect, sampler: EpisodeSampler = "reanalogy"
) -> Rule | None:
    """Parse the rule that a model wrote. Return None if it is missing or invalid."""
    if pattern is None:
        return None
    if not spend_shared(20 * len(pattern) + 3000 * len(_COSTLY_CLASS.findall(pattern))):
        return None
    try:
        return rule_for(pattern, dialect, sampler)
    except InvalidRule:
        return None


def score_fact(fact: str | None, truth: Rule, shown: Sequence[str]) -> Scores:
    """Compute the Fact Score and its variants. `shown` are the facts of the prompt."""
    zeros = dict.fromkeys([*FACT_METRICS, "timed_out"], 0.0)
    if fact is None:
        return zeros
    try:
        matches = truth.matches(fact)
        return zeros | {
            "fact_score": float(matches),
            "fact_score_prefix": float(matches or truth.matches_prefix(fact)),
            "novel_fact_score": float(matches and fact not in shown),
        }
    except MatchTimeout:
        return zeros | {"timed_out": 1.0}


def score_rule(inferred: Rule | None, episode: Episode, shown: Sequence[str]) -> Scores:
    """Score how well an inferred rule tells the episode's unseen facts from its near misses."""
    scores = dict.fromkeys([*RULE_METRICS, "timed_out"], 0.0)
    if inferred is None:
        return scores
    scores["rule_compiles"] = 1.0
    scores["rule_exact"] = float(inferred.normal_form == episode.rule.normal_form)
    try:
        scores["rule_fits"] = float(all(map(inferred.matches, shown)))
        return scores | classification_scores(inferred, episode)
    except MatchTimeout:  # if a time-out counted as a rejection, being slow would earn points
        return scores | {"timed_out": 1.0}


def classification_scores(inferred: Rule, episode: Episode) -> Scores:
    """Return `rule_recall`, `rule_rejection`, and their harmonic mean, `rule_score`."""
    recall = fmean(map(inferred.matches, episode.unseen))
    rejected = [not inferred.matches(text) for text in episode.near_misses]
    rejection = fmean(rejected) if rejected else 1.0
    both = float(harmonic_mean([recall, rejection]))
    return {"rule_recall": recall, "rule_rejection": rejection, "rule_score": both}
