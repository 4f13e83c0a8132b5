"""The parser for Python's regex syntax.

`re` validates a pattern first, so this parser reads only valid ones. We don't use the tree that
`re` builds: it is private, and it rewrites `a|[0-9]` into one class, which changes the odds.
"""

import re
from collections.abc import Set

from reanalogy.rules.errors import InvalidRule
from reanalogy.rules.syntax import anchors, ast
from reanalogy.rules.syntax.charclass import CharClass, char_class, compile_quietly
from reanalogy.rules.syntax.printer import format_ranges
from reanalogy.rules.syntax.ranges import merged, ranges_of
from reanalogy.rules.syntax.scanner import Scanner, bounds

_ANY_CHARACTER = r"\\(?:x..|u.{4}|U.{8}|N\{.*?\}|[0-7]{1,3}|.)|."
_CHARACTER = re.compile(_ANY_CHARACTER, re.DOTALL)
_CLASS = re.compile(r"\[(\^?)(\]?(?:\\.|[^\]\\])*)\]", re.DOTALL)
_MEMBER = re.compile(rf"(\\[dswDSW])|({_ANY_CHARACTER})(?:-({_ANY_CHARACTER}))?", re.DOTALL)
_CATEGORY = re.compile(r"\\[dswDSW]")
_ANCHOR = re.compile(r"[$^]|\\[AZbB]")
_BACKREF = re.compile(r"\\(?![0-7]{3})([1-9][0-9]?)|\(\?P=(.+?)\)")
_QUANTIFIER = re.compile(r"([*+?]|\{(?:[0-9]+|[0-9]*,[0-9]*)\})([?+]?)")
_POSSESSIVE = re.compile(r"\)(?:[*+?]|\{[0-9,]+\})\+")
_IGNORED = re.compile(r"\(\?#(?:\\.|[^)\\])*\)|\(\?[aimstux]+\)", re.DOTALL)
_LAYOUT = re.compile(r"[ \t\n\r\v\f]+|#(?:\\.|[^\n\\])*", re.DOTALL)
_CAPTURE = re.compile(r"(?!\?)|\?P<.+?>")
_CONDITION = re.compile(r"\?\((.+?)\)", re.DOTALL)
_LOOK = re.compile(r"\?(<?)([=!])")
_SCOPE = re.compile(r"\?([a-z]*)-?([a-z]*):")

_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}


def parse(pattern: str) -> tuple[ast.Node, re.Pattern[str] | None]:
    """Return the pattern's tree, and its compiled form unless `re` could crash on it."""
    try:
        compiled = compile_quietly(pattern)
    except RecursionError:
        ast.check_depth(ast.MAX_DEPTH + 1)
    except (re.error, OverflowError, ValueError) as error:
        raise InvalidRule(str(error)) from None
    flags = {letter for letter, flag in _FLAGS.items() if compiled.flags & flag.value}
    parser = _Parser(compiled, keep=set())
    tree = ast.alternation(parser.alternatives(flags, 0))
    if parser.referenced:  # only now is it known which groups matter
        tree = ast.alternation(_Parser(compiled, keep=parser.referenced).alternatives(flags, 0))
    # Until 3.12.8, `re` can crash on a group in a possessive repeat. Reprinting the tree is safe.
    return tree, None if compiled.groups and _POSSESSIVE.search(pattern) else compiled


