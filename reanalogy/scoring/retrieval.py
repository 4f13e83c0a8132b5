"""The `retrieval` baseline: pure memory of the training rules."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from random import Random

from reanalogy.rules import Dialect, Rule, RuleError
from reanalogy.scoring.methods import BASELINE_MODEL, RETRIEVAL, Method
from reanalogy.scoring.protocol import Reply


class Retrieval:
    """A learner that answers with the one of `patterns` that fits the facts most tightly."""

    name = BASELINE_MODEL

    def __init__(self, patterns: Iterable[str], dialect: Dialect = "python") -> None:
        self.dialect = dialect
        self.methods = [Method(RETRIEVAL, "rule", self._reply)]
        self._rules: list[Rule] = []
        for pattern in patterns:
            with suppress(RuleError):
                self._rules.append(Rule(pattern, dialect))
        # An episode's longer prompts start with its shorter ones, and narrow their matches.
        self._matching = lru_cache(maxsize=256)(self._find_matching)

    def _reply(self, facts: tuple[str, ...], rng: Random) -> Reply:
        """Return the rule that is likeliest to draw the facts, or none if no rule matches them."""
        best, best_likelihood = None, -math.inf
        for rule in self._matching(facts):
            with suppress(RuleError):
                likelihood = 0.0
                for fact in facts:
                    likelihood += _log_likelihood(rule, fact)
                    if likelihood <= best_likelihood:  # more facts can only lower it
                        break
                else:
                    best, best_likelihood = rule.pattern, likelihood
        return Reply(rule=best)

    def _find_matching(self, facts: tuple[str, ...]) -> list[Rule]:
        if not facts:
            return self._rules
        return [rule for rule in self._matching(facts[:-1]) if _matches(rule, facts[-1])]


@lru_cache(maxsize=2**16)
def _log_likelihood(rule: Rule, fact: str) -> float:
    return rule.log_likelihood([fact])


def _matches(rule: Rule, fact: str) -> bool:
    try:
        return rule.matches(fact)
    except RuleError:
        return False
