"""The sampler that the paper's authors released, written anew from a description of it.

Its facts are shorter than ours, are never checked, and don't always match their rule.
"""

import string
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from random import Random

from reanalogy.rules.errors import GaveUp
from reanalogy.rules.rule import MAX_LENGTH, Rule
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import CharClass, characters
from reanalogy.rules.syntax.ranges import merged

_MAX_REPEATS = 5
_MIN_LENGTH = 2
_TRIES = 20  # for each fact
_MAX_PIECES = 1000  # in a draw; nested repeats of nothing would otherwise run for ever


class AuthorsRule(Rule):
    """A rule that matches as usual, and samples as the paper's authors did."""

    def _draw(self, n: int, rng: Random, max_length: int) -> list[str]:
        """Return up to `n` draws of 2 to `max_length` characters."""
        facts: list[str] = []
        failures = 0
        while len(facts) < n and failures < _TRIES * (len(facts) + 1):
            fact = _draw_one(self.tree, rng)
            if _MIN_LENGTH <= len(fact) <= max_length:
                facts.append(fact)
            else:
                failures += 1
        if n and not facts:
            raise GaveUp("the authors' sampler draws nothing from it")
        return facts


def _draw_one(node: ast.Node, rng: Random) -> str:
    """Return one draw, which is empty if it fails."""
    try:
        pieces = list(islice(_pieces(node, rng, {}), _MAX_PIECES))
    except GaveUp:
        return ""
    return "".join(pieces) if len(pieces) < _MAX_PIECES else ""


def _pieces(node: ast.Node, rng: Random, groups: dict[int, str]) -> Iterator[str]:
    match node:
        case ast.Literal(text):
            yield text
        case CharClass() if members := _members(node):
            yield rng.choice(members)
        case ast.Concat(items) if items:
            for item in items:
                yield from _pieces(item, rng, groups)
        case ast.Alternation(options):
            yield from _pieces(rng.choice(options), rng, groups)
        case ast.Repeat(body, low, high) if counts := _counts(low, high):
            for _ in range(rng.choice(counts)):
                yield from _pieces(body, rng, groups)
        case ast.Group(body, index):
            pieces = list(islice(_pieces(body, rng, groups), _MAX_PIECES))
            groups[index] = "".join(pieces)
            yield from pieces
        case ast.Backref(index) if index in groups and len(groups[index]) <= MAX_LENGTH:
            yield groups[index]
        case ast.Conditional(index, yes, no):
            yield from _pieces(yes if index in groups else no, rng, groups)
        case ast.Atomic(body) | ast.Lookaround(body, ahead=True, positive=True):
            yield from _pieces(body, rng, groups)
        case ast.Concat() | ast.Lookaround() | ast.Anchor():
            yield ""
        case _:
            raise GaveUp


def _counts(low: int, high: int | None) -> range:
    """Return the iteration counts. They are never zero, so `?` gives 1 or 2; `{6}` has none."""
    most = _MAX_REPEATS if high is None else min(high, _MAX_REPEATS)
    return range(max(low, 1), max(most, 2) + 1)


@lru_cache(maxsize=16384)
def _members(chars: CharClass) -> Sequence[str]:
    """Return the characters that a class lists, and its other members in `string.printable`."""
    return characters(merged(chars.named + chars.among(string.printable)))
