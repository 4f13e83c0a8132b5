"""A rule in short, everyday syntax: `^(?P<id>[0-9][0-9]*?)\\-x$` is `\\d+-x`.

Facts can't show a group's name or an author's taste in escapes, so a model that is spared them has
less to guess. Unlike the normal form, this spelling is meant to be read, and decides nothing.
"""

import re
from functools import lru_cache
from itertools import groupby

from reanalogy.rules.syntax.charclass import ASCII, CharClass, ranges_of
from reanalogy.rules.syntax.spelling import spell_bounds
from reanalogy.rules.syntax.tree import (
    EMPTY,
    Anchor,
    Atomic,
    Concat,
    Either,
    Look,
    Node,
    Repeat,
    Text,
    concat,
    either,
    walk,
)
from reanalogy.utils.terminal import visible

_CATEGORIES = {name: frozenset(re.findall(name, ASCII)) for name in (r"\w", r"\d", r"\s")}
_NAMED = {
    frozenset(re.findall(name, ASCII)): name
    for name in (".", r"[\s\S]", r"\w", r"\d", r"\s", r"\W", r"\D", r"\S")
}
_QUANTIFIERS = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}


def plain_spelling(tree: Node) -> str | None:
    """It fully matches the same ASCII strings, and more if the rule has assertions, which it drops.

    None if the rule needs backreferences, conditionals, or classes beyond ASCII.
    """
    tree = _without_assertions(tree)
    return _sequence(tree) if all(map(_is_basic, walk(tree))) else None


def literal(text: str) -> str:
    """Like `re.escape`, but readable: only what must be is escaped, and nothing is invisible."""
    return visible(re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text))


def _without_assertions(node: Node) -> Node:
    match node:
        case Anchor() | Look():
            return EMPTY
        case Atomic(body):
            return _without_assertions(body)
        case Concat(items):
            return concat(map(_without_assertions, items))
        case Either(options):
            kept = [option for option in map(_without_assertions, options) if option is not EMPTY]
            if not kept or len(kept) == len(options):
                return either(kept) if kept or not options else EMPTY
            return Repeat(either(kept), 0, 1)
        case Repeat(body, low, high):
            body = _without_assertions(body)
            return EMPTY if body is EMPTY or high == 0 else Repeat(body, low, high)
    return node


def _is_basic(node: Node) -> bool:
    if isinstance(node, CharClass):
        return node.written_in_ascii and bool(node.pool) and node.pool[len(node.pool) - 1].isascii()
    return bool(node.options) if isinstance(node, Either) else type(node) in (Text, Concat, Repeat)


def _sequence(node: Node) -> str:
    """Repeats of one class are joined: `\\d\\d+` is `\\d{2,}`."""
    items = node.items if isinstance(node, Concat) else (node,)
    runs = [item if isinstance(item, Repeat) else Repeat(item, 1, 1) for item in items]
    pieces = []
    for _, group in groupby(runs, lambda r: _class(r.body) if isinstance(r.body, CharClass) else r):
        same = list(group)
        body, highs = same[0].body, [run.high for run in same]
        low = sum(run.low for run in same)
        high = None if None in highs else sum(filter(None, highs))
        quantifier = _QUANTIFIERS.get((low, high), spell_bounds(low, high))
        pieces.append(_atom(body, repeated=bool(quantifier)) + quantifier)
    return "".join(pieces)


def _atom(node: Node, *, repeated: bool) -> str:
    if isinstance(node, CharClass):
        return _class(node)
    if isinstance(node, Text) and (len(node.text) == 1 or not repeated):
        return literal(node.text)
    options = node.options if isinstance(node, Either) else (node,)
    return f"({'|'.join(map(_sequence, options))})"


@lru_cache(maxsize=4096)
def _class(chars: CharClass) -> str:
    members = frozenset(char for char in ASCII if char in chars)
    if members in _NAMED:
        return _NAMED[members]
    if len(members) == 1:
        return literal(*members)
    return min(f"[{_members(members)}]", f"[^{_members(frozenset(ASCII) - members)}]", key=len)


def _members(members: frozenset[str]) -> str:
    """Letters and digits first, then the rest, with a dash last."""
    spelling = ""
    for name, held in _CATEGORIES.items():
        if held <= members:
            spelling, members = spelling + name, members - held
    alphanumeric = set(filter(str.isalnum, members))
    for first, last in ranges_of(alphanumeric) + ranges_of(members - alphanumeric - {"-"}):
        run = [re.sub(r"[\\\[\]^]", r"\\\g<0>", chr(code)) for code in range(first, last + 1)]
        spelling += f"{run[0]}-{run[-1]}" if len(run) > 3 else "".join(run)
    return visible(spelling) + "-" * ("-" in members)
