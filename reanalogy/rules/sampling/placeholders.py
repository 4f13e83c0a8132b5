"""Backreferences and assertions in the samplers that don't backtrack.

A draw is built piece by piece, so these nodes leave placeholders in it, which are resolved once the
whole text is known. Placeholders are surrogates, which no fact contains.
"""

import re
from collections.abc import Iterable, Mapping

from reanalogy.rules.matching.matcher import Matcher
from reanalogy.rules.syntax import ast

_OPEN, _CLOSE, _COPY, _CHECK = 0xD800, 0xDA00, 0xDC00, 0xDE00
_PER_KIND = 0x200
_SEGMENT = re.compile(r"([\ud800-\udfff]?)([^\ud800-\udfff]*)")


Checks = Mapping[ast.Node, re.Pattern[str]]


def around(group: ast.Group) -> tuple[str, str]:
    """Return the placeholders that go before and after a group's text."""
    return chr(_OPEN + group.index % _PER_KIND), chr(_CLOSE + group.index % _PER_KIND)


def placeholder(node: ast.Node, checks: Checks) -> str:
    """Return what a backreference or an assertion leaves in a draw."""
    if isinstance(node, ast.Backref):
        return chr(_COPY + node.index % _PER_KIND)
    return chr(_CHECK + list(checks).index(node)) if node in checks else ""


def assertion_checks(tree: ast.Node, room: int) -> Checks | None:
    """Return a compiled pattern for each assertion, or None if they can't prove a match.

    Checking them where they were drawn is quick even if matching the whole rule is not.
    """
    checks: dict[ast.Node, re.Pattern[str]] = {}
    for node in dict.fromkeys(ast.walk(tree, into_anchors=False)):
        match node:
            case ast.Atomic() | ast.Intersection() | ast.Complement() | ast.Conditional():
                return None
            case ast.Repeat(body, _, high) if high != 1 and ast.contains(body, ast.Group):
                return None
            case ast.Group(_, index) if index >= _PER_KIND:
                return None
            case ast.Lookaround() | ast.Anchor():
                if len(checks) == _PER_KIND or ast.contains(node, ast.Group, ast.Backref):
                    return None
                matcher = Matcher(node, None)
                if not matcher.compiled or matcher.safe_length < room:
                    return None
                checks[node] = matcher.compiled
    return checks


def resolve(draws: Iterable[str], checks: Checks, room: int) -> list[str]:
    """Resolve the placeholders, and return the draws that fit `room` and pass the checks."""
    patterns = list(checks.values())
    return [fact for draw in draws if (fact := _resolve_one(draw, patterns, room)) is not None]


def _resolve_one(draw: str, checks: list[re.Pattern[str]], room: int) -> str | None:
    text = ""
    starts: dict[int, int] = {}
    captured: dict[int, str] = {}
    due: list[tuple[re.Pattern[str], int]] = []
    for sign, following in _SEGMENT.findall(draw):
        if sign:
            index = ord(sign) % _PER_KIND
            kind = ord(sign) - index
            if kind == _CHECK:
                due.append((checks[index], len(text)))
            elif kind == _OPEN:
                starts[index] = len(text)
            elif kind == _CLOSE:
                captured[index] = text[starts[index] :]
            elif index in captured:
                text += captured[index]
            else:
                return None
        text += following
        if len(text) > room:
            return None
    return text if all(check.match(text, position) for check, position in due) else None
