"""A Python pattern spelt for JavaScript or PCRE, so that it gives the same verdicts there.

Beyond ASCII, the engines disagree on `\\d`, `\\w`, `\\s` and `.`. Listing all that Python means by
them would take pages, so a class is spelt out only for the scripts that some given strings use.
"""

import re
from collections.abc import Iterable
from typing import Literal

from reanalogy.rules.errors import RuleError, quoted
from reanalogy.rules.syntax import anchors, python_syntax
from reanalogy.rules.syntax.charclass import (
    ASCII,
    BEYOND_ASCII,
    CharClass,
    Ranges,
    characters,
    complement,
    intersection,
    merged,
    ranges_of,
)
from reanalogy.rules.syntax.spelling import spell_bounds, spell_look
from reanalogy.rules.syntax.tree import Anchor, Concat, Either, Look, Node, Repeat, Text

Syntax = Literal["python", "javascript", "pcre"]

_ANCHORS = {"python": (r"\A", r"\Z"), "javascript": ("^", "$"), "pcre": (r"\A", r"\z")}
_CATEGORIES = (r"\w", r"\d", r"\s")
_QUANTIFIERS = {(0, 1): "?", (0, None): "*", (1, None): "+"}
_CONTROLS = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}
_GLOBAL_FLAGS = re.compile(r"(?:\(\?[a-z]+\))*")

_LATIN = (0x80, 0x24F)
_BMP, _ASTRAL = ((0, 0xFFFF),), ((0x10000, 0x10FFFF),)
_IN_NO_CATEGORY = "\U0010fffd"  # so only a class that says what it excludes holds it
_MOST_RUNS, _MOST_ASTRAL = 32, 128  # to spell out in full
# Whitespace to some engines and not to others.
_ODD_SPACES = "\x1c\x1d\x1e\x1f\x85\u180e\ufeff"


def respelled(pattern: str, syntax: Syntax, *, anchored: bool, texts: Iterable[str]) -> str:
    """The pattern in `syntax`, where it gives the same verdicts on `texts` as in Python.

    With `anchored`, a search finds only whole strings. JavaScript may have the `u` flag or not.
    """
    if syntax == "python":
        return _anchored_python(pattern) if anchored else pattern
    tree = python_syntax.parse(pattern)[0]
    try:
        body = _Speller(syntax, set("".join(texts))).sequence(tree)
    except NotImplementedError as error:
        raise RuleError(
            f"Can't spell {quoted(pattern)} for {syntax}, as it has a {error}. Use Python's syntax."
        ) from None
    return body.join(_ANCHORS[syntax]) if anchored else body


def _anchored_python(pattern: str) -> str:
    body = _GLOBAL_FLAGS.sub("", pattern, count=1)  # which must stay first
    has_bare_bar = isinstance(python_syntax.parse(body + "x")[0], Either)
    enclosed = f"(?:{body})" if has_bare_bar else body
    return pattern.removesuffix(body) + enclosed.join(_ANCHORS["python"])


class _Speller:
    def __init__(self, syntax: Syntax, seen: set[str]) -> None:
        self._syntax, self._seen = syntax, seen
        self._seen_ranges, self._last_seen = ranges_of(seen), max(seen, default="")
        # Without the `u` flag, JavaScript reads a character beyond U+FFFF as two.
        self._has_pairs = syntax == "javascript" and self._last_seen > "\uffff"

    def sequence(self, node: Node) -> str:
        """The node as a pattern that others may precede and follow."""
        match node:
            case Text(text):
                return "".join(map(self._character, text))
            case CharClass():
                return self._class(node)
            case Concat(items):
                return "".join(map(self.sequence, items))
            case Either():
                return f"(?:{self._alternatives(node)})"
            case Repeat(body, low, high, greedy):
                quantifier = _QUANTIFIERS.get((low, high), spell_bounds(low, high))
                return self._atom(body) + quantifier + ("" if greedy else "?")
            case Look(body):
                return spell_look(node, self._alternatives(body))
            case Anchor() if node in (anchors.START, anchors.END):
                return _ANCHORS[self._syntax][node is anchors.END]
            case Anchor(body):
                return self.sequence(body)
        raise NotImplementedError("backreference, conditional or atomic group")

    def _alternatives(self, node: Node) -> str:
        return "|".join(map(self.sequence, node.options if isinstance(node, Either) else [node]))

    def _atom(self, node: Node) -> str:
        is_character = isinstance(node, Text) and len(node.text) == 1 and node.text <= "\uffff"
        is_atom = is_character or isinstance(node, CharClass | Either)
        return self.sequence(node) if is_atom else f"(?:{self.sequence(node)})"

    def _class(self, chars: CharClass) -> str:
        negated = _IN_NO_CATEGORY in chars
        listed = self._listed(chars, negated)
        astral = intersection(listed, _ASTRAL) if self._syntax == "javascript" else ()
        members = self._members(chars, negated, intersection(listed, _BMP) if astral else listed)
        if len(characters(astral)) > _MOST_ASTRAL:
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
        """What goes between the brackets: the members, or for a negated class all the rest."""
        if chars.written_in_ascii and self._last_seen.isascii():  # spares a scan of all Unicode
            return ranges_of(char for char in ASCII if (char in chars) != negated)
        ranges = complement(chars.ranges) if negated else chars.ranges
        if not chars.written_in_ascii and len(ranges) <= _MOST_RUNS:
            return ranges
        used = intersection(ranges, merged(self._seen_ranges + chars.named))
        scripts = merged([(0, 0x7F), *(_script_around(*run) for run in used if run[1] > 0x7F)])
        return tuple(run for run in ranges if intersection((run,), scripts))

    def _members(self, chars: CharClass, negated: bool, listed: Ranges) -> str:
        """The ranges, with `\\w`, `\\d` and `\\s` standing for their ASCII parts."""
        names = _CATEGORIES if self._seen.isdisjoint(_ODD_SPACES) else (r"\w", r"\d")
        spelling = ""
        for name in names:
            # Some builds of PCRE go beyond ASCII as Python does, so `[0-9]` mustn't become `\d`.
            is_whole = all((c in chars) != negated for c in re.findall(name, ASCII + BEYOND_ASCII))
            held = ranges_of(re.findall(name, ASCII))
            if is_whole and intersection(listed, held):
                spelling, listed = spelling + name, intersection(listed, complement(held))
        for first, last in listed:
            ends = [self._character(chr(code), r"\[]^-") for code in sorted({first, last})]
            spelling += ("-" if last > first + 1 else "").join(ends)
        return spelling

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
    """Roughly: most scripts keep to a page of 256 code points, and Latin spills over three."""
    if first <= _LATIN[1]:
        return _LATIN[0], max(_LATIN[1], last)
    return first & ~0xFF, last | 0xFF
