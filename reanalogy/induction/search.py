"""The search for the fit of least description length, from the whole column down to its parts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from operator import attrgetter, itemgetter

from reanalogy.induction.charsets import shape
from reanalogy.induction.fits import Column, Fit, Runs, constant, enumeration, is_constant, sequence
from reanalogy.induction.splits import Split, cut, splits
from reanalogy.rules.backtracking import safe_length

by_bits = attrgetter("bits")

BREADTH = (4, 2, 2, 1)  # how many splits are followed, at each depth
SLACK = 25  # bits by which a split may look worse than no split, before its parts are fitted
PER_ROW = 0.3
MAX_EFFORT = 60_000  # characters of the columns that are split, which bounds the time
_FOREIGN_LETTER = re.compile(r"[^\W\d\0-\x7f]")


class Search:
    """Fits for one set of examples and for its parts, each found once."""

    def __init__(self, examples: Column) -> None:
        self._any_script = bool(_FOREIGN_LETTER.search("".join(examples)))
        # Real values are no independent draws, so in many of them any detail would pay its way.
        self._part_bits = PER_ROW * len(examples)
        self._delimiters = sorted(set.intersection(*(set(shape(e)) for e in examples)) - set("0aA"))
        self._longest = max(24, *map(len, examples))
        self._found: dict[Column, list[Fit]] = {}
        self._effort = 0
        self.runs = cache(lambda column: Runs(column, self._any_script))
        self.unsplit = cache(self._unsplit)
        self._splits = cache(self._splits_by_promise)
        self.alternatives = cache(self._alternatives)

    def fits(self, column: Column, depth: int = 0) -> list[Fit]:
        """A few fits, best first."""
        if column not in self._found:
            found = [self.unsplit(column)]
            if not _is_literal(column):
                for rough, split in self._splits(column)[: BREADTH[min(depth, len(BREADTH) - 1)]]:
                    if rough < found[0].bits + SLACK / (1 + depth):
                        found.append(self._follow(split, depth))
                found.sort(key=by_bits)
                while len(found) > 1 and not self.is_safe(found[0]):
                    del found[0]
                found.append(enumeration(Counter(column), found[0]))
            self._found[column] = sorted(found, key=by_bits)
        return self._found[column]

    def literal(self, column: Column) -> Fit:
        if _is_literal(column):
            return constant(column)
        return enumeration(Counter(column), self.fits(column, 3)[0])

    def is_safe(self, fit: Fit) -> bool:
        """Whether `re` can't backtrack for long on it, which would be a trap for its user."""
        return not fit.parts or safe_length(fit.tree) >= self._longest

    def priced(self, fit: Fit) -> Fit:
        return fit.plus(self._part_bits * max(1, len(fit.parts) - 1))

    def _alternatives(self, column: Column) -> list[Fit]:
        """Many fits, with tight ones that only a counterexample would justify."""
        if _is_literal(column):
            return self.fits(column)
        further = [self._follow(split, 2) for _, split in self._splits(column)[:4]]
        return [
            *self.fits(column, 2),
            *further,
            *self.runs(column).every(self._delimiters),
            *self._by_ends(column),
        ]

    def _unsplit(self, column: Column) -> Fit:
        self._effort += 100 + sum(map(len, column)) // 2
        return constant(column) if _is_literal(column) else self.runs(column).best()

    def _follow(self, split: Split, depth: int) -> Fit:
        return self.priced(split.join(*(self.fits(part, depth + 1)[0] for part in split.columns)))

    def _splits_by_promise(self, column: Column) -> Sequence[tuple[float, Split]]:
        """Each split, with its cost if its parts are split no further."""
        if self._effort > MAX_EFFORT:
            return []
        rough = [
            (split.join(*map(self.unsplit, split.columns)).bits, split)
            for split in splits(column, self._any_script)
        ]
        return sorted(rough, key=itemgetter(0))

    def _by_ends(self, column: Column) -> Iterator[Fit]:
        """Fits that narrow the first or the last character alone, as `[1-9]\\d*` does."""
        if not all(column) or max(map(len, column)) == 1 or len(set(shape("".join(column)))) > 5:
            return
        first, rest = cut(column, [1] * len(column))
        for head in self.runs(first).every():
            yield self.priced(sequence(column, head, self.unsplit(rest)))
        rest, last = cut(column, [len(value) - 1 for value in column])
        for tail in self.runs(last).every():
            yield self.priced(sequence(column, self.unsplit(rest), tail))


def _is_literal(column: Column) -> bool:
    """Whether it is one text that is surely fixed: punctuation, or words that recur."""
    kinds = set(shape(column[0]))
    sure = "0" not in kinds and (len(column) > 1 or kinds.isdisjoint("aA"))
    return sure and is_constant(column)
