"""How long a text `re` can be trusted with, from an upper bound on its backtracking."""

import math
from bisect import bisect_right
from functools import lru_cache, reduce
from operator import or_

from reanalogy.rules.syntax.charclass import ASCII, BEYOND_ASCII, CharClass
from reanalogy.rules.syntax.tree import (
    Anchor,
    Atomic,
    Backref,
    Concat,
    Conditional,
    Either,
    Group,
    Look,
    Node,
    Repeat,
    Text,
    children,
    shortest,
)

_STEPS = 1e7  # a loose bound, so `re` takes milliseconds at worst
_LENGTHS = (0, 4, 8, 12, 16, 20, 24, 32, 48, 64, 128, 256, 1024, 4096, 65536, 2**20)

# What may come next is a bit mask: one bit for each probe, and one for the end of the pattern.
_PROBES = ASCII + BEYOND_ASCII
_END = 1 << len(_PROBES)
_ANY = 2 * _END - 1
_NOT_ASCII = _END - (1 << len(ASCII))


def safe_length(tree: Node) -> int:
    """-1 if even the empty text may be too much."""
    safe = bisect_right(_LENGTHS, _STEPS, key=lambda length: _work(tree, _END, length)[1])
    return _LENGTHS[safe - 1] if safe else -1


def _work(node: Node, follow: int, length: int) -> tuple[float, float]:
    """Bounds on the ways in which a node can match, and on the steps to try them all.

    Where the next character settles a choice, the wrong options fail at once and count as no way.
    """
    match node:
        case Text(text):
            return 1, 1 + len(text) / 8
        case Concat(items):
            ways, steps = 1.0, 1.0
            for item in reversed(items):
                item_ways, item_steps = _work(item, follow, length)
                ways, steps = item_ways * ways, item_steps + item_ways * steps
                follow = _first(item, follow)
            return ways, steps
        case Either() | Conditional():
            each, costs = zip(
                *(_work(part, follow, length) for part in children(node)), strict=True
            )
            firsts = [_first(part, follow) for part in children(node)]
            settled = isinstance(node, Conditional) or sum(firsts) == reduce(or_, firsts)
            return max(each) if settled else sum(each), sum(costs)
        case Repeat(body, low, high):
            again = _first(body, follow)
            ways, steps = _work(body, follow if high == 1 else follow | again, length)
            width = shortest(body)
            most = length // width if width else low + length + 1
            most = most if high is None else min(most, high)
            if ways == 1:
                return max(most - low, 0) + 1 if again & follow else 1, (most + 1) * steps
            paths = 2 * ways**most if most * math.log2(ways) < 100 else math.inf
            return paths, paths * steps
        case Group(body):
            return _work(body, follow, length)
        case Look(body) | Atomic(body):
            return 1, _work(body, _END, length)[1]
        case Backref():
            return 1, length + 1
    return 1, 1


def _first(node: Node, follow: int) -> int:
    """What may come next on entering a node."""
    opening = _opening(node)
    return (opening - _END) | follow if opening & _END and opening != _ANY else opening


@lru_cache(maxsize=4096)
def _opening(node: Node) -> int:
    """The same, for a node with nothing after it."""
    match node:
        case Text(text):
            return 1 << ord(text[0]) if text[0].isascii() else _NOT_ASCII
        case CharClass():
            members = sum(1 << bit for bit, probe in enumerate(_PROBES) if probe in node)
            return members if node.written_in_ascii else members | _NOT_ASCII
        case Concat(items):
            return reduce(lambda after, item: _first(item, after), reversed(items), _END)
        case Either() | Conditional():
            openings = [_opening(part) for part in children(node)]
            # Several options that can be empty multiply the ways of failing.
            return _ANY if sum(bool(o & _END) for o in openings) > 1 else reduce(or_, openings)
        case Repeat(body, low) if shortest(body):
            return _opening(body) | (0 if low else _END)
        case Group(body) | Atomic(body):
            return _opening(body)
        case Anchor():
            return _END
    return _ANY
