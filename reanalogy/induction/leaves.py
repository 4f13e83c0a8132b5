"""Fits that have no parts: a repeated class, a fixed text, or a list of values."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from reanalogy.induction.charsets import (
    Charset,
    all_but,
    exactly,
    shape,
    tight_charsets,
    usual_charsets,
)
from reanalogy.induction.codes import Bounds, all_bounds, count_bits
from reanalogy.induction.fits import Column, Fit, repeated
from reanalogy.rules.syntax.tree import EMPTY, Node, Text, concat, either

_LETTER_BITS = math.log2(26)
_MANY_KINDS = 5  # of character: a column with more is free text

# The bits that it takes to state a repeated class, and to bound the length of words and numbers.
_RUN = 2.0
_FIXED_WORDS = 10.0
_BOUNDED_WORDS = 22.0
_BOUNDED_NUMBERS = 2.0
_NEEDED_PADDING = 4.0  # mixed white space is usually optional

# The rows that it takes to trust a list. The longer it is, the likelier it is to lack a value.
_ROWS_PER_WORD = 4.0
_ROWS_PER_NUMBER = 8.0
_ROWS_PER_RARITY = 12.0


class Runs:
    """Fits of one repeated class, such as `\\d{2,4}`, to a column."""

    def __init__(self, column: Column, any_script: bool = False) -> None:
        text = "".join(column)
        self._column = column
        self._kinds = kinds = Counter(shape(text))
        self._lengths = Counter(map(len, column))
        self._usual = usual_charsets(frozenset(text), any_script and "a" in kinds)
        self.is_free_text = len(kinds) > _MANY_KINDS
        self._is_words = self.is_free_text or kinds["a"] > 5 * kinds["0"]
        self._is_padding = text.isspace() and len(kinds) > 1
        self._is_numbers = kinds.keys() == {"0"} and not any(v[:1] == "0" != v for v in column)

    def fit(self, chars: Charset, bounds: Bounds) -> Fit:
        bits = _RUN + self._class_bits(chars) + self._length_bits(bounds)
        return Fit(self._column, bits, lambda: repeated(chars.node, *bounds))

    def best(self) -> Fit:
        bounds = min(all_bounds(self._lengths), key=self._length_bits)
        return self.fit(min(self._usual, key=self._class_bits), bounds)

    def every(self, delimiters: Iterable[str] = ()) -> Iterator[Fit]:
        """With the tight classes and bounds that only a counterexample would justify."""
        classes = self._usual + tight_charsets(frozenset("".join(self._column)))
        if self.is_free_text:
            classes += [all_but(kind) for kind in (*"0aA", *delimiters) if kind not in self._kinds]
        for chars in dict.fromkeys(classes):
            fits = {bounds: self.fit(chars, bounds) for bounds in all_bounds(self._lengths)}
            yield from fits.values()
            # A counterexample that is too long is no reason to refuse shorter values too.
            if len(self._lengths) == 1 and (width := max(self._lengths)) > 1:
                upper, fixed = fits[1, width], fits[width, width]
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
    """Whether it is one text that is surely fixed: punctuation, or words that recur in any case."""
    kinds = set(shape(column[0]))
    if "0" in kinds or (len(column) == 1 and not kinds.isdisjoint("aA")):
        return False
    return len(set(map(_folded, set(column)))) == 1


def constant(column: Column) -> Fit:
    bits = 1 + sum(_LETTER_BITS if char.isalpha() else 3 for char in column[0])
    return Fit(column, bits, lambda: _one_of(column))


def enumeration(values: Counter[str], rival: Fit) -> Fit:
    """A list of the values. It beats the best open-ended fit if new values have stopped coming."""
    return Fit(rival.column, rival.bits + list_bits(values), lambda: _one_of(values))


def list_bits(values: Counter[str]) -> float:
    """The evidence, in bits, that there are more values than these. Below zero, there are none.

    As Good and Turing found, the values that were seen only once or twice say the most.
    """
    counts: Counter[str] = Counter()
    for value, n in values.items():
        counts[_folded(value)] += n
    needed = 1.5 + _ROWS_PER_WORD * (len(counts) - 1) ** 2
    needed += _ROWS_PER_NUMBER * len(counts) * ("0" in shape("".join(values)))
    if len(counts) > 1 or values.total() == 1:
        needed += _ROWS_PER_RARITY * sum(1 / n**2 for n in counts.values())
    spelling = sum(4 + len(value) for value, n in counts.items() if n == 1)
    rows = values.total() + len(values) - len(counts)  # a word in another case counts twice
    return max(5 * math.log2(needed / rows) + spelling, -15)


def _folded(text: str) -> str:
    return text.lower() if len(text.lower()) == len(text) else text


def _one_of(values: Iterable[str]) -> Node:
    spellings: dict[str, set[str]] = {}
    for value in sorted(values):
        spellings.setdefault(_folded(value), set()).add(value)
    words = [seen for word, seen in spellings.items() if word]
    if not words:
        return EMPTY
    if len(words) > 1 and max(map(len, spellings)) == 1:
        tree: Node = exactly(set().union(*words)).node
    else:
        tree = either(map(_in_any_case, words))
    return repeated(tree, 0, 1) if "" in spellings else tree


def _in_any_case(spellings: set[str]) -> Node:
    """A word that comes in several cases may come in any."""
    if len(spellings) == 1:
        return Text(*spellings)
    letters = []
    for chars in zip(*spellings, strict=True):
        cases = {*chars, *(char.swapcase() for char in chars if len(char.swapcase()) == 1)}
        letters.append(exactly(cases).node if len(cases) > 1 else Text(*cases))
    return concat(letters)
