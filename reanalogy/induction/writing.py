"""A fit's tree as a pattern for people to read."""

from itertools import groupby

from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.plain import literal
from reanalogy.rules.syntax.spelling import spell_bounds
from reanalogy.rules.syntax.tree import Concat, Either, Node, Repeat, Text

_QUANTIFIERS = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}


def written(tree: Node) -> str:
    """Neighbouring repeats of one class are joined, and no branch is written twice."""
    items = tree.items if isinstance(tree, Concat) else (tree,)
    repeats = [item if isinstance(item, Repeat) else Repeat(item, 1, 1) for item in items]
    pattern = ""
    for body, group in groupby(repeats, lambda repeat: repeat.body):
        lows, highs = zip(*((repeat.low, repeat.high) for repeat in group), strict=True)
        pattern += _repeat(body, sum(lows), None if None in highs else sum(highs))
    return pattern


def _repeat(body: Node, low: int, high: int | None) -> str:
    quantifier = _QUANTIFIERS.get((low, high), spell_bounds(low, high))
    if isinstance(body, CharClass):
        return body.source + quantifier
    if isinstance(body, Text) and (len(body.text) == 1 or not quantifier):
        return literal(body.text) + quantifier
    first, *others = dict.fromkeys(map(written, _branches(body)))
    if not others and low == high and (low == 1 or (low == 2 and len(first) <= 10)):
        return first * low  # a date reads better with its fields written out
    return f"({'|'.join([first, *others])}){quantifier}"


def _branches(node: Node) -> list[Node]:
    if isinstance(node, Either):
        return [branch for option in node.options for branch in _branches(option)]
    return [node]
