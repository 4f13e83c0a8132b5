"""The probability that a draw equals a given fact, which says how tightly the rule fits it.

It follows the outline, so it ignores assertions and the limit on a fact's length.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from reanalogy.rules.sampling.outline import REPEAT_CAP, outline
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import CharClass

Chances = dict[int, float]  # the chance of having drawn the fact up to each position

# The sampler never exceeds its cap or its pools, but people do, so that gets a small chance.
_BEYOND_THE_CAP = 0.3  # for each further repeat
_BEYOND_THE_POOL = 1e-3
_MIN_CHANCE = 1e-300


def log_likelihood(tree: ast.Node, facts: Iterable[str]) -> float:
    """Return the log-probability, in nats, of drawing the facts independently."""
    shape = outline(tree)
    each = (_advance(shape, {0: 1.0}, fact).get(len(fact), 0.0) for fact in facts)
    return sum(math.log(max(chance, _MIN_CHANCE)) for chance in each)


def _advance(node: ast.Node, chances: Chances, fact: str) -> Chances:
    match node:
        case ast.Literal(text):
            return {at + len(text): p for at, p in chances.items() if fact.startswith(text, at)}
        case CharClass():
            return {
                at + 1: p * chance
                for at, p in chances.items()
                if (chance := _chance(node, fact[at : at + 1]))
            }
        case ast.Concat(items):
            for item in items:
                chances = chances and _advance(item, chances, fact)
        case ast.Alternation(options):
            return _mixed((1 / len(options), _advance(option, chances, fact)) for option in options)
        case ast.Repeat():
            return _mixed(_repeats(node, chances, fact))
        case ast.Group(body):
            return _advance(body, chances, fact)
        case ast.Backref():
            return _advance(ast.ANY_TEXT, chances, fact)
    return chances


def _repeats(node: ast.Repeat, chances: Chances, fact: str) -> Iterable[tuple[float, Chances]]:
    """Yield the probability of each iteration count, and the positions that it leads to."""
    room = max(len(fact), REPEAT_CAP)  # any further repeats would be empty
    low = min(node.low, room + 1)
    most = max(low, REPEAT_CAP) if node.high is None else node.high
    for count in range(max(room, low) + 1):
        if count >= low:
            yield _BEYOND_THE_CAP ** max(count - most, 0) / (most - low + 1), chances
        if count == node.high or not (chances := _advance(node.body, chances, fact)):
            return


def _mixed(parts: Iterable[tuple[float, Chances]]) -> Chances:
    total: Chances = defaultdict(float)
    for weight, chances in parts:
        for at, chance in chances.items():
            total[at] += weight * chance
    return total


@lru_cache(maxsize=65536)
def _chance(chars: CharClass, char: str) -> float:
    if char not in chars:
        return 0.0
    drawn = not isinstance(chars.pool, str) or char in chars.pool
    return (1 if drawn else _BEYOND_THE_POOL) / len(chars.pool)
