"""The character classes that JavaScript and PCRE name, as ranges of code points."""

import re
import sys
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache

import regex

from reanalogy.rules.errors import InvalidRule
from reanalogy.rules.syntax.charclass import ASCII, every_character
from reanalogy.rules.syntax.printer import format_members, format_ranges
from reanalogy.rules.syntax.ranges import Ranges, complement, intersection, merged, ranges_of

_LAST_CASED = 0x1E943

_POSIX_NAMES = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"
POSIX = {name: ranges_of(regex.findall(f"[[:{name}:]]", ASCII)) for name in _POSIX_NAMES.split()}
_BLANKS = (*ranges_of("\t \xa0\u1680\u202f\u205f\u3000"), (0x2000, 0x200A))
HORIZONTAL = merged(_BLANKS + ranges_of("\u180e"))
VERTICAL = ranges_of("\n\v\f\r\x85\u2028\u2029")
JAVASCRIPT_LINE_ENDS = ranges_of("\n\r\u2028\u2029")
JAVASCRIPT_SPACES = merged(_BLANKS + JAVASCRIPT_LINE_ENDS + ranges_of("\v\f\ufeff"))


@cache
def unicode_property(name: str) -> Ranges:
    try:
        runs = regex.finditer(rf"\p{{{name.replace('L&', 'LC')}}}+", every_character())
    except regex.error:
        raise InvalidRule(f"there is no Unicode property {name!r}") from None
    return intersection(tuple((run.start(), run.end() - 1) for run in runs), _assigned())


@cache
def _assigned() -> Ranges:
    """Return the code points that this Python knows. `regex` may know a newer Unicode."""
    kinds = bytes(unicodedata.category(char) != "Cn" for char in every_character())
    return tuple((run.start(), run.end() - 1) for run in re.finditer(b"\1+", kinds))


@lru_cache(maxsize=4096)
def with_other_cases(ranges: Ranges, folding: bool) -> Ranges:
    """Add each letter's other cases: by Unicode `folding`, or as JavaScript does without `u`."""
    cased, cases = _cases(folding)
    codes = (code for a, b in intersection(ranges, cased) for code in range(a, b + 1))
    return merged(ranges + ranges_of(char for code in codes for char in cases[chr(code)]))


@cache
def _cases(folding: bool) -> tuple[Ranges, dict[str, str]]:
    """Return the letters that have other cases, and all the cases of each."""
    alike: dict[str, str] = defaultdict(str)
    for char in map(chr, range(_LAST_CASED + 1)):
        if folding:
            key = next((key for key in (char.casefold(), char.lower()) if len(key) == 1), char)
        else:
            key = char.upper()
            key = key if len(key) == 1 and key.isascii() == char.isascii() else char
        alike[key] += char
    cases = {char: chars for chars in alike.values() if len(chars) > 1 for char in chars}
    return ranges_of(cases), cases


def format_class(ranges: Ranges) -> str:
    """Print a class. An open-ended one is negated, as the sampler draws all that is listed."""
    negated = bool(ranges) and ranges[-1][1] in (0xFFFF, sys.maxunicode)
    members = format_members(complement(ranges) if negated else ranges, r"\[]^-")
    return f"[{'^' if negated else ''}{members}]" if members else format_ranges((), negated=negated)
