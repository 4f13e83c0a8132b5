"""The probability that a draw equals a given fact, which says how tightly the rule fits it.

It follows the outline, so it ignores assertions and the limit on a fact's length.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from reanalogy.rules.errors import MatchTimeout
from reanalogy.rules.sampling.outline import REPEAT_CAP, outline
from reanalogy.rules.syntax import ast

Chances = dict[int, float]  # the chance of having drawn the fact up to each position

# The sampler never exceeds its cap or its pools, but people do, so that gets a small chance.
_BEYOND_THE_CAP = 0.3  # for each further repeat
_BEYOND_THE_POOL = 1e-3
_MIN_CHANCE = 1e-300

_DIRECT_STEPS = 2_000_000
_MAX_STEPS = 20_000_000  # a few seconds


def log_likelihood(tree: ast.Node, facts: Iterable[str]) -> float:
    """Return the log-probability, in nats, of drawing the facts independently."""
    shape = outline(tree)
    each = (_Forward(fact).advance(shape, {0: 1.0}).get(len(fact), 0.0) for fact in facts)
    return sum(math.log(max(chance, _MIN_CHANCE)) for chance in each)


class _Forward:
    """The forward algorithm on one fact. Nested repeats would take it exponential time.

    So after `_DIRECT_STEPS`, it computes each repeat once per start position, and reuses that.
    """

    def __init__(self, fact: str) -> None:
        self._fact = fact
        self._steps = 0
        self._memo: dict[tuple[ast.Repeat, int], Chances] = {}

    def advance(self, node: ast.Node, chances: Chances) -> Chances:
        """Return the chances after drawing the node."""
        fact = self._fact
        self._steps += 1 + len(chances)
        if self._steps > _MAX_STEPS:
            raise MatchTimeout("the likelihood took too long; use fewer repeats or shorter facts")
        match node:
            case ast.Literal(text):
                return {at + len(text): p for at, p in chances.items() if fact.startswith(text, at)}
            case ast.CharClass():
                return {
                    at + 1: p * chance
                    for at, p in chances.items()
                    if (chance := _chance(node, fact[at : at + 1]))
                }
            case ast.Concat(items):
                for item in items:
                    chances = chances and self.advance(item, chances)
            case ast.Alternation(options):
                return self._mix((1 / len(options), self.advance(one, chances)) for one in options)
            case ast.Repeat() if self._steps > _DIRECT_STEPS:
                return self._mix((p, self._memoized(node, at)) for at, p in chances.items())
            case ast.Repeat():
                return self._mix(self._by_count(node, chances))
            case ast.Group(body):
                return self.advance(body, chances)
            case ast.Backref():
                return self.advance(ast.ANY_TEXT, chances)
        return chances

    def _memoized(self, node: ast.Repeat, start: int) -> Chances:
        if (node, start) not in self._memo:
            self._memo[node, start] = self._mix(self._by_count(node, {start: 1.0}))
        return self._memo[node, start]

    def _by_count(self, node: ast.Repeat, chances: Chances) -> Iterable[tuple[float, Chances]]:
        """Yield the probability of each iteration count, and the positions that it leads to."""
        room = max(len(self._fact), REPEAT_CAP)  # any further repeats would be empty
        low = min(node.low, room + 1)
        most = max(low, REPEAT_CAP) if node.high is None else node.high
        for count in range(max(room, low) + 1):
            if count >= low:
                yield _BEYOND_THE_CAP ** max(count - most, 0) / (most - low + 1), chances
            if count == node.high or not (chances := self.advance(node.body, chances)):
                return

    def _mix(self, parts: Iterable[tuple[float, Chances]]) -> Chances:
        """Return the weighted sum of the parts."""
        total: Chances = defaultdict(float)
        for weight, chances in parts:
            self._steps += len(chances)
            for at, chance in chances.items():
                total[at] += weight * chance
        return total


@lru_cache(maxsize=65536)
def _chance(chars: ast.CharClass, char: str) -> float:
    if char not in chars:
        return 0.0
    drawn = not isinstance(chars.pool, str) or char in chars.pool
    return (1 if drawn else _BEYOND_THE_POOL) / len(chars.pool)
