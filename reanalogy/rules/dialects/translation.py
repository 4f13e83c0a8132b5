"""Translate JavaScript and PCRE patterns to Python's syntax.

Exact translations are long: JavaScript's `.` is `[^\\n\\r\\u2028\\u2029]`. So a piece keeps its
short form where that agrees on printable ASCII and on whatever else the rule can draw.
"""

import re
from collections.abc import Sequence, Set
from contextlib import suppress
from functools import lru_cache
from typing import Literal, get_args

from reanalogy.rules.dialects.js_pcre_classes import POSIX
from reanalogy.rules.dialects.js_pcre_parser import Parser, Piece, Token
from reanalogy.rules.errors import InvalidRule, RuleError, quoted
from reanalogy.rules.rule import MAX_LENGTH, MAX_PATTERN_LENGTH, Dialect, Rule
from reanalogy.rules.sampling.outline import has_conditions
from reanalogy.rules.syntax import ast, python_parser
from reanalogy.rules.syntax.anchors import without_outer_anchors
from reanalogy.rules.syntax.charclass import ENCODABLE, CharClass, characters
from reanalogy.rules.syntax.ranges import Ranges, complement, intersection, merged, ranges_of

ForeignDialect = Literal["javascript", "pcre"]
SourceDialect = Literal[Dialect, ForeignDialect]  # what rules may be written in
FOREIGN_DIALECTS: tuple[str, ...] = get_args(ForeignDialect)

_BODY = r"(?P<body>(?:\\.|\[(?:\\.|[^\]\\])*+\]|(?!(?P=end))[^\\])++)(?P=end)"
_LITERALS = {
    "javascript": re.compile(rf"(?s)\s*(?P<end>/){_BODY}(?P<flags>[dgimsuvy]*)[,;]?\s*"),
    "pcre": re.compile(
        rf"(?s)\s*(?:m|qr)?(?P<end>[/#~]){_BODY}(?P<flags>[gimnosuxADJSUX]*)[,;]?\s*"
    ),
}


def translate(pattern: str, dialect: str) -> str:
    """Translate a pattern of one of `FOREIGN_DIALECTS`, given bare or as `/.../flags`."""
    try:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise InvalidRule(f"it is longer than {MAX_PATTERN_LENGTH:,} characters")
        pieces = Parser(*_body_and_flags(pattern, dialect), pcre=dialect == "pcre").parse()
        short = python_parser.parse(_joined(pieces, set(), set()))[0]
        optional = _optional_groups(short) if dialect == "javascript" else set()
        choices = {piece for piece in pieces if isinstance(piece, Piece)}
        exact: set[Piece] = set()
        # An exact form can draw further characters, which other pieces then have to agree on.
        while inexact := _inexact(choices - exact, _joined(pieces, exact, optional)):
            exact |= inexact
    except InvalidRule as error:
        raise InvalidRule(f"can't translate {quoted(pattern)} from {dialect}: {error}") from None
    return _joined(pieces, exact, optional)


def is_delimited(pattern: str, dialect: str) -> bool:
    """Return whether it is written as `/.../flags`, or with another of the dialect's delimiters."""
    return bool(_LITERALS[dialect].fullmatch(pattern))


def how_to_choose(dialect: str) -> str:
    return f"use --dialect {dialect} (in a config, data.dialect={dialect})"


def translation_hint(pattern: str) -> str:
    """Return advice to append to Python's error, if the pattern is valid in another dialect."""
    if re.search(r"\(\?[a-z]+\)\Z", pattern):  # older Pythons took flags there; PCRE ignores them
        return ""
    has_flags = re.search(r"\(\?[a-z-]+\)", pattern)  # JavaScript has no such switch
    for dialect in ("pcre",) if has_flags else FOREIGN_DIALECTS:
        with suppress(InvalidRule):
            meant = translate(pattern, dialect)
            write = f"write {quoted(meant)}, or " if len(meant) <= MAX_LENGTH else ""
            return f". If it is {dialect}, {write}{how_to_choose(dialect)}"
    return ""