class _Parser(Scanner):
    def __init__(self, compiled: re.Pattern[str], keep: Set[int]) -> None:
        super().__init__(compiled.pattern)
        self.referenced: set[int] = set()
        self._names = compiled.groupindex
        self._keep = keep
        self._groups: dict[int, ast.Node] = {}

    def alternatives(self, flags: Set[str], depth: int) -> list[ast.Node]:
        ast.check_depth(depth)
        options = [self._sequence(flags, depth)]
        while self.skip("|"):
            options.append(self._sequence(flags, depth))
        return options

    def _sequence(self, flags: Set[str], depth: int) -> ast.Node:
        items: list[ast.Node] = []
        while (char := self.peek()) not in ("", "|", ")"):
            if (char == "(" and self.take(_IGNORED)) or ("x" in flags and self.take(_LAYOUT)):
                continue
            if char in "*+?{" and (quantifier := self.take(_QUANTIFIER)):
                items[-1] = _repeat(items[-1], *quantifier.groups())
            elif char in "\\([.^$":
                items.append(self._special(flags, depth))
            else:
                self.position += 1
                items.append(_literal(char, flags))
        return ast.concat(items)

    def _special(self, flags: Set[str], depth: int) -> ast.Node:
        if self.skip("."):
            return char_class("(?s:.)" if "s" in flags else ".")
        if token := self.take(_CATEGORY):
            return char_class(_with_flags(token[0], flags), spaces=token[0] == r"\s")
        if token := self.take(_CLASS):
            return _bracketed(token, flags)
        if token := self.take(_ANCHOR):
            return _anchor(token[0], flags)
        if token := self.take(_BACKREF):
            index = self._refer_to(token[1] or token[2])
            return ast.Backref(index, ast.min_length(self._groups[index]), "i" in flags)
        if self.skip("("):
            group = self._group(flags, depth + 1)
            self.skip(")")
            return group
        escape = self.take(_CHARACTER)
        assert escape
        return _literal(_unescape(escape[0]), flags)

    def _group(self, flags: Set[str], depth: int) -> ast.Node:
        if self.take(_CAPTURE):
            index = len(self._groups) + 1
            self._groups[index] = ast.EMPTY  # takes its number before the groups inside it do
            body = self._groups[index] = ast.alternation(self.alternatives(flags, depth))
            return ast.Group(body, index) if index in self._keep else body
        if token := self.take(_SCOPE):
            dropped = token[2] + "a" if "u" in token[1] else token[2]
            return ast.alternation(self.alternatives({*flags, *token[1]} - {*dropped}, depth))
        if token := self.take(_LOOK):
            body = ast.alternation(self.alternatives(flags, depth))
            return ast.Lookaround(body, ahead=not token[1], positive=token[2] == "=")
        if token := self.take(_CONDITION):
            yes, no, *_ = *self.alternatives(flags, depth), ast.EMPTY
            return ast.Conditional(self._refer_to(token[1]), yes, no)
        self.skip("?>")
        return ast.Atomic(ast.alternation(self.alternatives(flags, depth)))

    def _refer_to(self, name: str) -> int:
        index = self._names.get(name) or int(name)
        self.referenced.add(index)
        return index


def _repeat(body: ast.Node, quantifier: str, mode: str) -> ast.Node:
    if mode == "+":  # possessive: `re` backtracks neither between iterations nor inside one
        once = body if isinstance(body, ast.Literal | CharClass) else ast.Atomic(body)
        return ast.Atomic(ast.Repeat(once, *bounds(quantifier)))
    return ast.Repeat(body, *bounds(quantifier), greedy=not mode)


def _anchor(token: str, flags: Set[str]) -> ast.Node:
    if token in (r"\b", r"\B"):
        return anchors.word_boundary(positive=token == r"\b", ascii_only="a" in flags)
    if token in ("^", "$") and "m" in flags:
        return anchors.LINE_START if token == "^" else anchors.LINE_END
    return {"$": anchors.LAST_LINE_END, r"\Z": anchors.END}.get(token, anchors.START)


def _literal(char: str, flags: Set[str]) -> ast.Node:
    if "i" in flags and char.lower() != char.upper():
        written = ranges_of(char)
        return char_class(_with_flags(format_ranges(written), flags), written)
    return ast.Literal(char)


def _bracketed(token: re.Match[str], flags: Set[str]) -> CharClass:
    negated, members = bool(token[1]), _MEMBER.findall(token[2])
    written = merged(
        (ord(_unescape(first)), ord(_unescape(last or first)))
        for category, first, last in members
        if not category
    )
    spaces = any(category == (r"\S" if negated else r"\s") for category, _, _ in members)
    return char_class(_with_flags(token[0], flags), written, negated=negated, spaces=spaces)


def _with_flags(source: str, flags: Set[str]) -> str:
    letters = "".join(sorted(flags & {"a", "i"}))
    return f"(?{letters}:{source})" if letters else source


def _unescape(source: str) -> str:
    """Return the character that is meant. `re` reads its escapes as a string literal does."""
    if source.isascii() and source[1:2].isalnum():
        return source.encode().decode("unicode_escape")
    return source[-1]
