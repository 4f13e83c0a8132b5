"""Candidate regexes for a column of strings, scored by minimum description length.

A candidate's `bits` is the cost of encoding the regex, plus the cost of encoding the column given
the regex. A loose regex is cheap to encode, but explains little.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from reanalogy.induction.charsets import shape, short_shape
from reanalogy.induction.code_lengths import Bounds, choice_bits, count_bits
from reanalogy.rules.syntax import ast

Column = tuple[str, ...]  # what one part of a regex matches, in each example that reaches it
_Join = Callable[[list[ast.Node]], ast.Node]

by_bits = attrgetter("bits")

# The cost in bits of each construct.
_CUT_IN_NUMBER = 25.0
_CUT_IN_WORD = 16.0
_BRANCH = 3.0
_LONE_BRANCH = 7.0  # extra, for a branch with only one value
_OPTIONAL = 2.0
_LOOP = 2.0
_LOOP_RANGE = 7.0
_SHORT_LOOP = 8.0  # two or three fields in every value are seldom a list
_FORMAT = -1.5  # for each character, where every branch is a rigid format


class Candidate:
    """A regex that matches every string of a column. `join` builds its tree from its parts'."""

    def __init__(
        self, column: Column, bits: float, join: _Join, parts: Sequence["Candidate"] = ()
    ) -> None:
        self.column = column
        self.parts = tuple(parts)
        self.bits: float = bits + sum(map(by_bits, parts))
        self._own_bits = bits
        self._join = join

    @cached_property
    def tree(self) -> ast.Node:
        return self._join([part.tree for part in self.parts])

    def with_parts(self, parts: Sequence["Candidate"]) -> "Candidate":
        return Candidate(self.column, self._own_bits, self._join, parts)

    def with_atoms(self, change: Callable[["Candidate"], "Candidate"]) -> "Candidate":
        if not self.parts:
            return change(self)
        return self.with_parts([part.with_atoms(change) for part in self.parts])

    def plus(self, bits: float) -> "Candidate":
        return Candidate(self.column, self._own_bits + bits, self._join, self.parts)


def repeated(tree: ast.Node, low: int, high: int | None) -> ast.Node:
    if (low, high) == (0, 1) and isinstance(tree, ast.Repeat) and tree.low <= 1:
        return ast.Repeat(tree.body, 0, tree.high)
    return tree if low == high == 1 else ast.Repeat(tree, low, high)


def sequence(column: Column, *parts: Candidate) -> Candidate:
    bits = sum(_cut_bits(left.column, right.column) for left, right in pairwise(parts))
    return Candidate(column, bits, ast.concat, parts)


def union(column: Column, *parts: Candidate) -> Candidate:
    bits = choice_bits([len(part.column) for part in parts]) + _BRANCH * (len(parts) - 1)
    bits += _LONE_BRANCH * sum(len(set(part.column)) == 1 for part in parts)
    # Branches often differ in several places at once, which separate choices in a sequence miss.
    bits += _FORMAT * _format_length([part.column for part in parts]) * math.sqrt(len(column) / 6)
    return Candidate(column, bits, ast.alternation, parts)


def optional(column: Column, part: Candidate) -> Candidate:
    bits = _OPTIONAL + choice_bits([len(part.column), len(column) - len(part.column)])
    return Candidate(column, bits, lambda trees: repeated(trees[0], 0, 1), [part])


def loop(
    column: Column, counts: Counter[int], bounds: Bounds, item: Candidate, *separator: Candidate
) -> Candidate:
    """Repeat an item. With a separator, `counts` and `bounds` refer to the separator."""

    def join(trees: list[ast.Node]) -> ast.Node:
        again = repeated(ast.concat(reversed(trees)), *bounds)  # any separator, then the item
        return ast.concat([trees[0], again]) if separator else again

    bits = _LOOP + count_bits(counts, bounds)
    if bounds[1] not in (None, bounds[0]):
        bits += _LOOP_RANGE
    if len(counts) == 1 and max(counts) < 3:
        bits += _SHORT_LOOP
    return Candidate(column, bits, join, [item, *separator])


def _cut_bits(left: Column, right: Column) -> float:
    """Return the cost of cutting inside numbers or words, which grows with the share so cut."""
    seams = [a[-1] + b[0] for a, b in zip(left, right, strict=True) if a and b]
    kinds = shape("|".join(seams))
    in_numbers, in_words = kinds.count("00"), kinds.count("aa") + kinds.count("AA")
    bits = _CUT_IN_NUMBER * in_numbers + _CUT_IN_WORD * in_words
    return bits and bits / math.sqrt(len(seams) * (in_numbers + in_words))


def _format_length(branches: list[Column]) -> int:
    """Return the shortest branch's length if each has a rigid format of its own, and else 0."""
    for branch in branches:
        shapes = set(map(shape, branch))
        if len(branch) < 2 or len(shapes) > 1 or "0" not in shapes.pop():
            return 0
    differ = len({short_shape(branch[0]) for branch in branches}) == len(branches)
    return min(len(branch[0]) for branch in branches) if differ else 0
