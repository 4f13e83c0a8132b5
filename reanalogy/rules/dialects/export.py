"""Translate an inferred rule to JavaScript or PCRE, so that it gives the same verdicts there.

Beyond ASCII, the engines disagree on `\\d`, `\\w`, `\\s` and `.`. Listing all that Python means by
them would take pages, so a class is written out only for the scripts that some given strings use.
"""

import re
from collections.abc import Iterable
from typing import Literal

from reanalogy.rules.syntax import anchors, ast, python_parser
from reanalogy.rules.syntax.charclass import ASCII, BEYOND_ASCII, CharClass, characters
from reanalogy.rules.syntax.printer import format_lookaround, quantifier
from reanalogy.rules.syntax.ranges import Ranges, complement, intersection, merged, ranges_of

Syntax = Literal["python", "javascript", "pcre"]

_ANCHORS = {"python": (r"\A", r"\Z"), "javascript": ("^", "$"), "pcre": (r"\A", r"\z")}
_CATEGORIES = (r"\w", r"\d", r"\s")
_CONTROLS = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}

_LATIN = (0x80, 0x24F)
_BMP, _ASTRAL = ((0, 0xFFFF),), ((0x10000, 0x10FFFF),)
_IN_NO_CATEGORY = "\U0010fffd"  # so only a negated class has it
_MAX_RUNS, _MAX_ASTRAL = 32, 128  # to list in full
# Whitespace to some engines and not to others.
_ODD_SPACES = "\x1c\x1d\x1e\x1f\x85\u180e\ufeff"


def to_syntax(pattern: str, syntax: Syntax, *, anchored: bool, texts: Iterable[str]) -> str:
    """Return the pattern in `syntax`, where it gives the same verdicts on `texts` as in Python.

    The pattern is as `infer` writes it: any `|` or flag is inside a group, and its only assertion
    is `(?!...\\Z)`. With `anchored`, a search finds only whole strings. JavaScript may have the
    `u` flag or not.
    """
    if syntax != "python":
        pattern = _Printer(syntax, set("".join(texts))).sequence(python_parser.parse(pattern)[0])
    return pattern.join(_ANCHORS[syntax]) if anchored else pattern


class _Printer:
    def __init__(self, syntax: Syntax, seen: set[str]) -> None:
        self._syntax, self._seen = syntax, seen
        self._seen_ranges, self._last_seen = ranges_of(seen), max(seen, default="")
        # Without the `u` flag, JavaScript reads a character beyond U+FFFF as two.
        self._has_pairs = syntax == "javascript" and self._last_seen > "\uffff"

    def sequence(self, node: ast.Node) -> str:
        """Print the node so that other patterns may precede and follow it."""
        match node:
            case ast.Literal(text):
                return "".join(map(self._character, text))
            case CharClass():
                return self._class(node)
            case ast.Concat(items):
                return "".join(map(self.sequence, items))
            case ast.Alternation():
                return f"(?:{self._alternatives(node)})"
            case ast.Repeat(body, low, high):
                return self._atom(body) + quantifier(low, high)
            case ast.Lookaround(body):
                return format_lookaround(node, self._alternatives(body))
            case anchors.END:
                return _ANCHORS[self._syntax][1]
        raise TypeError(f"an inferred rule has no {type(node).__name__}")

    def _alternatives(self, node: ast.Node) -> str:
        options = node.options if isinstance(node, ast.Alternation) else [node]
        return "|".join(map(self.sequence, options))

    def _atom(self, node: ast.Node) -> str:
        is_char = isinstance(node, ast.Literal) and len(node.text) == 1 and node.text <= "\uffff"
        is_atom = is_char or isinstance(node, CharClass | ast.Alternation)
        return self.sequence(node) if is_atom else f"(?:{self.sequence(node)})"

    def _class(self, chars: CharClass) -> str:
        negated = _IN_NO_CATEGORY in chars
        listed = self._listed(chars, negated)
        astral = intersection(listed, _ASTRAL) if self._syntax == "javascript" else ()
        members = self._members(chars, negated, intersection(listed, _BMP) if astral else listed)
        if len(characters(astral)) > _MAX_ASTRAL:
            astral = intersection(astral, self._seen_ranges)
        pairs = "|".join(map(self._character, characters(astral)))
        if not negated:
            single = members if members in _CATEGORIES else f"[{members}]"
            if not members:
                return f"(?:{pairs})" if pairs else r"[^\s\S]"
            return f"(?:{single}|{pairs})" if pairs else single
        if self._has_pairs or pairs:
            any_pair = rf"[\ud800-\udbff][\udc00-\udfff]|[^\ud800-\udfff{members}]"
            return f"(?:(?!{pairs})(?:{any_pair}))" if pairs else f"(?:{any_pair})"
        if members == r"\n" and self._seen.isdisjoint("\r\u2028\u2029"):
            return "."
        # In GNU grep 3.8, a bare `\D`, `\W` or `\S` can miss characters beyond ASCII.
        if members in _CATEGORIES and self._last_seen.isascii():
            return members.upper()
        return f"[^{members}]" if members else r"[\s\S]"

    def _listed(self, chars: CharClass, negated: bool) -> Ranges:
        """Return what goes between the brackets: the members, or if `negated`, all the rest."""
        if chars.written_in_ascii and self._last_seen.isascii():  # spares a scan of all Unicode
            return ranges_of(char for char in ASCII if (char in chars) != negated)
        ranges = complement(chars.ranges) if negated else chars.ranges
        if not chars.written_in_ascii and len(ranges) <= _MAX_RUNS:
            return ranges
        used = intersection(ranges, merged(self._seen_ranges + chars.named))
        scripts = merged([(0, 0x7F), *(_script_around(*run) for run in used if run[1] > 0x7F)])
        return tuple(run for run in ranges if intersection((run,), scripts))

    def _members(self, chars: CharClass, negated: bool, listed: Ranges) -> str:
        """Print the ranges, with `\\w`, `\\d` and `\\s` standing for their ASCII parts."""
        names = _CATEGORIES if self._seen.isdisjoint(_ODD_SPACES) else (r"\w", r"\d")
        inside = ""
        for name in names:
            # Some builds of PCRE go beyond ASCII as Python does, so `[0-9]` mustn't become `\d`.
            has_all = all((c in chars) != negated for c in re.findall(name, ASCII + BEYOND_ASCII))
            category = ranges_of(re.findall(name, ASCII))
            if has_all and intersection(listed, category):
                inside, listed = inside + name, intersection(listed, complement(category))
        for first, last in listed:
            ends = [self._character(chr(code), r"\[]^-") for code in sorted({first, last})]
            inside += ("-" if last > first + 1 else "").join(ends)
        return inside

    def _character(self, char: str, special: str = r"\.^$*+?{}[]|()") -> str:
        if char in special or (char, self._syntax) == ("/", "javascript"):  # it ends a literal
            return "\\" + char
        if char.isprintable():
            return char
        if char <= "\xff":
            return _CONTROLS.get(char, rf"\x{ord(char):02x}")
        if self._syntax == "pcre":
            return rf"\x{{{ord(char):x}}}"
        units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(rf"\u{unit}" for unit in units)


def _script_around(first: int, last: int) -> tuple[int, int]:
    """Widen a range to its script. Most fit a page of 256 code points; Latin takes three."""
    if first <= _LATIN[1]:
        return _LATIN[0], max(_LATIN[1], last)
    return first & ~0xFF, last | 0xFF
