"""A tree written back as a pattern, in syntax that `re` and `regex` read alike."""

from collections.abc import Callable

from reanalogy.rules.syntax.charclass import CharClass, ranges_of, spell_ranges
from reanalogy.rules.syntax.tree import (
    Anchor,
    Atomic,
    Backref,
    Concat,
    Conditional,
    Either,
    Group,
    Look,
    Node,
    Repeat,
    Text,
    walk,
)


def spell(tree: Node, spell_class: Callable[[CharClass], str]) -> str:
    """Intersection and complement have no such spelling, so the tree must hold neither."""
    groups = sorted(node.index for node in walk(tree) if isinstance(node, Group))
    number = {index: position for position, index in enumerate(groups, 1)}

    def written(node: Node) -> str:
        match node:
            case Text(text):
                return "".join(spell_ranges(ranges_of(char)) for char in text)
            case CharClass():
                return spell_class(node)
            case Concat(items):
                return "".join(map(written, items))
            case Either(options):
                return f"(?:{'|'.join(map(written, options))})"
            case Repeat(body, low, high, greedy):
                return f"(?:{written(body)}){spell_bounds(low, high)}{'' if greedy else '?'}"
            case Group(body, index):
                return f"(?P<g{number[index]}>{written(body)})"
            case Backref(index, _, ignore_case):
                return f"(?{'i' * ignore_case}:(?P=g{number[index]}))"
            case Conditional(index, yes, no):
                return f"(?({number[index]}){written(yes)}|{written(no)})"
            case Look(body):
                return spell_look(node, written(body))
            case Anchor(body):
                return written(body)
            case Atomic(body):
                return f"(?>{written(body)})"
        raise TypeError(f"{type(node).__name__} has no spelling in Python's syntax")

    return written(tree)


def spell_bounds(low: int, high: int | None) -> str:
    return f"{{{low}}}" if low == high else f"{{{low},{'' if high is None else high}}}"


def spell_look(look: Look, body: str) -> str:
    return f"(?{'' if look.ahead else '<'}{'=' if look.wanted else '!'}{body})"