def _body_and_flags(pattern: str, dialect: str) -> tuple[str, set[str]]:
    literal = _LITERALS[dialect].fullmatch(pattern)
    if not literal or len(set(literal["flags"])) < len(literal["flags"]):
        # With nowhere to write flags, as in JSON Schema, only the syntax shows that `u` is meant.
        needs_u = dialect == "javascript" and re.search(r"\\[pPu]\{", pattern)
        return pattern, {"u"} if needs_u else set()
    flags = set(literal["flags"])
    if unknown := sorted(flags & {*"nJU"}):
        raise InvalidRule(f"the flag {unknown[0]} has no equivalent in Python's syntax")
    return literal["body"], flags


def _joined(pieces: Sequence[Token], exact: Set[Piece], optional: Set[int]) -> str:
    parts: list[str] = []
    for piece in reversed(pieces):
        if isinstance(piece, Piece):
            parts.append(piece.exact if piece in exact else piece.short)
        elif isinstance(piece, str):
            parts.append(piece)
        elif piece in optional:
            parts.append(f"(?({piece})\\{piece})")
        else:  # a digit after it would change its number
            parts.append(("(?:\\{})" if parts[-1].isdigit() else "\\{}").format(piece))
    text = "".join(reversed(parts))
    if len(text) > MAX_PATTERN_LENGTH:
        raise InvalidRule(f"in Python's syntax it is longer than {MAX_PATTERN_LENGTH:,} characters")
    return text


def _inexact(choices: Set[Piece], pattern: str) -> set[Piece]:
    """Return the pieces whose short form would give a false fact, or lose a printable one."""
    root = without_outer_anchors(python_parser.parse(pattern)[0])
    if not has_conditions(root):  # each class sees only its own draws
        return {piece for piece in choices if not piece.is_anchor and _differs(piece, ())}
    drawn = merged(_drawn(root))
    try:
        facts = ranges_of("".join(Rule(pattern).sample(16, seed=0)))
    except RuleError:
        return set(choices)
    if intersection(facts, complement(drawn)):  # the conditions force it to look further
        return set(choices)
    return {piece for piece in choices if _differs(piece, drawn)}


def _drawn(node: ast.Node) -> Ranges:
    if isinstance(node, ast.Literal | CharClass):
        return node.pool_ranges if isinstance(node, CharClass) else ranges_of(node.text)
    parts = () if isinstance(node, ast.Lookaround | ast.Anchor) else ast.children(node)
    return tuple(span for part in parts for span in _drawn(part))


@lru_cache(maxsize=4096)
def _differs(piece: Piece, drawn: Ranges) -> bool:
    test = python_parser.parse(piece.test)[0]
    probe = merged(POSIX["print"] + drawn + (() if piece.is_anchor else _drawn(test)))
    found = _drawn(test)
    if isinstance(test, CharClass):
        chars = characters(probe)
        found = test.among("".join(chars)) if len(chars) < 999 else test.ranges
    probe = intersection(probe, ENCODABLE)
    return intersection(found, probe) != intersection(piece.members, probe)


def _optional_groups(root: ast.Node) -> set[int]:
    """Return the groups that may be unset when referred to, which JavaScript takes as empty."""
    optional: set[int] = set()
    reset: set[int] = set()  # JavaScript also unsets these, where Python would keep them

    def visit(node: ast.Node, known: Set[int]) -> Set[int]:
        """Return the groups that are sure to be set after `node`."""
        if isinstance(node, ast.Backref):
            optional.update({node.index} - known)
        if isinstance(node, ast.Lookaround) and not node.ahead and ast.contains(node, ast.Backref):
            raise InvalidRule(
                "a backreference in a lookbehind has no equivalent in Python's syntax"
            )
        after = known
        for child in ast.children(node):
            after = visit(child, known if isinstance(node, ast.Alternation) else after)
        if isinstance(node, ast.Lookaround) or (isinstance(node, ast.Repeat) and node.high != 1):
            reset.update(part.index for part in ast.walk(node) if isinstance(part, ast.Group))
        match node:
            case ast.Group(_, index):
                return after | {index}
            case ast.Alternation() | ast.Lookaround(positive=False):
                return known
            case ast.Repeat(body, low) if not (low and ast.min_length(body)):
                return known
        return after

    visit(root, set())
    if both := optional & reset:
        raise InvalidRule(
            f"group {min(both)} is in a repeat or lookaround and may be unset where it is referred "
            "to, which has no equivalent in Python's syntax"
        )
    return optional
