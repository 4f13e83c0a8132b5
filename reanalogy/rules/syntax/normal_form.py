"""A canonical pattern, shared by the many ways of writing one rule.

Rules with the same normal form match the same ASCII strings; the converse needn't hold. A rule's
split is a hash of this text, so any change to it moves rules between splits.
"""

from functools import lru_cache
from typing import NamedTuple

from reanalogy.rules.syntax import ast, printer
from reanalogy.rules.syntax.anchors import without_outer_anchors
from reanalogy.rules.syntax.charclass import ASCII, CharClass
from reanalogy.rules.syntax.printer import format_bounds, format_ranges
from reanalogy.rules.syntax.ranges import Ranges, merged, ranges_of


class _Run(NamedTuple):
    """Repeats of an atom: a class, or the pattern of anything else."""

    atom: Ranges | str
    low: int = 1
    high: int | None = 1


def normal_form(tree: ast.Node) -> str:
    tree = without_outer_anchors(tree)
    if ast.contains(tree, ast.Atomic, ast.Group):  # here greed and order change the meaning
        return printer.to_pattern(tree, _members)
    return _format(_runs(tree))


def _runs(node: ast.Node) -> list[_Run]:
    match node:
        case ast.Literal(text):
            return _joined([_Run(ranges_of(char)) for char in text])
        case CharClass():
            return [_Run(_members(node))]
        case ast.Concat(items):
            return _joined([run for item in items for run in _runs(item)])
        case ast.Alternation():
            return _alternatives([_runs(option) for option in ast.alternatives(node)])
        case ast.Repeat(body, low, high):
            return _repeated(_runs(body), low, high)
        case ast.Anchor(body):
            return _runs(body)
        case ast.Lookaround(body):
            return [_Run(printer.format_lookaround(node, _format(_runs(body))))]
        case ast.Intersection(operands):
            return [_Run(f"(?:{'&'.join(sorted({_format(_runs(part)) for part in operands}))})")]
        case ast.Complement(body):
            return [_Run(f"(?:~(?:{_format(_runs(body))}))")]
    raise TypeError(f"{type(node).__name__} can't be reordered")


@lru_cache(maxsize=4096)
def _members(chars: CharClass) -> Ranges:
    # Keeping what is written beyond ASCII distinguishes Greek rules from Cyrillic ones.
    return merged(chars.among(ASCII) + chars.named)


def _joined(runs: list[_Run]) -> list[_Run]:
    """Merge adjacent runs of one atom: `aa*` becomes `a+`."""
    joined: list[_Run] = []
    for atom, low, high in runs:
        if joined and joined[-1].atom == atom:
            last = joined.pop()
            low, high = low + last.low, high and last.high and high + last.high
        joined.append(_Run(atom, low, high))
    return joined


def _alternatives(options: list[list[_Run]]) -> list[_Run]:
    """Sort and merge the options: `b|a` becomes `[ab]`, and `ab|` becomes `(ab)?`."""
    singles: list[tuple[int, int]] = []
    distinct: dict[str, list[_Run]] = {}
    for runs in filter(None, options):
        match runs:
            case [_Run(tuple() as ranges, 1, 1)] if ranges:
                singles.extend(ranges)
            case _:
                distinct[_format(runs)] = runs
    if singles:
        distinct[format_ranges(merged(singles))] = [_Run(merged(singles))]
    if len(distinct) > 1:
        runs = [_Run(f"(?:{'|'.join(sorted(distinct))})")]
    else:
        runs = next(iter(distinct.values()), [])
    return runs if all(options) else _repeated(runs, 0, 1)


def _repeated(runs: list[_Run], low: int, high: int | None) -> list[_Run]:
    """Repeat the runs, merging nested repeats: `(a+)?` becomes `a*`."""
    if not runs or high == 0:
        return []
    if low == high == 1:
        return runs
    if len(runs) == 1 and (runs[0].low <= 1 or low == high):  # otherwise some counts are skipped
        (inner,) = runs
        return [_Run(inner.atom, inner.low * low, inner.high and high and inner.high * high)]
    return [_Run(f"(?:{_format(runs)})", low, high)]


def _format(runs: list[_Run]) -> str:
    return "".join(
        (atom if isinstance(atom, str) else format_ranges(atom))
        + ("" if low == high == 1 else format_bounds(low, high))
        for atom, low, high in runs
    )
