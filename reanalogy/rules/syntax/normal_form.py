"""One spelling for the many ways of writing a rule.

Rules with the same normal form match the same ASCII strings; the converse needn't hold. A rule's
split is a hash of this text, so any change to it moves rules between splits.
"""

from functools import lru_cache
from typing import NamedTuple

from reanalogy.rules.syntax.anchors import without_outer_anchors
from reanalogy.rules.syntax.charclass import (
    ASCII,
    CharClass,
    Ranges,
    merged,
    ranges_of,
    spell_ranges,
)
from reanalogy.rules.syntax.spelling import spell, spell_bounds, spell_look
from reanalogy.rules.syntax.tree import (
    Anchor,
    Atomic,
    Both,
    Concat,
    Either,
    Group,
    Look,
    Node,
    Not,
    Repeat,
    Text,
    has,
)


class _Run(NamedTuple):
    """Repeats of an atom: a class, or the spelling of anything else."""

    atom: Ranges | str
    low: int = 1
    high: int | None = 1


def normal_form(tree: Node) -> str:
    tree = without_outer_anchors(tree)
    if has(tree, Atomic, Group):  # here greed and the order of alternatives change the meaning
        return spell(tree, lambda chars: spell_ranges(_members(chars)))
    return _spell(_runs(tree))


def _runs(node: Node) -> list[_Run]:
    match node:
        case Text(text):
            return _joined([_Run(ranges_of(char)) for char in text])
        case CharClass():
            return [_Run(_members(node))]
        case Concat(items):
            return _joined([run for item in items for run in _runs(item)])
        case Either():
            return _alternatives([_runs(option) for option in _options(node)])
        case Repeat(body, low, high):
            return _repeated(_runs(body), low, high)
        case Anchor(body):
            return _runs(body)
        case Look(body):
            return [_Run(spell_look(node, _spell(_runs(body))))]
        case Both(operands):
            return [_Run(f"(?:{'&'.join(sorted({_spell(_runs(part)) for part in operands}))})")]
        case Not(body):
            return [_Run(f"(?:~(?:{_spell(_runs(body))}))")]
    raise TypeError(f"{type(node).__name__} can't be reordered")


@lru_cache(maxsize=4096)
def _members(chars: CharClass) -> Ranges:
    # Keeping what is written beyond ASCII tells Greek rules from Cyrillic ones.
    return merged(chars.among(ASCII) + chars.named)


def _options(node: Node) -> list[Node]:
    if isinstance(node, Either):
        return [inner for option in node.options for inner in _options(option)]
    return [node]


def _joined(runs: list[_Run]) -> list[_Run]:
    """`aa*` is `a+`."""
    joined: list[_Run] = []
    for atom, low, high in runs:
        if joined and joined[-1].atom == atom:
            last = joined.pop()
            low, high = low + last.low, high and last.high and high + last.high
        joined.append(_Run(atom, low, high))
    return joined


def _alternatives(options: list[list[_Run]]) -> list[_Run]:
    """`b|a` is `[ab]`, and `ab|` is `(ab)?`."""
    singles: list[tuple[int, int]] = []
    distinct: dict[str, list[_Run]] = {}
    for runs in filter(None, options):
        match runs:
            case [_Run(tuple() as ranges, 1, 1)] if ranges:
                singles.extend(ranges)
            case _:
                distinct[_spell(runs)] = runs
    if singles:
        distinct[spell_ranges(merged(singles))] = [_Run(merged(singles))]
    if len(distinct) > 1:
        runs = [_Run(f"(?:{'|'.join(sorted(distinct))})")]
    else:
        runs = next(iter(distinct.values()), [])
    return runs if all(options) else _repeated(runs, 0, 1)


def _repeated(runs: list[_Run], low: int, high: int | None) -> list[_Run]:
    """`(a+)?` is `a*`."""
    if not runs or high == 0:
        return []
    if low == high == 1:
        return runs
    if len(runs) == 1 and (runs[0].low <= 1 or low == high):  # otherwise some counts are skipped
        (inner,) = runs
        return [_Run(inner.atom, inner.low * low, inner.high and high and inner.high * high)]
    return [_Run(f"(?:{_spell(runs)})", low, high)]


def _spell(runs: list[_Run]) -> str:
    return "".join(
        (atom if isinstance(atom, str) else spell_ranges(atom))
        + ("" if low == high == 1 else spell_bounds(low, high))
        for atom, low, high in runs
    )
