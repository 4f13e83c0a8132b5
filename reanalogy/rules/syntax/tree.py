"""The syntax tree that both dialects parse into, with flags already applied."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from reanalogy.rules.errors import InvalidRule
from reanalogy.rules.syntax.charclass import ANYTHING, CharClass

MAX_DEPTH = 50


# Nodes compare by identity, which makes the automaton's states cheap to hash.
@dataclass(slots=True, eq=False)
class Text:
    text: str


@dataclass(slots=True, eq=False)
class Concat:
    items: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Either:
    options: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Repeat:
    body: Node
    low: int
    high: int | None
    greedy: bool = True


@dataclass(slots=True, eq=False)
class Group:
    """A capture that something refers to. Other groups leave no trace in the tree."""

    body: Node
    index: int


@dataclass(slots=True, eq=False)
class Backref:
    index: int
    length: float  # of the shortest text that the group can capture
    ignore_case: bool


@dataclass(slots=True, eq=False)
class Conditional:
    index: int
    yes: Node
    no: Node


@dataclass(slots=True, eq=False)
class Look:
    body: Node
    ahead: bool
    wanted: bool


@dataclass(slots=True, eq=False)
class Anchor:
    """A start, end or word boundary, which means no more than some lookarounds do."""

    body: Node
    kind: str


@dataclass(slots=True, eq=False)
class Atomic:
    body: Node


@dataclass(slots=True, eq=False)
class Both:
    operands: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Not:
    body: Node


Node: TypeAlias = (
    Text | CharClass | Concat | Either | Repeat | Group | Backref | Conditional
    | Look | Anchor | Atomic | Both | Not
)  # fmt: skip

EMPTY = Concat(())
NOTHING = Either(())
ANY_TEXT = Repeat(ANYTHING, 0, None)


def concat(items: Iterable[Node]) -> Node:
    """One after another, flattened, with adjacent texts joined."""
    flat: list[Node] = []
    for item in items:
        for part in item.items if isinstance(item, Concat) else (item,):
            if isinstance(part, Text) and flat and isinstance(flat[-1], Text):
                flat[-1] = Text(flat[-1].text + part.text)
            else:
                flat.append(part)
    if len(flat) == 1:
        return flat[0]
    return Concat(tuple(flat)) if flat else EMPTY


def either(options: Iterable[Node]) -> Node:
    options = tuple(options)
    if len(options) == 1:
        return options[0]
    return Either(options) if options else NOTHING


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Text() | CharClass() | Backref():
            return ()
        case Concat(parts) | Either(parts) | Both(parts):
            return parts
        case Conditional(_, yes, no):
            return yes, no
    return (node.body,)


def walk(node: Node, *, into_anchors: bool = True) -> Iterator[Node]:
    """Every node, children before their parent."""
    if into_anchors or not isinstance(node, Anchor):
        for child in children(node):
            yield from walk(child, into_anchors=into_anchors)
    yield node


def has(node: Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in walk(node, into_anchors=False))


def shortest(node: Node) -> float:
    """A lower bound on the length of a match; infinite for `NOTHING`."""
    match node:
        case Text(text):
            return len(text)
        case CharClass():
            return 1
    return _shortest_compound(node)


@lru_cache(maxsize=4096)  # it is asked at every level of a tree
def _shortest_compound(node: Node) -> float:
    match node:
        case Concat(items):
            return sum(map(shortest, items))
        case Either() | Conditional():
            return min(map(shortest, children(node)), default=math.inf)
        case Repeat(body, low):
            length = shortest(body) if low else 0
            return length if length == math.inf else min(low * length, 2**62)
        case Group(body) | Atomic(body):
            return shortest(body)
        case Backref(_, length):
            return min(length, 2**62)
        case Both(operands):
            return max(map(shortest, operands))
    return 0


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InvalidRule(f"it nests more than {MAX_DEPTH} deep; remove some of the groups")
