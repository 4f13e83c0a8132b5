"""The parser for JavaScript's and PCRE's syntax. It returns pieces of a Python pattern.

Syntax that has no Python equivalent, or no single meaning, raises `InvalidRule`.
"""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from reanalogy.rules.dialects import js_pcre_classes as sets
from reanalogy.rules.errors import InvalidRule
from reanalogy.rules.syntax.charclass import char_class
from reanalogy.rules.syntax.printer import escape, format_members, format_ranges
from reanalogy.rules.syntax.ranges import Ranges, complement, intersection, merged, ranges_of
from reanalogy.rules.syntax.scanner import Scanner

_QUOTATION = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\E|(\\.)", re.DOTALL)
_LAYOUT = re.compile(r"[ \t\n\r\v\f]+|#.*")
_COMMENT = re.compile(r"\(\?#[^)]*\)")
_QUANTIFIER = re.compile(r"[*+?]|\{[0-9]+(?:,[0-9]*)?\}")
_NEWER_QUANTIFIER = re.compile(r"\{[ ,]*[0-9][0-9 ,]*\}")
_CAPTURE = re.compile(r"\((?![?*])|\(\?(?:P?<([\w$]+)>|'(\w+)')")
_GROUP = re.compile(r"\(\?(?:[:=!>]|<[=!]|\([1-9][0-9]*\))")
_CONDITION = re.compile(r"\(\?\([<']?(\w+)[>']?\)")
_FLAGS = re.compile(r"\(\?([imsx]*)(?:-([imsx]+))?([:)])")
_LEADING_FLAGS = re.compile(r"\(\?([imsx]+)\)")
_BACKREF = re.compile(r"\\([1-9][0-9]?)(?![0-9])|\\k[<{']([\w$]+)[>}']|\(\?P=(\w+)\)")
_PCRE_BACKREF = re.compile(r"\\g(?:(-?[0-9]{1,9})|\{(-?\w{1,32})\})")
_PCRE_ESCAPE = re.compile(r"\\[AzZR]|\\N(?!\{U)")
_POSIX = re.compile(r"\[:(\^?)([a-z<>]+):\]")
_CATEGORY = re.compile(r"\\([dswDSW])")
_PCRE_SPACE = re.compile(r"\\([hvHV])")
_PROPERTY = re.compile(r"\\([pP])(?:\{(\^?)([\w =:&-]+)\}|([A-Z]))")
_RANGE = re.compile(r"-(?!\])")
_SET_OPERATOR = re.compile(r"\[|--|&&")
_OCTAL = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2})")
_CONTROL = re.compile(r"\\c([A-Za-z])")
_HEX = re.compile(r"\\x([0-9a-fA-F]{2})|\\u([0-9a-fA-F]{4})|\\u\{([0-9a-fA-F]+)\}")
_PCRE_HEX = re.compile(r"\\x\{([0-9a-fA-F]+)\}|\\x([0-9a-fA-F]{1,2})")
_CHARACTER = re.compile(r"\\?.", re.DOTALL)

_CONTROLS = dict(zip("bfnrtvae", "\b\f\n\r\t\v\a\x1b", strict=True))
_PCRE_ESCAPES = {r"\A": r"\A", r"\z": r"\Z", r"\Z": r"(?=\n?\Z)", r"\N": r"[^\n]"}
_NO_SET_OPERATIONS = "Python's syntax has no nested classes or set operations"


@dataclass(frozen=True)
class Piece:
    """A piece with two translations. The short one is right where `test` agrees with `members`."""

    short: str
    exact: str
    test: str  # a Python pattern for one character
    members: Ranges
    is_anchor: bool = False


class _Member(NamedTuple):
    """A character, range or named set inside a class."""

    source: str  # empty for a set that Python has no name for
    ranges: Ranges
    folds: bool = False  # whether ignoring case adds to it


@dataclass
class _Scope:
    flags: set[str]
    switches: list[str] = field(default_factory=list)  # inline flags, each as an open `(?i:`


Token = str | Piece | int  # an int is a backreference to that group


