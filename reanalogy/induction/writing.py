"""A fit's tree as a pattern for people to read."""

from itertools import groupby

from reanalogy.rules.charclass import CharClass
from reanalogy.rules.plain import literal
from reanalogy.rules.spelling import spell_bounds
from reanalogy.rules.tree import Concat, Either, Node, Repeat, Text

_QUANTIFIERS = {(1, 1): "", (0, 1): "?", (0, None): "*", (1, None): "+"}


def written(tree: Node) -> str:
    """Repeats of one class are joined, and no branch is written twice."""
    items = tree.items if isinstance(tree, Concat) else (tree,)
    runs = [item if isinstance(item, Repeat) else Repeat(item, 1, 1) for item in items]
    pattern = ""
    for body, group in groupby(runs, lambda run: run.body):
        lows, highs = zip(*((run.low, run.high) for run in group), strict=True)
        bounds = sum(lows), None if None in highs else sum(highs)
        quantifier = _QUANTIFIERS.get(bounds, spell_bounds(*bounds))
        pattern += _atom(body, repeated=bool(quantifier)) + quantifier
    return pattern


def _atom(node: Node, *, repeated: bool) -> str:
    if isinstance(node, CharClass):
        return node.source
    if isinstance(node, Text) and (len(node.text) == 1 or not repeated):
        return literal(node.text)
    branches = list(dict.fromkeys(map(written, _options(node))))
    return f"({'|'.join(branches)})" if repeated or len(branches) > 1 else branches[0]


def _options(node: Node) -> list[Node]:
    if isinstance(node, Either):
        return [leaf for option in node.options for leaf in _options(option)]
    return [node]
