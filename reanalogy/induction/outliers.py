"""Finding the few values that don't belong in a column, such as a header or `N/A`."""

import re
from collections import Counter
from collections.abc import Sequence

_MIN_ROWS = 6
_LONG_COLUMN = 20  # from here on, a trait that all but a few values have is no accident
_MAX_STRAYS = 20
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


def strays(examples: Sequence[str]) -> tuple[str, ...]:
    """The distinct values that lack what nearly all the others have, in the order given."""
    counts = Counter(examples)
    if len(examples) < _MIN_ROWS:
        return ()
    traits = {value: _traits(value) for value in counts}
    few = min(_MAX_STRAYS, max(1, len(counts) // 15))
    holders = Counter(trait for held in traits.values() for trait in held)
    usual = {trait for trait, n in holders.items() if n >= max(2, len(counts) - few)}
    least = 1 if len(examples) >= _LONG_COLUMN else 2
    odd = [v for v in counts if len(usual - traits[v]) >= least and not _NUMBER.fullmatch(v)]
    return (
        tuple(odd) if len(odd) <= few and 5 * sum(counts[v] for v in odd) <= len(examples) else ()
    )


def _traits(value: str) -> set[str | int]:
    kinds = {
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c
        for c in set(value)
    }
    return {*kinds, len(value)}
