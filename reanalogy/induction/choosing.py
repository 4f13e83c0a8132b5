"""Choosing among the rules that survive."""

import math
from collections.abc import Sequence
from random import Random

from reanalogy.induction.verifying import Survivor
from reanalogy.rules import Rule, distinct_facts
from reanalogy.scoring import Episode
from reanalogy.scoring.metrics import score_rule

# The model has seen some of the facts, so the likelihood in full would count them twice.
_TIGHTNESS = 0.5
_TEMPERATURE = 1.5
_VOTERS = 8

Beliefs = dict[Rule, float]  # weights that add up to 1, largest first


def beliefs(found: Sequence[Survivor]) -> Beliefs:
    scores = {s.rule: s.log_probability + _TIGHTNESS * s.log_likelihood for s in found}
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:_VOTERS]
    weights = {rule: math.exp((scores[rule] - scores[best[0]]) / _TEMPERATURE) for rule in best}
    return {rule: weight / sum(weights.values()) for rule, weight in weights.items()}


def ranked(believed: Beliefs, facts: tuple[str, ...]) -> list[Rule]:
    """By how well each would sort strings if the true rule were drawn from `believed`."""
    expected = dict.fromkeys(believed, 0.0)
    for voter, weight in believed.items():
        if weight > 0.01 and (fresh := distinct_facts(voter, 1, Random(0), exclude=facts)):
            episode = Episode(voter.pattern, voter.dialect, 0, facts, fresh[0])
            for rule in believed:
                expected[rule] += weight * score_rule(rule, episode, ())["rule_score"]
    return sorted(expected, key=expected.__getitem__, reverse=True)
