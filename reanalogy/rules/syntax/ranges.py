"""Sets of characters as ranges of code points, and the set operations on them."""

import sys
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

Ranges = tuple[tuple[int, int], ...]  # sorted, disjoint and inclusive


def ranges_of(chars: Iterable[str]) -> Ranges:
    return merged((code, code) for code in map(ord, chars))


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    result: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return tuple(result)


def complement(ranges: Ranges) -> Ranges:
    firsts = [0, *(last + 1 for _, last in ranges)]
    lasts = [*(first - 1 for first, _ in ranges), sys.maxunicode]
    return tuple((first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last)


def intersection(one: Ranges, other: Ranges) -> Ranges:
    return complement(merged(complement(one) + complement(other)))


class RangeChars(Sequence[str]):
    """The characters in some ranges, without storing each of them."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._offsets = [0, *accumulate(last - first + 1 for first, last in ranges)]

    def __len__(self) -> int:
        return self._offsets[-1]

    def __getitem__(self, index: Any) -> Any:
        which = bisect_right(self._offsets, index) - 1
        return chr(self._ranges[which][0] + index - self._offsets[which])
