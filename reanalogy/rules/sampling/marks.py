"""Backreferences and assertions in quick draws.

A draw is put together piece by piece, so these leave marks in it, to be settled once the whole
text is known. Marks are surrogates, which no fact holds.
"""

import re
from collections.abc import Iterable, Mapping

from reanalogy.rules.matching.matcher import Matcher
from reanalogy.rules.syntax.tree import (
    Anchor,
    Atomic,
    Backref,
    Both,
    Conditional,
    Group,
    Look,
    Node,
    Not,
    Repeat,
    has,
    walk,
)

OPEN, CLOSE, COPY, CHECK = 0xD800, 0xDA00, 0xDC00, 0xDE00
_MARKS_EACH = 0x200
_MARKED = re.compile(r"([\ud800-\udfff]?)([^\ud800-\udfff]*)")


Checks = Mapping[Node, re.Pattern[str]]


def mark(kind: int, index: int) -> str:
    return chr(kind + index % _MARKS_EACH)


def mark_for(node: Node, checks: Checks) -> str:
    """What a backreference or an assertion leaves in a draw."""
    if isinstance(node, Backref):
        return mark(COPY, node.index)
    return mark(CHECK, list(checks).index(node)) if node in checks else ""


def assertion_checks(tree: Node, room: int) -> Checks | None:
    """A pattern for each assertion; None unless their holding is enough to prove a match.

    Checking them where they were drawn is quick even if matching the whole rule is not.
    """
    checks: dict[Node, re.Pattern[str]] = {}
    for node in dict.fromkeys(walk(tree, into_anchors=False)):
        match node:
            case Atomic() | Both() | Not() | Conditional():
                return None
            case Repeat(body, _, high) if high != 1 and has(body, Group):
                return None
            case Group(_, index) if index >= _MARKS_EACH:
                return None
            case Look() | Anchor():
                if len(checks) == _MARKS_EACH or has(node, Group, Backref):
                    return None
                matcher = Matcher(node, None)
                if not matcher.compiled or matcher.safe_length < room:
                    return None
                checks[node] = matcher.compiled
    return checks


def settled(drafts: Iterable[str], checks: Checks, room: int) -> list[str]:
    """The drafts as facts, less those that are too long or fail a check."""
    patterns = list(checks.values())
    return [fact for draft in drafts if (fact := _settle(draft, patterns, room)) is not None]


def _settle(draft: str, checks: list[re.Pattern[str]], room: int) -> str | None:
    text = ""
    starts: dict[int, int] = {}
    captured: dict[int, str] = {}
    due: list[tuple[re.Pattern[str], int]] = []
    for sign, following in _MARKED.findall(draft):
        if sign:
            index = ord(sign) % _MARKS_EACH
            kind = ord(sign) - index
            if kind == CHECK:
                due.append((checks[index], len(text)))
            elif kind == OPEN:
                starts[index] = len(text)
            elif kind == CLOSE:
                captured[index] = text[starts[index] :]
            elif index in captured:
                text += captured[index]
            else:
                return None
        text += following
        if len(text) > room:
            return None
    return text if all(check.match(text, position) for check, position in due) else None
