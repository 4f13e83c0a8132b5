"""Candidates that have no parts: a repeated class, a fixed text, or a list of values."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from reanalogy.induction import charsets
from reanalogy.induction.candidates import Candidate, Column, repeated
from reanalogy.induction.charsets import Charset, exactly, shape
from reanalogy.induction.code_lengths import Bounds, all_bounds, count_bits
from reanalogy.rules.syntax import ast

_LETTER_BITS = math.log2(26)
_MANY_KINDS = 5  # of character: a column with more is free text

# The cost in bits of a repeated class, and of bounding the length of words and numbers.
_RUN = 2.0
_FIXED_WORDS = 10.0
_BOUNDED_WORDS = 22.0
_BOUNDED_NUMBERS = 2.0
_NEEDED_PADDING = 4.0  # mixed white space is usually optional

# The rows that it takes to trust a list. The longer it is, the likelier it is to lack a value.
_ROWS_PER_WORD = 4.0
_ROWS_PER_NUMBER = 8.0
_ROWS_PER_RARITY = 12.0


class ClassRuns:
    """The candidates for a column that are one repeated class, such as `\\d{2,4}`."""

    def __init__(self, column: Column, any_script: bool) -> None:
        text = "".join(column)
        self._column = column
        self._kinds = kinds = Counter(shape(text))
        self._lengths = Counter(map(len, column))
        self._usual = charsets.usual(frozenset(text), any_script and "a" in kinds)
        self.is_free_text = len(kinds) > _MANY_KINDS
        self._is_words = self.is_free_text or kinds["a"] > 5 * kinds["0"]
        self._is_padding = text.isspace() and len(kinds) > 1
        self._is_numbers = kinds.keys() == {"0"} and not any(v[:1] == "0" != v for v in column)

    def candidate(self, chars: Charset, bounds: Bounds) -> Candidate:
        bits = _RUN + self._class_bits(chars) + self._length_bits(bounds)
        return Candidate(self._column, bits, lambda _: repeated(chars.node, *bounds))

    def best(self) -> Candidate:
        bounds = min(all_bounds(self._lengths), key=self._length_bits)
        return self.candidate(min(self._usual, key=self._class_bits), bounds)

    def candidates(self, delimiters: Iterable[str] = ()) -> Iterator[Candidate]:
        """Yield every candidate, even tight ones that only a counterexample would justify."""
        classes = self._usual + charsets.tight(frozenset("".join(self._column)))
        if self.is_free_text:
            absent = [kind for kind in (*"0aA", *delimiters) if kind not in self._kinds]
            classes += map(charsets.all_but, absent)
        for chars in dict.fromkeys(classes):
            found = {bounds: self.candidate(chars, bounds) for bounds in all_bounds(self._lengths)}
            yield from found.values()
            # A counterexample that is too long is no reason to refuse shorter values too.
            if len(self._lengths) == 1 and (width := max(self._lengths)) > 1:
                upper, fixed = found[1, width], found[width, width]
                yield upper.plus(fixed.bits - upper.bits - 0.1)

    def _class_bits(self, chars: Charset) -> float:
        return chars.bits + chars.text_bits(self._kinds)

    def _length_bits(self, bounds: Bounds) -> float:
        low, high = bounds
        bits = count_bits(self._lengths, bounds)
        if low and high is None and self._is_padding:
            bits += _NEEDED_PADDING
        if self._is_words and max(low, high or 0) > 1:
            return bits + (_FIXED_WORDS if low == high else _BOUNDED_WORDS)
        return bits + (_BOUNDED_NUMBERS / high if self._is_numbers and high else 0)


def is_constant(column: Column) -> bool:
    """Return whether the column is surely fixed text: punctuation, or a word that recurs."""
    kinds = set(shape(column[0]))
    if "0" in kinds or (len(column) == 1 and not kinds.isdisjoint("aA")):
        return False
    return len(set(map(_lowered, set(column)))) == 1


def constant(column: Column) -> Candidate:
    bits = 1 + sum(_LETTER_BITS if char.isalpha() else 3 for char in column[0])
    return Candidate(column, bits, lambda _: _one_of(column))


def enumeration(values: Counter[str], baseline: Candidate) -> Candidate:
    """Return a list of the values. It beats `baseline` if new values have stopped appearing."""
    return Candidate(baseline.column, baseline.bits + list_bits(values), lambda _: _one_of(values))


def list_bits(values: Counter[str]) -> float:
    """Return the evidence, in bits, that there are unseen values. Below zero, there are none.

    As in Good-Turing estimation, the values that were seen only once or twice count the most.
    """
    counts: Counter[str] = Counter()
    for value, n in values.items():
        counts[_lowered(value)] += n
    needed = 1.5 + _ROWS_PER_WORD * (len(counts) - 1) ** 2
    if "0" in shape("".join(values)):
        needed += _ROWS_PER_NUMBER * len(counts)
    if len(counts) > 1 or values.total() == 1:
        needed += _ROWS_PER_RARITY * sum(1 / n**2 for n in counts.values())
    text_bits = sum(4 + len(value) for value, n in counts.items() if n == 1)
    rows = values.total() + len(values) - len(counts)  # a word in another case counts twice
    return max(5 * math.log2(needed / rows) + text_bits, -15)


def _lowered(text: str) -> str:
    return text.lower() if len(text.lower()) == len(text) else text


def _one_of(values: Iterable[str]) -> ast.Node:
    variants: dict[str, set[str]] = {}
    for value in sorted(values):
        variants.setdefault(_lowered(value), set()).add(value)
    words = [seen for word, seen in variants.items() if word]
    if not words:
        return ast.EMPTY
    if len(words) > 1 and max(map(len, variants)) == 1:
        tree: ast.Node = exactly(set().union(*words)).node
    else:
        tree = ast.alternation(map(_case_insensitive, words))
    return repeated(tree, 0, 1) if "" in variants else tree


def _case_insensitive(variants: set[str]) -> ast.Node:
    """Return a tree for a word. One that appears in several cases may appear in any."""
    if len(variants) == 1:
        return ast.Literal(*variants)
    letters = []
    for chars in zip(*variants, strict=True):
        cases = {*chars, *(char.swapcase() for char in chars if len(char.swapcase()) == 1)}
        letters.append(exactly(cases).node if len(cases) > 1 else ast.Literal(*cases))
    return ast.concat(letters)
