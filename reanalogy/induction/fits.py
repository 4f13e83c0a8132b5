"""A regex fitted to a column of strings, and the ways to join such fits into larger ones.

A fit's `bits` is its description length: the cost of stating the regex, plus the cost of stating
the column once the regex is known. A loose regex is cheap to state, but explains little.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from reanalogy.induction.charsets import shape, squeezed
from reanalogy.induction.codes import Bounds, choice_bits, count_bits
from reanalogy.rules.syntax.tree import Node, Repeat, concat, either

Column = tuple[str, ...]  # what one part of a regex matches, in each example that reaches it

by_bits = attrgetter("bits")

# The bits that it takes to state each construct.
_CUT_IN_NUMBER = 25.0
_CUT_IN_WORD = 16.0
_BRANCH = 3.0
_LONE_BRANCH = 7.0  # more, for one that rests on a single value
_OPTIONAL = 2.0
_LOOP = 2.0
_LOOP_RANGE = 7.0
_SHORT_LOOP = 8.0  # two or three fields in every value are fields, and no list
_FORMAT = -1.5  # for each character, where every branch is a rigid format


class Fit:
    """A regex that matches every string of a column. `join` builds it from its parts' regexes."""

    def __init__(
        self, column: Column, bits: float, join: Callable[..., Node], parts: Sequence["Fit"] = ()
    ) -> None:
        self.column = column
        self.parts = tuple(parts)
        self.bits: float = bits + sum(map(by_bits, parts))
        self._own_bits = bits
        self._join = join

    @cached_property
    def tree(self) -> Node:
        return self._join(*(part.tree for part in self.parts))

    def with_parts(self, parts: Sequence["Fit"]) -> "Fit":
        return Fit(self.column, self._own_bits, self._join, parts)

    def with_leaves(self, change: Callable[["Fit"], "Fit"]) -> "Fit":
        if not self.parts:
            return change(self)
        return self.with_parts([part.with_leaves(change) for part in self.parts])

    def plus(self, bits: float) -> "Fit":
        return Fit(self.column, self._own_bits + bits, self._join, self.parts)


def joined(*trees: Node) -> Node:
    return concat(trees)


def repeated(tree: Node, low: int, high: int | None) -> Node:
    if (low, high) == (0, 1) and isinstance(tree, Repeat) and tree.low <= 1:
        return Repeat(tree.body, 0, tree.high)
    return tree if low == high == 1 else Repeat(tree, low, high)


def sequence(column: Column, *parts: Fit) -> Fit:
    bits = sum(_cut_bits(left.column, right.column) for left, right in pairwise(parts))
    return Fit(column, bits, joined, parts)


def union(column: Column, *parts: Fit) -> Fit:
    bits = choice_bits([len(part.column) for part in parts]) + _BRANCH * (len(parts) - 1)
    bits += _LONE_BRANCH * sum(len(set(part.column)) == 1 for part in parts)
    # Branches often differ in several places at once, which separate choices in a sequence miss.
    bits += _FORMAT * _format_length([part.column for part in parts]) * math.sqrt(len(column) / 6)
    return Fit(column, bits, lambda *trees: either(trees), parts)


def optional(column: Column, part: Fit) -> Fit:
    bits = _OPTIONAL + choice_bits([len(part.column), len(column) - len(part.column)])
    return Fit(column, bits, lambda tree: repeated(tree, 0, 1), [part])


def loop(column: Column, counts: Counter[int], bounds: Bounds, item: Fit, *separator: Fit) -> Fit:
    """A repeated item. With a separator, `counts` and `bounds` are those of the separator."""

    def join(tree: Node, *between: Node) -> Node:
        again = repeated(concat([*between, tree]), *bounds)
        return concat([tree, again]) if between else again

    bits = _LOOP + count_bits(counts, bounds) + _LOOP_RANGE * (bounds[1] not in (None, bounds[0]))
    bits += _SHORT_LOOP * (len(counts) == 1 and max(counts) < 3)
    return Fit(column, bits, join, [item, *separator])


def _cut_bits(left: Column, right: Column) -> float:
    """The cost of cutting values inside a number or a word. It grows with the share so cut."""
    seams = [a[-1] + b[0] for a, b in zip(left, right, strict=True) if a and b]
    kinds = shape("|".join(seams))
    in_numbers, in_words = kinds.count("00"), kinds.count("aa") + kinds.count("AA")
    bits = _CUT_IN_NUMBER * in_numbers + _CUT_IN_WORD * in_words
    return bits and bits / math.sqrt(len(seams) * (in_numbers + in_words))


def _format_length(branches: list[Column]) -> int:
    """The length of the shortest branch, if each is a code in a rigid format of its own."""
    for branch in branches:
        shapes = set(map(shape, branch))
        if len(branch) < 2 or len(shapes) > 1 or "0" not in shapes.pop():
            return 0
    differ = len({squeezed(branch[0]) for branch in branches}) == len(branches)
    return differ * min(len(branch[0]) for branch in branches)
