"""Regexes fitted to columns of strings, and their description length.

A fit's `bits` is the cost of stating the regex, plus the cost of stating the column once the regex
is known. A loose regex is cheap to state and explains little; a list of the values is the reverse.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from reanalogy.induction.charsets import Charset, all_but, shape, tight_charsets, usual_charsets
from reanalogy.rules.charclass import char_class
from reanalogy.rules.tree import Node, Repeat, Text, concat, either

Column = tuple[str, ...]  # what one part of a regex matches, in each example that reaches it
Bounds = tuple[int, int | None]

PART = 2.0
MID_WORD = 16.0
MID_NUMBER = 18.0
NARROW = 2.0
ALPHA = 3.0
BRANCH = 5.0
LONE = 6.0
OPTIONAL = 2.0
LOOP = 6.0
TWICE = 1.5
RANGE = 1.0
RANGE_WIDTH = 1.5
LOW = 1.0
LOW_EDGE = 4.0
FIXED_WORD = 7.0
LOOP_RANGE = 7.0
RANGE_EDGE = 6.0
NUM_FIXED = 2.0
CLOSED = 5.0
PER_WORD = 5.0
SINGLE = 4.0
LONG_SINGLE = 1.0
NUMBER_SIGHTINGS = 14.0


class Fit:
    """A regex that matches every string of a column. `join` builds it from its parts' regexes."""

    def __init__(
        self, column: Column, bits: float, join: Callable[..., Node], parts: Sequence["Fit"] = ()
    ) -> None:
        self.column = column
        self.parts = tuple(parts)
        self.bits = bits + sum(part.bits for part in parts)
        self._own_bits = bits
        self._join = join

    @cached_property
    def tree(self) -> Node:
        return self._join(*(part.tree for part in self.parts))

    def with_parts(self, parts: Sequence["Fit"]) -> "Fit":
        return Fit(self.column, self._own_bits, self._join, parts)

    def plus(self, bits: float) -> "Fit":
        return Fit(self.column, self._own_bits + bits, self._join, self.parts)


class Runs:
    """Fits of one repeated class, such as `\\d{2,4}`, to a column."""

    def __init__(self, column: Column, any_script: bool = False) -> None:
        self._column = column
        distinct = dict.fromkeys(column)
        self._chars = frozenset("".join(distinct))
        self._kinds = Counter(shape("".join(column)))
        self._usual = usual_charsets(self._chars, any_script and "a" in self._kinds)
        self._lengths = Counter(map(len, column))
        self._repeats = 0.0
        self._is_text = ("a" in self._kinds and "0" not in self._kinds) or len(self._kinds) > 6
        self._is_quantity = self._kinds.keys() == {"0"} and not any(
            v[:1] == "0" != v for v in distinct
        )
        # A word that recurs is stated once. A number gains nothing by it, or dates of one year
        # would look like a rule about that year.
        if len(distinct) < len(column) and "0" not in self._kinds:
            once = Counter(shape("".join(distinct)))
            saved = 4.7 * sum(self._kinds[kind] - once[kind] for kind in "aA")
            self._repeats = min(0.0, _recurrence_bits(Counter(column)) - saved)

    def fit(self, chars: Charset, bounds: Bounds) -> Fit:
        bits = self._class_bits(chars) + self._length_bits(bounds) + self._repeats
        return Fit(self._column, PART + bits, lambda: repeated(chars.node, *bounds))

    def best(self) -> Fit:
        classes = self._usual
        if len(self._chars) <= 6 and sum(self._kinds[k] for k in "aA") >= 6 * len(self._chars):
            classes = [*classes, *tight_charsets(self._chars)]
        bounds = min(_usual_bounds(self._lengths), key=self._length_bits)
        return self.fit(min(classes, key=self._class_bits), bounds)

    def every(self, delimiters: Iterable[str] = ()) -> Iterator[Fit]:
        classes = [*self._usual, *tight_charsets(self._chars)]
        if len(self._kinds) > 5:
            classes += [all_but(kind) for kind in (*"0aA", *delimiters) if kind not in self._kinds]
        for chars in dict.fromkeys(classes):
            for bounds in all_bounds(self._lengths):
                yield self.fit(chars, bounds)

    def _class_bits(self, chars: Charset) -> float:
        return chars.bits + chars.text_bits(self._kinds)

    def _length_bits(self, bounds: Bounds) -> float:
        bits = _count_bits(self._lengths, bounds)
        if bounds[1] not in (None, 1) and self._is_text:
            bits += FIXED_WORD if bounds[0] == bounds[1] else 30  # words have any length
        if bounds[1] and self._is_quantity:
            bits += NARROW / bounds[1]
        return bits


