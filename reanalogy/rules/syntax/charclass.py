"""Character classes. `re` decides what is in one; this module decides what is drawn from it."""

import re
import string
import sys
import warnings
from array import array
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from threading import Lock

from reanalogy.rules.syntax.ranges import RangeChars, Ranges, intersection, merged, ranges_of

ASCII = "".join(map(chr, range(0x80)))
# One of each kind of non-ASCII character that an ASCII-only class can distinguish: a letter, a
# digit, a space, a symbol, and the four letters that match ASCII ones when case is ignored.
BEYOND_ASCII = "\xe9\u0663\u2003\u20ac\u017f\u212a\u0130\u0131"

_PRINTABLE = ASCII[0x20:0x7F]
_LATIN = "".join(map(chr, range(0x250)))
ENCODABLE = ((0, 0xD7FF), (0xE000, sys.maxunicode))  # all but the surrogates
_WARNINGS_LOCK = Lock()  # two threads in `catch_warnings` could leave all warnings off


class CharClass:
    """A node that matches one character out of a set.

    `source` is its Python pattern, flags included. `written` holds the characters that it lists,
    singly or as ranges, and `spaces` is whether it includes whitespace by name. Those are drawn,
    unlike its other members outside printable ASCII.
    """

    def __init__(
        self, source: str, written: Ranges = (), *, negated: bool = False, spaces: bool = False
    ) -> None:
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
        """All members. This scans all of Unicode, which takes milliseconds."""
        runs = compile_quietly(f"(?:{self.source})++").finditer(every_character())
        return tuple((run.start(), run.end() - 1) for run in runs)

    @cached_property
    def pool(self) -> Sequence[str]:
        """The members that facts are drawn from."""
        return characters(self.pool_ranges)

    @cached_property
    def pool_ranges(self) -> Ranges:
        written = intersection(self.named, ENCODABLE)
        likely = _PRINTABLE + string.whitespace if self._spaces else _PRINTABLE
        if len(named := RangeChars(written)) <= 1024:
            likely += "".join(named).swapcase()
        if written and written[-1][1] > 0xFFFF and self.source.startswith("(?"):
            # When it ignores case, `re` can miss a capital beyond U+FFFF that the class names.
            written = intersection(written, self.ranges)
        return merged(written + self.among(likely)) or self.among(_LATIN) or self.ranges


# A corpus has far fewer distinct classes than rules.
char_class = lru_cache(maxsize=16384)(CharClass)


def compile_quietly(pattern: str) -> re.Pattern[str]:
    with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):  # `[[a]` gives a FutureWarning
        return re.compile(pattern)


def characters(ranges: Ranges) -> Sequence[str]:
    """Return the characters in the ranges that UTF-8 can encode, in order."""
    members = RangeChars(intersection(ranges, ENCODABLE))
    return "".join(members) if len(members) <= 256 else members


@cache
def every_character() -> str:
    codes = array("I", range(sys.maxunicode + 1))
    return codes.tobytes().decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")


ANYTHING = char_class(r"[\s\S]")
