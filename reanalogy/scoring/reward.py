"""Rewards for an inferred rule: ReGPT's in reward training, and a stricter one for LLMs."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from statistics import fmean
from typing import NamedTuple

from reanalogy.rules import Dialect, MatchTimeout, Rule, RuleError, distinct_facts
from reanalogy.scoring.episodes import Episode, EpisodeSampler, rule_for
from reanalogy.scoring.metrics import classification_scores, read_rule, score_fact, score_rule

_DRAWS = 12


class Reward(NamedTuple):
    rule_score: float = 0.0
    novel_fact_score: float = 0.0  # the mean over several draws from the rule

    def total(self, fact_weight: float) -> float:
        """Mix the two. Alone, the first would favour wide rules, and the second narrow ones."""
        return (1 - fact_weight) * self.rule_score + fact_weight * self.novel_fact_score


class Task(NamedTuple):
    """An episode that has no held-out fact yet, so that it costs nothing to make."""

    pattern: str
    dialect: Dialect
    seed: int
    facts: tuple[str, ...]
    sampler: EpisodeSampler


def group_rewards(task: Task, patterns: Sequence[str | None]) -> list[Reward]:
    """Return a reward for each pattern, or none if the true rule has no fact left to test with."""
    truth = rule_for(task.pattern, task.dialect, task.sampler)
    if not (fresh := distinct_facts(truth, 1, Random(task.seed), exclude=task.facts)):
        return []
    episode = Episode(held_out=fresh[0], **task._asdict())
    return [reward(pattern, episode) for pattern in patterns]


def reward(pattern: str | None, episode: Episode) -> Reward:
    """Return the reward for a rule inferred from the episode's facts. An invalid one earns 0."""
    if not (rule := read_rule(pattern, episode.dialect, episode.sampler)):
        return Reward()
    novel = 0.0
    with suppress(RuleError):
        # Rival rules get the same random numbers, so that luck decides less between them.
        for draw in rule.sample(_DRAWS, Random(episode.seed)):
            novel += score_fact(draw, episode.rule, episode.shown)["novel_fact_score"] / _DRAWS
    return Reward(score_rule(rule, episode, ())["rule_score"], novel)


def strict_reward(pattern: str | None, dialect: Dialect, episode: Episode) -> float:
    """Return `rule_score`, times the share of decoys that the rule rejects.

    Decoys are false strings made of the facts' characters, so a rule with no structure accepts
    them. They aren't drawn from the inferred rule, since a model could steer those draws.
    """
    if not (rule := read_rule(pattern, dialect, episode.sampler)):
        return 0.0
    try:
        rule_score = classification_scores(rule, episode)["rule_score"]
        return rule_score * _decoy_rejection(rule, episode) if rule_score else 0.0
    except MatchTimeout:
        return 0.0


def _decoy_rejection(rule: Rule, episode: Episode) -> float:
    rng, alphabet = Random(episode.seed), "".join(episode.shown)
    scrambled = ["".join(rng.choices(alphabet, k=len(fact))) for fact in episode.unseen]
    decoys = [text for text in scrambled if not episode.rule.matches(text)]
    return fmean(not rule.matches(text) for text in decoys) if decoys else 1.0