def constant(column: Column) -> Fit:
    """The one text that the column holds, in whichever cases it holds it."""
    bits = 1 + sum(4.7 if char.isalpha() else 3 for char in column[0])
    bits += sum(_choice_bits(Counter(chars).values()) for chars in zip(*column, strict=True)) / 2
    return Fit(column, bits, lambda: _one_of(column))


def enumeration(values: Counter[str], rival: Fit) -> Fit:
    """A list of the values. It beats the best open-ended fit if new values have stopped coming."""
    return Fit(rival.column, rival.bits + doubt(values), lambda: _one_of(values))


def doubt(values: Counter[str]) -> float:
    """The evidence, in bits, that there are more values than these. Below zero, there are none."""
    counts: Counter[str] = Counter()
    for value, n in values.items():
        counts[_folded(value)] += n
    singles = [value for value, n in counts.items() if n == 1]
    needed = 1.5 + PER_WORD * (len(counts) - 1) + 15 * len(singles)
    if "0" in shape("".join(values)):
        needed += NUMBER_SIGHTINGS * len(counts)
    bits = CLOSED * math.log2(needed / values.total())
    return max(bits + SINGLE * len(singles) + LONG_SINGLE * sum(map(len, singles)), -12)


def sequence(column: Column, *parts: Fit) -> Fit:
    bits = sum(_seam_bits(left.column, right.column) for left, right in pairwise(parts))
    return Fit(column, bits, lambda *trees: concat(trees), parts)


def union(column: Column, *parts: Fit) -> Fit:
    sizes = [len(part.column) for part in parts]
    bits = _choice_bits(sizes) + BRANCH * (len(parts) - 1) + LONE * sizes.count(1)
    return Fit(column, bits, lambda *trees: either(trees), parts)


def optional(column: Column, part: Fit) -> Fit:
    sizes = [len(part.column), len(column) - len(part.column)]
    return Fit(column, OPTIONAL + _choice_bits(sizes), lambda t: repeated(t, 0, 1), [part])


def loop(column: Column, counts: Counter[int], bounds: Bounds, separator: str, item: Fit) -> Fit:
    """A repeated item. With a separator, `counts` and `bounds` are those of the separator."""

    def join(tree: Node) -> Node:
        if separator:
            return concat([tree, repeated(concat([Text(separator), tree]), *bounds)])
        return repeated(tree, *bounds)

    bits = LOOP + 3 * len(separator) + _count_bits(counts, bounds)
    bits += LOOP_RANGE * (bounds[1] not in (None, bounds[0]))
    bits += TWICE * bool(separator) * _size(item)
    return Fit(column, bits, join, [item])


def _size(fit: Fit) -> int:
    return sum(1 + _size(part) for part in fit.parts)


def all_bounds(counts: Counter[int]) -> list[Bounds]:
    least, most = min(counts), max(counts)
    lows = dict.fromkeys([min(least, 1), least])
    return [(low, high) for low in lows for high in (None, most)]


def _usual_bounds(counts: Counter[int]) -> list[Bounds]:
    return [(low, high) for low, high in all_bounds(counts) if high or low <= 1]


