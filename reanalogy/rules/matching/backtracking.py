"""An upper bound on the backtracking of `re`, which gives the longest text that is safe for it."""

import math
from bisect import bisect_right
from functools import lru_cache, reduce
from operator import or_

from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import ASCII, BEYOND_ASCII, CharClass

_STEPS = 1e7  # a loose bound, so `re` takes milliseconds at worst
_LENGTHS = (0, 4, 8, 12, 16, 20, 24, 32, 48, 64, 128, 256, 1024, 4096, 65536, 2**20)

# FIRST and FOLLOW sets are bit masks: a bit for each probe, and one for the end of the pattern.
_PROBES = ASCII + BEYOND_ASCII
_END = 1 << len(_PROBES)
_ANY = 2 * _END - 1
_NOT_ASCII = _END - (1 << len(ASCII))


def safe_length(tree: ast.Node) -> int:
    """Return the longest text length that `re` matches quickly, or -1 if there is none."""
    safe = bisect_right(_LENGTHS, _STEPS, key=lambda length: _work(tree, _END, length)[1])
    return _LENGTHS[safe - 1] if safe else -1


def _work(node: ast.Node, follow: int, length: int) -> tuple[float, float]:
    """Return upper bounds on the ways in which a node can match, and on the steps to try them all.

    Where the next character decides a choice, the wrong options fail at once and aren't counted.
    """
    match node:
        case ast.Literal(text):
            return 1, 1 + len(text) / 8
        case ast.Concat(items):
            ways, steps = 1.0, 1.0
            for item in reversed(items):
                item_ways, item_steps = _work(item, follow, length)
                ways, steps = item_ways * ways, item_steps + item_ways * steps
                follow = _first(item, follow)
            return ways, steps
        case ast.Alternation() | ast.Conditional():
            parts = ast.children(node)
            each, costs = zip(*(_work(part, follow, length) for part in parts), strict=True)
            firsts = [_first(part, follow) for part in parts]
            deterministic = isinstance(node, ast.Conditional) or sum(firsts) == reduce(or_, firsts)
            return max(each) if deterministic else sum(each), sum(costs)
        case ast.Repeat(body, low, high):
            again = _first(body, follow)
            ways, steps = _work(body, follow if high == 1 else follow | again, length)
            width = ast.min_length(body)
            most = length // width if width else low + length + 1
            most = most if high is None else min(most, high)
            if ways == 1:
                return max(most - low, 0) + 1 if again & follow else 1, (most + 1) * steps
            paths = 2 * ways**most if most * math.log2(ways) < 100 else math.inf
            return paths, paths * steps
        case ast.Group(body):
            return _work(body, follow, length)
        case ast.Lookaround(body) | ast.Atomic(body):
            return 1, _work(body, _END, length)[1]
        case ast.Backref():
            return 1, length + 1
    return 1, 1


def _first(node: ast.Node, follow: int) -> int:
    """Return the FIRST set of a node, given the set that can `follow` it."""
    opening = _opening(node)
    return (opening - _END) | follow if opening & _END and opening != _ANY else opening


@lru_cache(maxsize=4096)
def _opening(node: ast.Node) -> int:
    """Return the FIRST set of a node with nothing after it."""
    match node:
        case ast.Literal(text):
            return 1 << ord(text[0]) if text[0].isascii() else _NOT_ASCII
        case CharClass():
            members = sum(1 << bit for bit, probe in enumerate(_PROBES) if probe in node)
            return members if node.written_in_ascii else members | _NOT_ASCII
        case ast.Concat(items):
            return reduce(lambda after, item: _first(item, after), reversed(items), _END)
        case ast.Alternation() | ast.Conditional():
            openings = [_opening(part) for part in ast.children(node)]
            # Several options that can be empty multiply the ways of failing.
            return _ANY if sum(bool(o & _END) for o in openings) > 1 else reduce(or_, openings)
        case ast.Repeat(body, low) if ast.min_length(body):
            return _opening(body) | (0 if low else _END)
        case ast.Group(body) | ast.Atomic(body):
            return _opening(body)
        case ast.Anchor():
            return _END
    return _ANY
