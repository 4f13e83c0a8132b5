"""A rule in short, everyday syntax: `^(?P<id>[0-9][0-9]*?)\\-x$` is `\\d+-x`.

Facts can't show a group's name or an author's taste in escapes, so a model that is spared them has
less to guess. Unlike the normal form, this spelling is meant to be read, and decides nothing.
"""

import re
from functools import lru_cache
from itertools import groupby

from reanalogy.rules.anchors import without_outer_anchors
from reanalogy.rules.charclass import ASCII, CharClass, ranges_of
from reanalogy.rules.spelling import spell_bounds
from reanalogy.rules.tree import Concat, Either, Node, Repeat, Text, walk
from reanalogy.terminal import visible

_CATEGORIES = {name: frozenset(re.findall(name, ASCII)) for name in (r"\w", r"\d", r"\s")}
_NAMED = {
    frozenset(re.findall(name, ASCII)): name
    for name in (".", r"[\s\S]", r"\w", r"\d", r"\s", r"\W", r"\D", r"\S")
}
_QUANTIFIERS = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}


def plain_spelling(tree: Node) -> str | None:
    """It fully matches the same ASCII strings. None if the rule needs more than basic syntax."""
    tree = without_outer_anchors(tree)
    return _alternatives(tree) if all(map(_is_basic, walk(tree))) else None


def literal(text: str) -> str:
    """Like `re.escape`, but readable: only what must be is escaped, and nothing is invisible."""
    return visible(re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text))


def _is_basic(node: Node) -> bool:
    if isinstance(node, CharClass):
        return node.written_in_ascii and isinstance(node.pool, str) and "" < node.pool[-1:] <= "\x7f"
    return bool(node.options) if isinstance(node, Either) else type(node) in (Text, Concat, Repeat)


def _alternatives(node: Node) -> str:
    if isinstance(node, Either):
        return "|".join(map(_alternatives, node.options))
    return _sequence(node.items if isinstance(node, Concat) else (node,))


def _sequence(items: tuple[Node, ...]) -> str:
    """Repeats of one class are joined: `\\d\\d+` is `\\d{2,}`."""
    runs = [item if isinstance(item, Repeat) else Repeat(item, 1, 1) for item in items]
    pieces = []
    for _, group in groupby(runs, lambda r: _class(r.body) if isinstance(r.body, CharClass) else r):
        same = list(group)
        body, highs = same[0].body, [run.high for run in same]
        low, high = (
            sum(run.low for run in same),
            None if None in highs else sum(filter(None, highs)),
        )
        quantifier = _QUANTIFIERS.get((low, high), spell_bounds(low, high))
        pieces.append(_atom(body, repeated=bool(quantifier)) + quantifier)
    return "".join(pieces)


def _atom(node: Node, *, repeated: bool) -> str:
    if isinstance(node, CharClass):
        return _class(node)
    if isinstance(node, Text) and (len(node.text) == 1 or not repeated):
        return literal(node.text)
    return f"({_alternatives(node)})"


@lru_cache(maxsize=4096)
def _class(chars: CharClass) -> str:
    members = frozenset(char for char in ASCII if char in chars)
    if members in _NAMED:
        return _NAMED[members]
    if len(members) == 1:
        return literal(*members)
    return min(f"[{_members(members)}]", f"[^{_members(frozenset(ASCII) - members)}]", key=len)


def _members(members: frozenset[str]) -> str:
    spelling = ""
    for name, held in _CATEGORIES.items():
        if held <= members:
            spelling, members = spelling + name, members - held
    for first, last in ranges_of(members - {"-"}):
        run = [re.sub(r"[\\\[\]^]", r"\\\g<0>", chr(code)) for code in range(first, last + 1)]
        spelling += f"{run[0]}-{run[-1]}" if len(run) > 3 else "".join(run)
    return visible(spelling) + "-" * ("-" in members)
