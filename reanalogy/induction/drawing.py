"""A new fact on which the surviving rules agree."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

from reanalogy.induction.choosing import beliefs
from reanalogy.induction.verifying import Survivor, fits
from reanalogy.rules import distinct_facts

_DRAWS = 32  # from a rule of full weight, and from each of the two tightest


def agreed_fact(found: Sequence[Survivor], facts: Sequence[str], rng: Random) -> str | None:
    """The new draw that most rules accept. Among many such, it is the one most like the facts."""
    believed = beliefs(found)
    counts = {rule: 4 + int(_DRAWS * weight) for rule, weight in believed.items()}
    counts |= {one.rule: _DRAWS for one in sorted(found, key=lambda one: one.log_likelihood)[-2:]}
    draws = [d for rule, n in counts.items() for d in distinct_facts(rule, n, rng, exclude=facts)]
    votes = {one.rule: believed.get(one.rule, 0) + 1 / len(found) for one in found}
    pairs = {pair for fact in facts for pair in _pairs(fact)}
    kinds = {pair for fact in facts for pair in _pairs(_kinds(fact))}

    def support(draw: str) -> float:
        new_pairs = len(_pairs(draw) - pairs) / (len(draw) + 1)
        new_kinds = len(_pairs(_kinds(draw)) - kinds)
        agreement = sum(vote for rule, vote in votes.items() if fits(rule, [draw]))
        return agreement - 0.1 * new_pairs - 0.02 * new_kinds

    return max(dict.fromkeys(draws), key=support, default=None)


def _pairs(text: str) -> set[tuple[str, str]]:
    """Neighbours, the two ends included."""
    return set(pairwise(["", *text, ""]))


def _kinds(text: str) -> str:
    return "".join(
        "0" if c.isdigit() else "a" if c.islower() else "A" if c.isupper() else c for c in text
    )
