"""Anchors and word boundaries, defined as lookarounds."""

import sys
from functools import cache, partial

from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import ANYTHING, char_class

_behind = partial(ast.Lookaround, ahead=False)
_ahead = partial(ast.Lookaround, ahead=True)

START = ast.Anchor(_behind(ANYTHING, positive=False), "start")
LINE_START = ast.Anchor(_behind(char_class(r"[^\n]"), positive=False), "start")
END = ast.Anchor(_ahead(ANYTHING, positive=False), "end")
LINE_END = ast.Anchor(_ahead(char_class(r"[^\n]"), positive=False), "end")
_LAST_NEWLINE = ast.Concat((ast.Repeat(ast.Literal("\n"), 0, 1), END))
LAST_LINE_END = ast.Anchor(_ahead(_LAST_NEWLINE, positive=True), "end")


@cache
def word_boundary(*, positive: bool, ascii_only: bool) -> ast.Anchor:
    word = char_class(r"(?a:\w)" if ascii_only else r"\w")
    body = ast.alternation(
        ast.Concat((_behind(word, positive=left), _ahead(word, positive=left != positive)))
        for left in (True, False)
    )
    if not positive and sys.version_info < (3, 14):  # until then, `\B` fails on the empty string
        body = ast.Concat((body, _ahead(ast.Concat((START, END)), positive=False)))
    return ast.Anchor(body, "boundary")


def without_outer_anchors(tree: ast.Node) -> ast.Node:
    """Drop the anchors that always hold when the whole string has to match."""
    return _trim(_trim(tree, "start"), "end")


def _trim(node: ast.Node, edge: str) -> ast.Node:
    match node:
        case ast.Anchor(_, kind) if kind == edge:
            return ast.EMPTY
        case ast.Concat(items):
            parts = list(items)
            outer = 0 if edge == "start" else -1
            while parts:
                parts[outer] = _trim(parts[outer], edge)
                if parts[outer] is not ast.EMPTY:
                    break
                del parts[outer]
            return ast.concat(parts)
        case ast.Alternation(options):
            return ast.alternation(_trim(option, edge) for option in options)
        case ast.Repeat(body, low, 1, greedy):
            return ast.Repeat(_trim(body, edge), low, 1, greedy)
        case ast.Group(body, index):
            return ast.Group(_trim(body, edge), index)
    return node
