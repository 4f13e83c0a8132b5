"""Matching that always ends.

`re` can't be interrupted, so it gets only the texts on which it provably does little work. The
automaton gets the rest, and if that runs out of steps, the `regex` package with a time limit.
"""

import math
import re
from bisect import bisect_right
from functools import cached_property

from reanalogy.rules.automaton import Automaton
from reanalogy.rules.charclass import spell_ranges
from reanalogy.rules.errors import MatchTimeout
from reanalogy.rules.spelling import spell
from reanalogy.rules.threads import OutOfSteps
from reanalogy.rules.tree import (
    Anchor,
    Atomic,
    Backref,
    Both,
    Concat,
    Conditional,
    Either,
    Group,
    Look,
    Node,
    Not,
    Repeat,
    Text,
    children,
    has,
    shortest,
)

_BACKTRACKING_STEPS = 2e7  # a loose upper bound; `re` takes milliseconds at worst
_LENGTHS = (0, 4, 8, 12, 16, 20, 24, 32, 48, 64, 128, 256, 1024, 4096, 65536, 2**20)
_SECONDS = 0.25
_UNROLLED_NODES = 5000  # `regex` writes out counted repeats, which no time limit covers


class Matcher:
    def __init__(self, tree: Node, compiled: re.Pattern[str] | None) -> None:
        self.tree = tree
        if compiled is None and not has(tree, Both, Not):
            compiled = re.compile(spell(tree, lambda chars: chars.source))
        self.compiled = compiled

    @cached_property
    def safe_length(self) -> int:
        """`compiled` may be run on texts up to this long."""
        if self.compiled is None:
            return -1
        safe = bisect_right(_LENGTHS, _BACKTRACKING_STEPS, key=lambda n: _work(self.tree, n)[1])
        return _LENGTHS[safe - 1] if safe else -1

    def matches(self, text: str, *, whole: bool) -> bool:
        if self.compiled and len(text) <= self.safe_length:
            return (self.compiled.fullmatch if whole else self.compiled.match)(text) is not None
        try:
            return Automaton(self.tree, whole=whole).matches(text)
        except OutOfSteps:
            return self._matches_in_time(text, whole)

    def _matches_in_time(self, text: str, whole: bool) -> bool:
        import regex

        if self.compiled and _unrolled(self.tree) <= _UNROLLED_NODES:
            # Respelt, because `regex` has its own ideas about `{d}`, `[[:alpha:]]`, `\w` and `\s`.
            pattern = spell(self.tree, lambda chars: spell_ranges(chars.ranges))
            try:
                if len(pattern) <= 20 * _UNROLLED_NODES:
                    match = regex.fullmatch if whole else regex.match
                    return match(pattern, text, timeout=_SECONDS) is not None
            except (TimeoutError, RecursionError, regex.error):
                pass
        raise MatchTimeout(
            f"matching a text of {len(text):,} characters took too long; "
            "simplify the rule's nested repeats or backreferences"
        )


def _work(node: Node, length: int) -> tuple[float, float]:
    """Upper bounds on the ways in which a node can match, and on the steps to try them all."""
    match node:
        case Text(text):
            return 1, 1 + len(text) / 8
        case Concat(items):
            ways, steps = 1.0, 1.0
            for item in items:
                item_ways, item_steps = _work(item, length)
                ways, steps = ways * item_ways, steps + ways * item_steps
            return ways, steps
        case Either() | Conditional():
            parts = [_work(option, length) for option in children(node)]
            return sum(ways for ways, _ in parts), sum(steps for _, steps in parts)
        case Repeat(body, low, high):
            ways, steps = _work(body, length)
            width = shortest(body)
            most = length // width if width else low + length + 1
            most = most if high is None else min(most, high)
            if ways == 1:
                return max(most - low, 0) + 1, (most + 1) * steps
            paths = 2 * ways**most if most * math.log2(ways) < 100 else math.inf
            return paths, paths * steps
        case Group(body):
            return _work(body, length)
        case Look(body) | Atomic(body):
            return 1, _work(body, length)[1]
        case Backref():
            return 1, length + 1
        case Anchor():
            return 1, 2
    return 1, 1


def _unrolled(node: Node) -> int:
    copies = node.low + 1 if isinstance(node, Repeat) else 1
    return 1 + copies * sum(map(_unrolled, children(node)))
