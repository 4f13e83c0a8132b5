"""The chance that a rule's draw is a given fact, which says how tightly the rule fits it.

It follows the outline, so it ignores assertions and the limit on a fact's length.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from reanalogy.rules.sampling.outline import REPEAT_CAP, outline
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import ANY_TEXT, Backref, Concat, Either, Group, Node, Repeat, Text

Reach = dict[int, float]  # the chance of having drawn the fact up to each place

# The sampler never exceeds its cap or its pools, but people do, so that is only made unlikely.
_BEYOND_THE_CAP = 0.3  # for each further repeat
_BEYOND_THE_POOL = 1e-3
_LEAST = 1e-300


def log_likelihood(tree: Node, facts: Iterable[str]) -> float:
    """In nats, of independent draws."""
    shape = outline(tree)
    chances = (_follow(shape, {0: 1.0}, fact).get(len(fact), 0.0) for fact in facts)
    return sum(math.log(max(chance, _LEAST)) for chance in chances)


def _follow(node: Node, reach: Reach, fact: str) -> Reach:
    match node:
        case Text(text):
            return {at + len(text): p for at, p in reach.items() if fact.startswith(text, at)}
        case CharClass():
            return {
                at + 1: p * chance
                for at, p in reach.items()
                if (chance := _chance(node, fact[at : at + 1]))
            }
        case Concat(items):
            for item in items:
                reach = reach and _follow(item, reach, fact)
        case Either(options):
            return _mixed((1 / len(options), _follow(option, reach, fact)) for option in options)
        case Repeat():
            return _mixed(_repeats(node, reach, fact))
        case Group(body):
            return _follow(body, reach, fact)
        case Backref():
            return _follow(ANY_TEXT, reach, fact)
    return reach


def _repeats(node: Repeat, reach: Reach, fact: str) -> Iterable[tuple[float, Reach]]:
    """The chance of each count, and where it leads."""
    room = max(len(fact), REPEAT_CAP)  # any further repeats would be empty
    low = min(node.low, room + 1)
    most = max(low, REPEAT_CAP) if node.high is None else node.high
    for count in range(max(room, low) + 1):
        if count >= low:
            yield _BEYOND_THE_CAP ** max(count - most, 0) / (most - low + 1), reach
        if count == node.high or not (reach := _follow(node.body, reach, fact)):
            return


def _mixed(parts: Iterable[tuple[float, Reach]]) -> Reach:
    total: Reach = defaultdict(float)
    for weight, reach in parts:
        for at, chance in reach.items():
            total[at] += weight * chance
    return total


@lru_cache(maxsize=65536)
def _chance(chars: CharClass, char: str) -> float:
    if char not in chars:
        return 0.0
    drawn = not isinstance(chars.pool, str) or char in chars.pool
    return (1 if drawn else _BEYOND_THE_POOL) / len(chars.pool)
