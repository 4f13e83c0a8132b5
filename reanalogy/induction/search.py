"""The recursive search for the candidate with the least description length."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from operator import itemgetter

from reanalogy.induction.atoms import ClassRuns, constant, enumeration, is_constant
from reanalogy.induction.candidates import Candidate, Column, by_bits
from reanalogy.induction.charsets import charset, shape
from reanalogy.induction.splits import Split, cut, loops, splits
from reanalogy.rules.matching.backtracking import safe_length
from reanalogy.rules.syntax import ast

_BREADTH = (4, 2, 2, 1)  # how many splits are followed, at each depth
_SLACK = 25  # bits by which a split may look worse than none, before its parts are split too
_MAX_EFFORT = 500  # columns looked at, or fewer long ones. It bounds the time, and is repeatable.
_SAFE_LENGTH = 48  # of a text, up to which `re` must be sure to match a rule quickly
_PART_PER_ROW = 0.3  # bits
_END = 4.0  # bits that it takes to single out a first or last character
_END_LETTERS = 20.0  # and to list the letters that stand there
_OPEN_PART = 4.0  # bits by which a list of numbers, or of three or more values, loses to its shape

_FOREIGN_LETTER = re.compile(r"[^\W\d\0-\x7f]")
_NUMBER = re.compile(r"(?<![^\W_])\d(?!x)|\d\d")  # but not the digit of mp3 or 0x


class Search:
    """Finds and caches the candidates for one set of examples, and for its parts."""

    def __init__(self, examples: Column) -> None:
        self.any_script = bool(_FOREIGN_LETTER.search("".join(examples)))
        self._delimiters = sorted(set.intersection(*(set(shape(e)) for e in examples)) - set("0aA"))
        # Real values are not independent draws, so in many of them any detail would pay its way.
        self._part_bits = _PART_PER_ROW * max(3, len(examples) - 6)
        self.longest = max(_SAFE_LENGTH, *map(len, examples))
        self._found: dict[Column, list[Candidate]] = {}
        self._effort = 0.0
        self.class_runs = cache(lambda column: ClassRuns(column, self.any_script))
        self.unsplit = cache(self._unsplit)
        self.alternatives = cache(self._alternatives)
        self._splits = cache(self._ranked_splits)

    def candidates(self, column: Column, depth: int = 0) -> list[Candidate]:
        """Return a few candidates, best first. The search narrows as `depth` grows."""
        if is_constant(column):
            return [self.unsplit(column)]
        if column not in self._found:
            found = [self.unsplit(column)]
            limit = found[0].bits + _SLACK / (1 + depth)
            promising = self._splits(column)[: _BREADTH[min(depth, len(_BREADTH) - 1)]]
            found += [self._follow(split, depth) for rough, split in promising if rough < limit]
            for split in loops(column) if self._effort <= _MAX_EFFORT else ():
                if self._rough_bits(split) < found[0].bits + _SLACK:
                    found.append(self._follow(split, depth).with_atoms(self._as_numbers))
            found.sort(key=by_bits)
            while not self.is_safe(found[0]):
                del found[0]
            self._found[column] = sorted([*found, _listed(found[0])], key=by_bits)
        return self._found[column]

    def literal(self, column: Column) -> Candidate:
        """Return the candidate that lists the column's values."""
        best = self.candidates(column, 3)[0]
        return best if is_constant(column) else _listed(best)

    def is_safe(self, candidate: Candidate) -> bool:
        """Return whether `re` matches it quickly. A slow rule would be a trap for its user."""
        return not candidate.parts or safe_length(candidate.tree) >= self.longest

    def with_part_cost(self, candidate: Candidate) -> Candidate:
        """Add the cost of its parts to a newly joined candidate."""
        return candidate.plus(self._part_bits * max(1, len(candidate.parts) - 1))

    def _unsplit(self, column: Column) -> Candidate:
        self._effort += 1 + sum(map(len, column)) / 200
        return constant(column) if is_constant(column) else self.class_runs(column).best()

    def _ranked_splits(self, column: Column) -> list[tuple[float, Split]]:
        """Return each split with its cost if its parts are split no further, cheapest first."""
        if self._effort > _MAX_EFFORT:
            return []
        found = [(self._rough_bits(split), split) for split in splits(column, self.any_script)]
        return sorted(found, key=itemgetter(0))

    def _rough_bits(self, split: Split) -> float:
        return split.join(*map(self.unsplit, split.columns)).bits

    def _follow(self, split: Split, depth: int) -> Candidate:
        parts = [self.candidates(part, depth + 1)[0] for part in split.columns]
        return self.with_part_cost(split.join(*parts))

    def _as_numbers(self, candidate: Candidate) -> Candidate:
        """Widen single digits to `\\d+`, since people write 1,2,3 for any list of numbers."""
        if set(map(shape, candidate.column)) != {"0"}:
            return candidate
        numbers = self.class_runs(candidate.column).candidate(charset(r"\d"), (1, None))
        return numbers.plus(candidate.bits - numbers.bits)

    def _alternatives(self, column: Column) -> list[Candidate]:
        """Return many candidates, with tight ones that only a counterexample would justify."""
        if is_constant(column):
            return []
        found = [*self.candidates(column, 2), *self.class_runs(column).candidates(self._delimiters)]
        if self._effort <= 2 * _MAX_EFFORT:
            further = [split for _, split in self._splits(column)[:4]]
            found += [self._follow(split, 2) for split in (*further, *loops(column, tight=True))]
            found += map(self.with_part_cost, self._by_ends(column))
        return found

    def _by_ends(self, column: Column) -> Iterator[Candidate]:
        """Yield candidates that narrow only the first or last character, like `[1-9]\\d*`."""
        if not all(column) or max(map(len, column)) == 1 or self.class_runs(column).is_free_text:
            return
        first, rest = cut(column, [1] * len(column))
        for head in self.class_runs(first).candidates():
            yield Candidate(column, _end_bits(first), ast.concat, [head, self.unsplit(rest)])
        rest, last = cut(column, [len(value) - 1 for value in column])
        for tail in self.class_runs(last).candidates():
            yield Candidate(column, _end_bits(last), ast.concat, [self.unsplit(rest), tail])


def _end_bits(ends: Column) -> float:
    """Return the cost of narrowing one end. Words share first and last letters by chance."""
    are_letters = len(set(ends)) > 1 and set(shape("".join(ends))) == {"a"}
    return _END + _END_LETTERS if are_letters else _END


def _listed(baseline: Candidate) -> Candidate:
    """Return a list of a part's values. Long or numeric lists, like months, are likely partial."""
    values = Counter(baseline.column)
    candidate = enumeration(values, baseline)
    if len(set(map(str.lower, values))) > 2 or _NUMBER.search(" ".join(values)):
        return candidate.plus(max(0, baseline.bits + _OPEN_PART - candidate.bits))
    return candidate