class Parser(Scanner):
    def __init__(self, body: str, flags: Set[str], pcre: bool) -> None:
        super().__init__(_QUOTATION.sub(_unquoted, body) if pcre else body)
        self._pcre = pcre
        self._unicode = pcre or bool(flags & {"u", "v"})
        self._scopes = [_Scope(set(flags))]
        self._groups: list[str | None] = []

    @property
    def _flags(self) -> set[str]:
        return self._scopes[-1].flags

    def parse(self) -> list[Token]:
        while token := self.take(_LEADING_FLAGS):
            self._flags.update(token[1])
        letters = "".join(sorted(self._flags & {*"ims"}))
        pieces: list[Token] = [f"(?{letters})" if letters else ""]
        while self.peek():
            if not (self.take(_COMMENT) or ("x" in self._flags and self.take(_LAYOUT))):
                pieces.append(self._structure() or self._anchor() or self._atom())
        return [*pieces, ")" * len(self._scopes[-1].switches)]

    def _refuse(self, reason: str = "") -> NoReturn:
        ahead = f"what starts with {self.pattern[self.position :][:8]}"
        raise InvalidRule(reason or f"{ahead} has no equivalent in Python's syntax")

    def _need_pcre(self, syntax: str) -> None:
        if not self._pcre:
            self._refuse(f"{syntax} is not JavaScript's syntax; if it is PCRE's, choose pcre")

    def _structure(self) -> str | int | None:
        """Parse a quantifier, bar, parenthesis, inline flag or backreference, if one comes next."""
        scope = self._scopes[-1]
        if token := self.take(_QUANTIFIER):
            return token[0]
        if self._pcre and (token := self.take(_NEWER_QUANTIFIER)):
            self._refuse(f"PCRE's versions read {token[0]} differently; write {{m,n}} or \\{{")
        if self.skip("|"):
            return ")" * len(scope.switches) + "|" + "".join(scope.switches)
        if self.skip(")"):
            if len(self._scopes) == 1:
                self._refuse("unbalanced parenthesis")
            return ")" * (len(self._scopes.pop().switches) + 1)
        if token := self.take(_BACKREF) or (self.take(_PCRE_BACKREF) if self._pcre else None):
            return self._group_number(token[token.lastindex or 0])
        if self.peek() != "(":
            return None
        if token := self.take(_FLAGS):
            return self._switch(token)
        self._scopes.append(_Scope(set(scope.flags)))
        if token := self.take(_CAPTURE):
            self._groups.append(name := token[1] or token[2])
            return f"(?P<{name.replace('$', '_')}>" if name else "("
        if token := self.take(_GROUP):
            return token[0]
        if (token := self.take(_CONDITION)) and token[1] in self._groups:
            return f"(?({token[1]})"
        return self._refuse(f"{token[0]} has no equivalent in Python's syntax" if token else "")

    def _group_number(self, name: str) -> int:
        if name in self._groups:
            return self._groups.index(name) + 1
        number = int(name) if re.fullmatch("-?[0-9]{1,9}", name) else 0
        if number < 0:
            number += len(self._groups) + 1
        if not 0 < number <= min(len(self._groups), 99):
            self._refuse(f"it refers to group {name}, and no such group comes earlier")
        return number

    def _switch(self, token: re.Match[str]) -> str:
        on, off = token[1], token[2] or ""
        opening = f"(?{on}-{off}:".replace("x", "").replace("-:", ":")
        flags = {*self._flags, *on} - {*off}
        if token[3] == ":":
            self._scopes.append(_Scope(flags))
        else:
            self._scopes[-1].flags = flags
            self._scopes[-1].switches.append(opening)
        return opening

    def _anchor(self) -> str | Piece | None:
        if self._pcre and (token := self.take(_PCRE_ESCAPE)):
            return _PCRE_ESCAPES.get(token[0]) or rf"(?>\r\n|{sets.format_class(sets.VERTICAL)})"
        for source in ("^", "$", r"\b", r"\B"):
            if self.skip(source):
                return self._line_edge(source) if len(source) == 1 else self._boundary(source)
        return None

    def _line_edge(self, sign: str) -> str | Piece:
        multiline = "m" in self._flags
        if multiline and not self._pcre:
            other = sets.format_class(complement(sets.JAVASCRIPT_LINE_ENDS))
            exact = f"(?<!{other})" if sign == "^" else f"(?!{other})"
            return Piece(sign, exact, r"\n", sets.JAVASCRIPT_LINE_ENDS, is_anchor=True)
        if multiline and sign == "^":  # PCRE starts no line after the last line end
            return Piece(sign, r"(?:\A|^(?!\Z))", r"\n", (), is_anchor=True)
        if sign == "$" and not multiline and (not self._pcre or "D" in self._flags):
            return Piece(sign, r"\Z", r"\n", (), is_anchor=True)
        return sign

    def _boundary(self, source: str) -> Piece:
        members = self._category("w")
        if members == sets.POSIX["word"]:
            exact = r"(?a:\b)"
        elif self._pcre:
            exact = r"\b"
        else:
            word = sets.format_class(members)
            exact = f"(?-i:(?<={word})(?!{word})|(?<!{word})(?={word}))"
        form = "{}" if source == r"\b" else "(?!{})"  # Python's `\B` fails on the empty string
        return Piece(form.format(r"\b"), form.format(exact), r"\w", members, is_anchor=True)

    def _atom(self) -> str | Piece:
        if self.skip("."):
            ends = ranges_of("\n") if self._pcre else sets.JAVASCRIPT_LINE_ENDS
            left_out = [] if "s" in self._flags else [_Member("", ends)]
            return self._piece(".", left_out, negated=True)
        if token := self.take(_POSIX):
            self._refuse(f"a POSIX class stands inside brackets, as in [{token[0]}]")
        if self.skip("["):
            return self._bracketed()
        if member := self._named_set():
            bare = member.source if _CATEGORY.fullmatch(member.source) else None
            return self._piece(bare, [member], negated=False)
        char, source = self._character(special=r"\.^$*+?{[|()")
        if "i" in self._flags and char.lower() != char.upper():
            letter = _Member(source, ranges_of(char), folds=True)
            return self._piece(source, [letter], negated=False)
        return source

    def _bracketed(self) -> str | Piece:
        negated = self.skip("^")
        members: list[_Member] = []
        while (self._pcre and not members) or not self.skip("]"):
            if "v" in self._flags and self.take(_SET_OPERATOR):
                self._refuse(_NO_SET_OPERATIONS)
            first = self._member(is_first=not members)
            if not self.take(_RANGE):
                members.append(first)
            elif "v" in self._flags and self.peek() == "-":
                self._refuse(_NO_SET_OPERATIONS)
            else:
                members += _range(first, self._member(is_first=False))
        return self._piece(None, members, negated)

    def _member(self, is_first: bool) -> _Member:
        if not self.peek():
            self._refuse("unterminated character set")
        if member := self._named_set():
            return member
        is_last = self.pattern.startswith("-]", self.position)
        special = r"\[]^" if is_first else r"\[]" if is_last else r"\[]-"
        char, source = self._character(special)
        return _Member(source, ranges_of(char), folds=True)

    def _piece(self, short: str | None, members: list[_Member], negated: bool) -> str | Piece:
        folded = merged(part for member in members if member.folds for part in member.ranges)
        if "i" in self._flags:
            folded = sets.with_other_cases(folded, self._unicode)
        ranges = merged([*folded, *(part for member in members for part in member.ranges)])
        ranges = complement(ranges) if negated else ranges
        if not self._unicode:  # anything higher is two characters there
            ranges = intersection(ranges, ((0, 0xFFFF),))
        exact = ("(?-i:{})" if "i" in self._flags else "{}").format(sets.format_class(ranges))
        if short is None:
            if not all(member.source for member in members):
                return exact
            inside = "".join(member.source for member in members)
            opening = "[^" if negated else "["
            short = f"{opening}{inside}]" if inside else format_ranges((), negated=negated)
        test = f"(?{''.join(sorted(self._flags & {*'is'}))}:{short})"
        return Piece(short, exact, test, ranges)

    def _named_set(self) -> _Member | None:
        if token := self.take(_CATEGORY):
            ranges = self._category(token[1].lower())
            return _Member(token[0], complement(ranges) if token[1].isupper() else ranges)
        if self._pcre and (token := self.take(_PCRE_SPACE)):
            ranges = sets.HORIZONTAL if token[1] in "hH" else sets.VERTICAL
            return _Member("", complement(ranges) if token[1].isupper() else ranges)
        if token := self.take(_POSIX):
            self._need_pcre(f"the POSIX class {token[0]}")
            name = "alpha" if "i" in self._flags and token[2] in ("lower", "upper") else token[2]
            if name not in sets.POSIX:
                self._refuse(f"there is no POSIX class {token[0]}")
            if token[1]:
                return _Member("", complement(sets.POSIX[name]))
            return _Member(format_members(sets.POSIX[name], r"\[]^-"), sets.POSIX[name])
        if token := self.take(_PROPERTY):
            self._need_unicode(token[0])
            ranges = sets.unicode_property(token[3] or token[4])
            negated = (token[1] == "P") != bool(token[2])
            return _Member("", complement(ranges) if negated else ranges, folds=not self._pcre)
        return None

    def _category(self, letter: str) -> Ranges:
        if self._pcre and "u" in self._flags:  # as in PHP, where it brings Unicode's classes
            return char_class(f"\\{letter}").ranges
        if letter == "s":
            return sets.POSIX["space"] if self._pcre else sets.JAVASCRIPT_SPACES
        ranges = sets.POSIX["digit" if letter == "d" else "word"]
        folds = "i" in self._flags and self._unicode and not self._pcre
        return sets.with_other_cases(ranges, True) if folds else ranges

    def _need_unicode(self, syntax: str) -> None:
        if not self._unicode:
            self._refuse(f"in JavaScript, {syntax} needs the u flag, as in /.../u")

    def _character(self, special: str) -> tuple[str, str]:
        """Parse a character. Return it and its Python source, escaped if it is `special`."""
        if token := (self.take(_PCRE_HEX) if self._pcre else None) or self.take(_HEX):
            code = int(token[token.lastindex or 0], 16)
            if "{" in token[0]:
                self._need_unicode(token[0])
            if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
                self._refuse(f"{token[0]} is no whole character; write the character itself")
            char = chr(code)
        elif token := self.take(_OCTAL):
            char = chr(int(token[1], 8))
        elif token := self.take(_CONTROL):
            char = chr(ord(token[1]) % 32)
        else:
            token = self.take(_CHARACTER)
            assert token
            char = token[0][-1]
            if token[0] == "\\":
                self._refuse("it ends with a backslash")
            if token[0] != char and char.isascii() and char.isalnum():
                char = self._control(char)
            elif token[0] != char and char.isascii() and char.isprintable():
                return char, token[0]
        if ord(char) > 0xFFFF:
            self._need_unicode(char)
        return char, escape(char, special)

    def _control(self, letter: str) -> str:
        if letter in "aehxzAHNQRVZ":
            self._need_pcre(f"\\{letter}")
        if letter not in _CONTROLS:
            self._refuse(f"\\{letter} has no equivalent in Python's syntax")
        return _CONTROLS[letter]


def _unquoted(found: re.Match[str]) -> str:
    """Rewrite the text between `\\Q` and `\\E` as escapes. Any other escape stays as it is."""
    return found[2] or "".join(f"\\x{{{ord(char):x}}}" for char in found[1] or "")


def _range(first: _Member, last: _Member) -> list[_Member]:
    """Return the members for `first-last`. Beside a named set, the dash is a literal."""
    codes = [code for member in (first, last) for part in member.ranges for code in part]
    if len(codes) != 4 or codes[0] != codes[1] or codes[2] != codes[3]:
        return [first, _Member(r"\-", ranges_of("-")), last]
    if codes[0] > codes[2]:
        raise InvalidRule(f"bad character range {first.source}-{last.source}")
    return [_Member(f"{first.source}-{last.source}", ((codes[0], codes[2]),), folds=True)]
