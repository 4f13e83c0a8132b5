"""Anchors and word boundaries, written as lookarounds; and dropping those that change nothing."""

import sys
from functools import cache

from reanalogy.rules.syntax.charclass import ANYTHING, char_class
from reanalogy.rules.syntax.tree import (
    EMPTY,
    Anchor,
    Concat,
    Either,
    Group,
    Look,
    Node,
    Repeat,
    Text,
    concat,
    either,
)


def _before(body: Node, wanted: bool) -> Look:
    return Look(body, ahead=False, wanted=wanted)


def _after(body: Node, wanted: bool) -> Look:
    return Look(body, ahead=True, wanted=wanted)


START = Anchor(_before(ANYTHING, False), "start")
LINE_START = Anchor(_before(char_class(r"[^\n]"), False), "start")
END = Anchor(_after(ANYTHING, False), "end")
LINE_END = Anchor(_after(char_class(r"[^\n]"), False), "end")
LAST_LINE_END = Anchor(_after(Concat((Repeat(Text("\n"), 0, 1), END)), True), "end")


@cache
def word_boundary(*, wanted: bool, ascii_only: bool) -> Anchor:
    word = char_class(r"(?a:\w)" if ascii_only else r"\w")
    meaning: Node = Either(
        tuple(Concat((_before(word, left), _after(word, left != wanted))) for left in (True, False))
    )
    if not wanted and sys.version_info < (3, 14):  # until then, `\B` fails on the empty string
        meaning = Concat((meaning, _after(Concat((START, END)), False)))
    return Anchor(meaning, "boundary")


def without_outer_anchors(tree: Node) -> Node:
    """Drop the anchors that always hold when the whole string has to match."""
    return _trim(_trim(tree, "start"), "end")


def _trim(node: Node, edge: str) -> Node:
    match node:
        case Anchor(_, kind) if kind == edge:
            return EMPTY
        case Concat(items):
            parts = list(items)
            outer = 0 if edge == "start" else -1
            while parts:
                parts[outer] = _trim(parts[outer], edge)
                if parts[outer] is not EMPTY:
                    break
                del parts[outer]
            return concat(parts)
        case Either(options):
            return either(_trim(option, edge) for option in options)
        case Repeat(body, low, 1, greedy):
            return Repeat(_trim(body, edge), low, 1, greedy)
        case Group(body, index):
            return Group(_trim(body, edge), index)
    return node
