"""The cost in bits of counts and choices. Each code is adaptive: it learns its odds as it goes."""

from collections import Counter
from collections.abc import Collection
from math import lgamma, log, log2

Bounds = tuple[int, int | None]  # of a quantifier

# The cost in bits of a quantifier. A bound costs more when few values reach it.
_FIXED = 1.0
_UPPER = -1.0
_UPPER_EDGE = 4.0
_LOWER = 3.0
_LOWER_EDGE = 4.0
_WIDTH = 1.5
_GAP = 4.0  # for each count in a range that no value has

_WIDEST = 3  # a wider range is seldom meant, so it gains nothing over an open one
_CONCENTRATION = 6.0  # how readily an open quantifier gives a count that it hasn't given yet


def all_bounds(counts: Counter[int]) -> list[Bounds]:
    """Return the quantifiers that allow these counts: open or closed, at each end."""
    lows = dict.fromkeys([min(*counts, 1), min(counts)])
    return [(low, high) for low in lows for high in (None, max(counts))]


def count_bits(counts: Counter[int], bounds: Bounds) -> float:
    """Return the cost of a quantifier, and of these counts under it."""
    low, high = bounds
    if low == high:
        return 0 if low == 1 else _FIXED + log2(low + 1) / 2
    bits = 1.0
    if high is not None and high > 1:
        bits = _UPPER + _UPPER_EDGE / max(1, counts[high]) + _WIDTH * min(high - low, _WIDEST + 1)
    if low > 1:
        bits += _LOWER + _LOWER_EDGE / max(1, counts[low])
    if high is None or high - low > _WIDEST:
        return bits + _open_count_bits(counts, min(low, 1))
    unseen = high - low + 1 - len(counts)
    return bits + _GAP * max(0, unseen - (low <= 1)) + choice_bits(counts.values(), high - low + 1)


def choice_bits(counts: Collection[int], n_options: int = 0) -> float:
    """Return the Krichevsky-Trofimov code length, given how often each option was chosen."""
    prior = (n_options or len(counts)) / 2
    nats = lgamma(prior + sum(counts)) - lgamma(prior)
    return (nats - sum([lgamma(0.5 + n) - lgamma(0.5) for n in counts])) / log(2)


def _open_count_bits(counts: Counter[int], low: int) -> float:
    """Return the cost of the counts under a Dirichlet process with a heavy-tailed base."""
    total = sum(counts.values())
    scale = 2 + sum([count * n for count, n in counts.items()]) / total
    nats = lgamma(_CONCENTRATION + total) - lgamma(_CONCENTRATION)
    for count, n in counts.items():
        prior = _CONCENTRATION * scale / ((count - low + scale) * (count - low + scale + 1))
        nats += lgamma(prior) - lgamma(prior + n)
    return nats / log(2)
