"""A rule's outline: its choices of alternative, count and character, without its conditions.

Facts are drawn by following the outline. Every match fits it, and for a plain rule the reverse
holds too, so its draws need no checking.
"""

import re

from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import (
    ANY_TEXT,
    EMPTY,
    NOTHING,
    Anchor,
    Atomic,
    Both,
    Concat,
    Conditional,
    Either,
    Group,
    Look,
    Node,
    Not,
    Repeat,
    Text,
    children,
    concat,
    either,
    has,
    shortest,
)

REPEAT_CAP = 10  # where `*`, `+` and `{n,}` stop

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def is_plain(tree: Node) -> bool:
    return not has(tree, Look, Anchor, Atomic, Group, Both, Not)


def outline(node: Node) -> Node:
    """Assertions stay in it, but only to show where they stand."""
    match node:
        case Text(text):
            return NOTHING if _SURROGATE.search(text) else node
        case CharClass():
            return node if node.pool else NOTHING
        case Concat(items):
            parts = [outline(item) for item in items]
            return NOTHING if NOTHING in parts else concat(parts)
        case Either() | Conditional():
            return either(part for part in map(outline, children(node)) if part is not NOTHING)
        case Repeat(body, low, high):
            body = outline(body)
            if body is NOTHING or body is EMPTY:
                return body if low else EMPTY
            return Repeat(body, low, high)
        case Group(body, index):
            body = outline(body)
            return NOTHING if body is NOTHING else Group(body, index)
        case Atomic(body):
            return outline(body)
        case Both(operands):  # any operand will do, but a complement offers no guidance
            parts = [outline(operand) for operand in operands]
            if NOTHING in parts:
                return NOTHING
            return either([part for part in parts if part is not ANY_TEXT] or [ANY_TEXT])
        case Not():
            return ANY_TEXT
    return node


def fitting(choice: Either, room: int) -> list[Node]:
    return [option for option in choice.options if shortest(option) <= room]


def counts(repeat: Repeat, room: int, *, capped: bool = True) -> range:
    """The numbers of iterations to choose from, with at most `room` characters to fill."""
    length = int(shortest(repeat.body))
    most = room // length if length else max(room, REPEAT_CAP)
    low = repeat.low if length else min(repeat.low, most)  # the other iterations can be empty
    if repeat.high is not None:
        most = min(most, repeat.high)
    elif capped:
        most = min(most, max(low, REPEAT_CAP))
    return range(low, most + 1)
