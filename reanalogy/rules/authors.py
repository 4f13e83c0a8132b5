"""The sampler that the paper's authors released, written anew from a description of it.

Its facts are shorter than ours, are never checked, and don't always match their rule.
"""

import string
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from random import Random

from reanalogy.rules.errors import GaveUp, quoted
from reanalogy.rules.rule import MAX_LENGTH, Rule
from reanalogy.rules.syntax import tree
from reanalogy.rules.syntax.charclass import CharClass, characters, merged

_MOST_REPEATS = 5
_FEWEST_CHARACTERS = 2
_TRIES = 20  # for each fact
_MOST_PIECES = 1000  # in a draw; nested repeats of nothing would otherwise run for ever


class _Failed(Exception):
    """A draw that can't be finished."""


class AuthorsRule(Rule):
    """It matches as any `Rule` does, and samples as the authors did."""

    def sample(
        self, n: int = 1, seed: int | Random | None = None, max_length: int = MAX_LENGTH
    ) -> list[str]:
        """Up to `n` draws of 2 to `max_length` characters."""
        rng = seed if isinstance(seed, Random) else Random(seed)
        facts: list[str] = []
        failures = 0
        while len(facts) < n and failures < _TRIES * (len(facts) + 1):
            fact = _draw(self._matcher.tree, rng)
            if _FEWEST_CHARACTERS <= len(fact) <= max_length:
                facts.append(fact)
            else:
                failures += 1
        if n and not facts:
            raise GaveUp(f"the authors' sampler draws nothing from {quoted(self.pattern)}")
        return facts


def _draw(node: tree.Node, rng: Random) -> str:
    """Empty if the draw fails."""
    try:
        pieces = list(islice(_pieces(node, rng, {}), _MOST_PIECES))
    except _Failed:
        return ""
    return "".join(pieces) if len(pieces) < _MOST_PIECES else ""


def _pieces(node: tree.Node, rng: Random, groups: dict[int, str]) -> Iterator[str]:
    match node:
        case tree.Text(text):
            yield text
        case CharClass() if members := _members(node):
            yield rng.choice(members)
        case tree.Concat(items) if items:
            for item in items:
                yield from _pieces(item, rng, groups)
        case tree.Either(options) if options:
            yield from _pieces(rng.choice(options), rng, groups)
        case tree.Repeat(body, low, high) if counts := _counts(low, high):
            for _ in range(rng.choice(counts)):
                yield from _pieces(body, rng, groups)
        case tree.Group(body, index):
            pieces = list(islice(_pieces(body, rng, groups), _MOST_PIECES))
            groups[index] = "".join(pieces)
            yield from pieces
        case tree.Backref(index) if index in groups and len(groups[index]) <= MAX_LENGTH:
            yield groups[index]
        case tree.Conditional(index, yes, no):
            yield from _pieces(yes if index in groups else no, rng, groups)
        case tree.Atomic(body) | tree.Look(body, ahead=True, wanted=True):
            yield from _pieces(body, rng, groups)
        case tree.Concat() | tree.Look() | tree.Anchor():
            yield ""
        case _:
            raise _Failed


def _counts(low: int, high: int | None) -> range:
    """Never zero, so `?` gives one or two; and empty from `{6}` up."""
    most = _MOST_REPEATS if high is None else min(high, _MOST_REPEATS)
    return range(max(low, 1), max(most, 2) + 1)


@lru_cache(maxsize=16384)
def _members(chars: CharClass) -> Sequence[str]:
    """What a class names, and whatever else of it is in `string.printable`."""
    return characters(merged(chars.named + chars.among(string.printable)))