def repeated(tree: Node, low: int, high: int | None) -> Node:
    if (low, high) == (0, 1) and isinstance(tree, Repeat) and tree.low <= 1:
        return Repeat(tree.body, 0, tree.high)
    return tree if low == high == 1 else Repeat(tree, low, high)


def _count_bits(counts: Counter[int], bounds: Bounds) -> float:
    """The cost of a quantifier, and of these counts under it."""
    low, high = bounds
    if low == high:
        return 0 if low == 1 else NUM_FIXED + math.log2(low + 1) / 2
    bits = 1.0
    if high not in (None, 1):  # a bound that few values reach is likely to be passed
        bits = RANGE + RANGE_EDGE / max(1, counts[high]) + RANGE_WIDTH * min(high - low, 4)
    if low > 1:
        bits += LOW + LOW_EDGE / max(1, counts[low])
    if high is not None and high - low <= 3:
        return bits + _choice_bits(counts.values(), high - low + 1)
    low = min(low, 1)
    # Any count may come, with odds that fall slowly, and one that has come is likely to again.
    nats = math.lgamma(ALPHA + counts.total()) - math.lgamma(ALPHA)
    for count, n in counts.items():
        prior = ALPHA * 5 / ((count - low + 5) * (count - low + 6))
        nats += math.lgamma(prior) - math.lgamma(prior + n)
    return bits + nats / math.log(2)


def _choice_bits(counts: Iterable[int], n_options: int = 0) -> float:
    """The Krichevsky-Trofimov code: the cost of choices whose odds are learnt along the way."""
    counts = list(counts)
    prior = (n_options or len(counts)) / 2
    nats = math.lgamma(prior + sum(counts)) - math.lgamma(prior)
    return (nats - sum(math.lgamma(0.5 + n) - math.lgamma(0.5) for n in counts)) / math.log(2)


def _recurrence_bits(values: Counter[str]) -> float:
    """The cost of saying which values are repeats, and of what: a Chinese restaurant process."""
    alpha = len(values)
    nats = math.lgamma(alpha + values.total()) - math.lgamma(alpha) - alpha * math.log(alpha)
    return (nats - sum(map(math.lgamma, values.values()))) / math.log(2)


def _seam_bits(left: Column, right: Column) -> float:
    """The cost of cutting values inside a number or a word."""
    seams = shape(" ".join([a[-1] + b[0] for a, b in zip(left, right, strict=True) if a and b]))
    inside = MID_NUMBER * seams.count("00") + MID_WORD * (seams.count("aa") + seams.count("AA"))
    return inside and inside / math.sqrt(
        len(seams) / 3 * (seams.count("00") + seams.count("aa") + seams.count("AA"))
    )


def is_constant(column: Column) -> bool:
    return len(set(map(_folded, set(column)))) == 1


def _folded(text: str) -> str:
    return text.lower() if len(text.lower()) == len(text) else text


def _one_of(values: Iterable[str]) -> Node:
    """One of the values. A word that comes in several cases may come in any."""
    spellings: dict[str, set[str]] = {}
    for value in sorted(values):
        spellings.setdefault(_folded(value), set()).add(value)
    if len(spellings) > 1 and all(len(word) == 1 and word.isascii() for word in spellings):
        return list(tight_charsets(frozenset(values)))[-1].node
    words = [_any_case(seen) for word, seen in spellings.items() if word]
    return repeated(either(words), "" not in spellings, 1) if words else concat([])


def _any_case(spellings: set[str]) -> Node:
    if len(spellings) == 1:
        return Text(*spellings)
    letters = []
    for chars in zip(*spellings, strict=True):
        cases = sorted({*chars, *(c.swapcase() for c in chars if len(c.swapcase()) == 1)})
        letters.append(char_class(f"[{''.join(cases)}]") if len(cases) > 1 else Text(*cases))
    return concat(letters)
