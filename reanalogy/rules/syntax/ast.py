"""The abstract syntax tree that both dialects parse into, with flags already applied."""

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
class Literal:
    text: str


@dataclass(slots=True, eq=False)
class Concat:
    items: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Alternation:
    options: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Repeat:
    body: Node
    low: int
    high: int | None
    greedy: bool = True


@dataclass(slots=True, eq=False)
class Group:
    """A capture group that something refers to. Other groups are left out of the tree."""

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
class Lookaround:
    body: Node
    ahead: bool
    positive: bool


@dataclass(slots=True, eq=False)
class Anchor:
    """A start, end or word boundary. `body` is the same condition, written as lookarounds."""

    body: Node
    kind: str


@dataclass(slots=True, eq=False)
class Atomic:
    body: Node


@dataclass(slots=True, eq=False)
class Intersection:
    operands: tuple[Node, ...]


@dataclass(slots=True, eq=False)
class Complement:
    body: Node


Node: TypeAlias = (
    Literal | CharClass | Concat | Alternation | Repeat | Group | Backref | Conditional
    | Lookaround | Anchor | Atomic | Intersection | Complement
)  # fmt: skip

EMPTY = Concat(())
NOTHING = Alternation(())
ANY_TEXT = Repeat(ANYTHING, 0, None)


def concat(items: Iterable[Node]) -> Node:
    """Return the items in sequence, flattened, with adjacent literals joined."""
    flat: list[Node] = []
    for item in items:
        for part in item.items if isinstance(item, Concat) else (item,):
            if isinstance(part, Literal) and flat and isinstance(flat[-1], Literal):
                flat[-1] = Literal(flat[-1].text + part.text)
            else:
                flat.append(part)
    if len(flat) == 1:
        return flat[0]
    return Concat(tuple(flat)) if flat else EMPTY


def alternation(options: Iterable[Node]) -> Node:
    options = tuple(options)
    if len(options) == 1:
        return options[0]
    return Alternation(options) if options else NOTHING


def alternatives(node: Node) -> list[Node]:
    """Return the options of nested alternations as one list. Any other node is its only option."""
    if isinstance(node, Alternation):
        return [inner for option in node.options for inner in alternatives(option)]
    return [node]


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Literal() | CharClass() | Backref():
            return ()
        case Concat(parts) | Alternation(parts) | Intersection(parts):
            return parts
        case Conditional(_, yes, no):
            return yes, no
    return (node.body,)


def walk(node: Node, *, into_anchors: bool = True) -> Iterator[Node]:
    """Yield every node, children before their parent."""
    if into_anchors or not isinstance(node, Anchor):
        for child in children(node):
            yield from walk(child, into_anchors=into_anchors)
    yield node


def contains(node: Node, *kinds: type) -> bool:
    return any(isinstance(part, kinds) for part in walk(node, into_anchors=False))


@lru_cache(maxsize=4096)  # it is called at every level of a tree
def min_length(node: Node) -> float:
    """Return a lower bound on the length of a match, which is infinite for `NOTHING`."""
    match node:
        case Literal(text):
            return len(text)
        case CharClass():
            return 1
        case Concat(items):
            return sum(map(min_length, items))
        case Alternation() | Conditional():
            return min(map(min_length, children(node)), default=math.inf)
        case Repeat(body, low):
            length = min_length(body) if low else 0
            return length if length == math.inf else min(low * length, 2**62)
        case Group(body) | Atomic(body):
            return min_length(body)
        case Backref(_, length):
            return min(length, 2**62)
        case Intersection(operands):
            return max(map(min_length, operands))
    return 0


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InvalidRule(f"it nests more than {MAX_DEPTH} deep; remove some of the groups")
