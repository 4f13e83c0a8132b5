"""Sets of characters. `re` decides what is in one; this module decides what is drawn from it."""

import re
import string
import sys
import warnings
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import Any

Ranges = tuple[tuple[int, int], ...]  # sorted, disjoint and inclusive code points

ASCII = "".join(map(chr, range(0x80)))
# All that a class written in ASCII can tell apart beyond ASCII: a letter, a digit, a space, a
# symbol, and the four letters that match ASCII ones when case is ignored.
BEYOND_ASCII = "\xe9\u0663\u2003\u20ac\u017f\u212a\u0130\u0131"

_PRINTABLE = ASCII[0x20:0x7F]
_LATIN = "".join(map(chr, range(0x250)))
ENCODABLE = ((0, 0xD7FF), (0xE000, sys.maxunicode))  # all but the surrogates


class CharClass:
    """One character out of a set.

    `source` is a Python pattern for it, flags included. `written` holds the characters that it
    names one by one or by range, and `spaces` says that it asks for whitespace. Those are meant to
    be drawn, unlike its other members outside printable ASCII.
    """

    def __init__(self, source: str, written: Ranges, negated: bool, spaces: bool) -> None:
        self.source = source
        self.named = () if negated else written
        self.written_in_ascii = all(last < 0x80 for _, last in written)
        self._spaces = spaces
        self._pattern = compile_quietly(source)

    def __contains__(self, char: str) -> bool:
        return self._pattern.match(char) is not None

    def among(self, chars: str) -> Ranges:
        return ranges_of(self._pattern.findall(chars))

    @cached_property
    def ranges(self) -> Ranges:
        """Every member. This scans all of Unicode, which takes milliseconds."""
        runs = compile_quietly(f"(?:{self.source})++").finditer(every_character())
        return tuple((run.start(), run.end() - 1) for run in runs)

    @cached_property
    def pool(self) -> Sequence[str]:
        """The members that facts are drawn from."""
        return characters(self.pool_ranges)

    @cached_property
    def pool_ranges(self) -> Ranges:
        written = intersection(self.named, ENCODABLE)
        likely = _PRINTABLE + string.whitespace * self._spaces
        if len(named := _Spread(written)) <= 1024:
            likely += "".join(named).swapcase()
        if written and written[-1][1] > 0xFFFF and self.source.startswith("(?"):
            # When it ignores case, `re` can miss a capital beyond U+FFFF that the class names.
            written = intersection(written, self.ranges)
        return merged(written + self.among(likely)) or self.among(_LATIN) or self.ranges


@lru_cache(maxsize=16384)
def char_class(
    source: str, written: Ranges = (), *, negated: bool = False, spaces: bool = False
) -> CharClass:
    """A shared instance: a corpus has far fewer different classes than rules."""
    return CharClass(source, written, negated, spaces)


def compile_quietly(pattern: str) -> re.Pattern[str]:
    with warnings.catch_warnings(action="ignore"):  # of what `[[a]` may mean in a later Python
        return re.compile(pattern)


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


def characters(ranges: Ranges) -> Sequence[str]:
    """Those in the ranges that UTF-8 can encode, in order."""
    members = _Spread(intersection(ranges, ENCODABLE))
    return "".join(members) if len(members) <= 256 else members


def ranges_of(chars: Iterable[str]) -> Ranges:
    return merged((code, code) for code in map(ord, chars))


def spell_ranges(ranges: Ranges, *, negated: bool = False) -> str:
    """A class that every regex engine reads in the same way."""
    if not ranges:
        return r"[\s\S]" if negated else r"[^\s\S]"
    members = "".join(_spell(a) if a == b else f"{_spell(a)}-{_spell(b)}" for a, b in ranges)
    if len(ranges) == 1 and ranges[0][0] == ranges[0][1] and not negated:
        return members
    return f"[{'^' * negated}{members}]"


def _spell(code: int) -> str:
    if code > 0x7F:
        return f"\\U{code:08x}"
    return chr(code) if chr(code).isalnum() else f"\\x{code:02x}"


@cache
def every_character() -> str:
    codes = array("I", range(sys.maxunicode + 1))
    return codes.tobytes().decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")


class _Spread(Sequence[str]):
    """The characters in some ranges, without storing each of them."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._offsets = [0, *accumulate(last - first + 1 for first, last in ranges)]

    def __len__(self) -> int:
        return self._offsets[-1]

    def __getitem__(self, index: Any) -> Any:
        which = bisect_right(self._offsets, index) - 1
        return chr(self._ranges[which][0] + index - self._offsets[which])


ANYTHING = char_class(r"[\s\S]")
