"""Print a tree in short, everyday syntax: `^(?P<id>[0-9][0-9]*?)\\-x$` becomes `\\d+-x`.

Facts can't show a group's name or an author's choice of escapes, so a model that trains without
them has less to guess. Unlike the normal form, this spelling is for reading, and decides no split.
"""

import re
from functools import lru_cache
from itertools import groupby

from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import ASCII, CharClass
from reanalogy.rules.syntax.printer import format_members, quantifier
from reanalogy.rules.syntax.ranges import ranges_of
from reanalogy.utils.terminal import visible

_CATEGORIES = {name: frozenset(re.findall(name, ASCII)) for name in (r"\w", r"\d", r"\s")}
_NAMED = {
    frozenset(re.findall(name, ASCII)): name
    for name in (".", r"[\s\S]", r"\w", r"\d", r"\s", r"\W", r"\D", r"\S")
}


def plain_spelling(tree: ast.Node) -> str | None:
    """Return a short pattern that matches the same ASCII strings, once assertions are dropped.

    Return None if the rule needs backreferences, conditionals, or classes beyond ASCII.
    """
    tree = _without_assertions(tree)
    return readable(tree, plain=True) if all(map(_is_basic, ast.walk(tree))) else None


def readable(tree: ast.Node, *, plain: bool = False) -> str:
    """Print a tree that has no assertions, merging adjacent repeats: `\\d\\d+` becomes `\\d{2,}`.

    With `plain`, classes are shortened and groups kept. Otherwise, classes are kept, and repeated
    branches and needless groups are dropped.
    """

    def key(repeat: ast.Repeat) -> object:
        return _class(repeat.body) if plain and isinstance(repeat.body, CharClass) else repeat.body

    items = tree.items if isinstance(tree, ast.Concat) else (tree,)
    repeats = [item if isinstance(item, ast.Repeat) else ast.Repeat(item, 1, 1) for item in items]
    pattern = ""
    for _, group in groupby(repeats, key):
        bodies, lows, highs = zip(*((r.body, r.low, r.high) for r in group), strict=True)
        pattern += _repeat(bodies[0], sum(lows), None if None in highs else sum(highs), plain)
    return pattern


def _repeat(body: ast.Node, low: int, high: int | None, plain: bool) -> str:
    if isinstance(body, CharClass):
        return (_class(body) if plain else body.source) + quantifier(low, high)
    if isinstance(body, ast.Literal) and (len(body.text) == 1 or low == high == 1):
        return literal(body.text) + quantifier(low, high)
    if plain:
        options = body.options if isinstance(body, ast.Alternation) else (body,)
        branches = [readable(option, plain=True) for option in options]
    else:
        branches = list(dict.fromkeys(map(readable, ast.alternatives(body))))
        is_short = low == 1 or (low == 2 and len(branches[0]) <= 10)
        if len(branches) == 1 and low == high and is_short:
            return branches[0] * low  # a date reads better with its fields written out
    return f"({'|'.join(branches)}){quantifier(low, high)}"


def literal(text: str) -> str:
    """Escape text like `re.escape`, but only where needed, and with no invisible characters."""
    return visible(re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text))


def _without_assertions(node: ast.Node) -> ast.Node:
    match node:
        case ast.Anchor() | ast.Lookaround():
            return ast.EMPTY
        case ast.Atomic(body):
            return _without_assertions(body)
        case ast.Concat(items):
            return ast.concat(map(_without_assertions, items))
        case ast.Alternation(options):
            kept = [part for part in map(_without_assertions, options) if part is not ast.EMPTY]
            if len(kept) == len(options):
                return ast.alternation(kept)
            return ast.Repeat(ast.alternation(kept), 0, 1) if kept else ast.EMPTY
        case ast.Repeat(body, low, high):
            body = _without_assertions(body)
            return ast.EMPTY if body is ast.EMPTY or high == 0 else ast.Repeat(body, low, high)
    return node


def _is_basic(node: ast.Node) -> bool:
    if isinstance(node, CharClass):
        return node.written_in_ascii and bool(node.pool) and node.pool[len(node.pool) - 1].isascii()
    return isinstance(node, ast.Literal | ast.Concat | ast.Alternation | ast.Repeat)


@lru_cache(maxsize=4096)
def _class(chars: CharClass) -> str:
    members = frozenset(char for char in ASCII if char in chars)
    if members in _NAMED:
        return _NAMED[members]
    if len(members) == 1:
        return literal(*members)
    return min(f"[{_members(members)}]", f"[^{_members(frozenset(ASCII) - members)}]", key=len)


def _members(members: frozenset[str]) -> str:
    """Print the inside of a class: letters and digits first, then the rest, with a dash last."""
    inside = ""
    for name, category in _CATEGORIES.items():
        if category <= members:
            inside, members = inside + name, members - category
    alphanumeric = set(filter(str.isalnum, members))
    ranges = ranges_of(alphanumeric) + ranges_of(members - alphanumeric - {"-"})
    inside += format_members(ranges, max_listed=3)
    return inside + "-" if "-" in members else inside
