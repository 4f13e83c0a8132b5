"""Finding the few values that don't belong in a column, such as a header or `N/A`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from reanalogy.induction.charsets import shape
from reanalogy.induction.fits import doubt
from reanalogy.induction.search import Search
from reanalogy.induction.writing import written
from reanalogy.rules import Rule

_MIN_ROWS = 6
_LONG_COLUMN = 15  # from here on, a trait that all but a few values share is no accident
_MAX_STRAYS = 20
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_EVERYDAY = frozenset("0aA -.,'")  # a value may be the only one with these, and still belong


def strays(examples: Sequence[str]) -> tuple[str, ...]:
    """The distinct values that are unlike nearly all the others, in the order given."""
    counts = Counter(examples)
    if len(examples) < _MIN_ROWS:
        return ()
    few = min(_MAX_STRAYS, max(1, len(counts) // 12))
    odd = _of_another_shape(counts, few)
    if 0 < len(odd) <= few and 5 * sum(counts[value] for value in odd) <= len(examples):
        rest = tuple(islice((value for value in counts if value not in odd), 20))
        rule = Rule(written(Search(rest).fits(rest)[0].tree))
        if found := tuple(value for value in odd if not rule.matches(value)):
            return found
    return _beyond_the_categories(counts)


def _of_another_shape(counts: Counter[str], few: int) -> list[str]:
    """Values that lack the kinds of character or the length of the others, or have odd marks."""
    outlines = [(frozenset(shape(value)), len(value)) for value in counts]
    holders: Counter[str | int] = Counter()
    for (kinds, length), n in Counter(outlines).items():
        holders.update(dict.fromkeys([*kinds, length], n))
    usual = {trait for trait, n in holders.items() if n >= max(2, len(counts) - few)}
    rare = {trait for trait, n in holders.items() if n <= few < len(counts) - n}

    def is_odd(kinds: frozenset[str], length: int) -> bool:
        lacking = usual - kinds - {length}
        if counts.total() < _LONG_COLUMN:
            return len(lacking) > 1 and len(lacking) + len(rare & kinds) > 2
        if "0" in kinds:  # numbers and codes do come in rare lengths
            return any(isinstance(trait, str) for trait in lacking)
        return bool(lacking or (length <= 4 and rare & kinds - _EVERYDAY))

    odd_outlines = {outline for outline in set(outlines) if is_odd(*outline)}
    odd = [
        value for value, outline in zip(counts, outlines, strict=True) if outline in odd_outlines
    ]
    if odd and sum(not _NUMBER.fullmatch(value) for value in counts) <= few:
        return [value for value in odd if not _NUMBER.fullmatch(value)]
    return odd


def _beyond_the_categories(counts: Counter[str]) -> tuple[str, ...]:
    """A value that comes once, where all the others come often enough to be listed."""
    once = [value for value, n in counts.items() if n == 1]
    if len(once) != 1 or counts.total() < _LONG_COLUMN:
        return ()
    rest = Counter({value: n for value, n in counts.items() if n > 1})
    return tuple(once) if min(rest.values()) > 2 and doubt(rest) < 0 else ()
