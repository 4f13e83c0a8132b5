"""A rule's outline: its choices of alternative, count and character, without its conditions.

The outline matches everything that the rule does, so facts are drawn from it and then checked.
For a rule without conditions the two are the same, and draws need no check.
"""

import re

from reanalogy.rules.syntax import ast

REPEAT_CAP = 10  # where `*`, `+` and `{n,}` stop

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def has_conditions(tree: ast.Node) -> bool:
    """Return whether a draw from the tree's outline might fail to match the tree itself."""
    assertions = ast.Lookaround, ast.Anchor
    return ast.contains(tree, *assertions, ast.Atomic, ast.Group, ast.Intersection, ast.Complement)


def outline(node: ast.Node) -> ast.Node:
    """Return a tree's outline. Assertions stay in it, but only to mark their position."""
    match node:
        case ast.Literal(text):
            return ast.NOTHING if _SURROGATE.search(text) else node
        case ast.CharClass():
            return node if node.pool else ast.NOTHING
        case ast.Concat(items):
            parts = [outline(item) for item in items]
            return ast.NOTHING if ast.NOTHING in parts else ast.concat(parts)
        case ast.Alternation() | ast.Conditional():
            parts = list(map(outline, ast.children(node)))
            return ast.alternation(part for part in parts if part is not ast.NOTHING)
        case ast.Repeat(body, low, high):
            body = outline(body)
            if body is ast.NOTHING or body is ast.EMPTY:
                return body if low else ast.EMPTY
            return ast.Repeat(body, low, high)
        case ast.Group(body, index):
            body = outline(body)
            return ast.NOTHING if body is ast.NOTHING else ast.Group(body, index)
        case ast.Atomic(body):
            return outline(body)
        case ast.Intersection(operands):  # any operand will do, but a complement offers no guidance
            parts = [outline(operand) for operand in operands]
            guides = [part for part in parts if part is not ast.ANY_TEXT] or [ast.ANY_TEXT]
            return ast.NOTHING if ast.NOTHING in parts else ast.alternation(guides)
        case ast.Complement():
            return ast.ANY_TEXT
    return node


def fitting(choice: ast.Alternation, room: int) -> list[ast.Node]:
    return [option for option in choice.options if ast.min_length(option) <= room]


def counts(repeat: ast.Repeat, room: int, *, capped: bool = True) -> range:
    """Return the iteration counts to choose from, given `room` for that many characters."""
    length = int(ast.min_length(repeat.body))
    most = room // length if length else max(room, REPEAT_CAP)
    low = repeat.low if length else min(repeat.low, most)  # the other iterations can be empty
    if repeat.high is not None:
        most = min(most, repeat.high)
    elif capped:
        most = min(most, max(low, REPEAT_CAP))
    return range(low, most + 1)
