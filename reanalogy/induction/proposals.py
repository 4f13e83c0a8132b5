"""Patterns from outside the search as fits, so that they are judged and repaired like any other."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import compress

from reanalogy.induction.amounts import amount_pattern
from reanalogy.induction.charsets import charset
from reanalogy.induction.fits import Column, Fit, by_bits, joined, loop, optional, sequence, union
from reanalogy.induction.search import Search
from reanalogy.induction.writing import written
from reanalogy.rules import RuleError
from reanalogy.rules.matching.backtracking import safe_length
from reanalogy.rules.syntax import python_syntax
from reanalogy.rules.syntax.charclass import CharClass, compile_quietly
from reanalogy.rules.syntax.spelling import spell
from reanalogy.rules.syntax.tree import Concat, Either, Node, Repeat, Text

_MOST_PROPOSALS = 8
_CREDIT = 10.0  # bits taken off a rule that the model is sure of
_CREDIT_PER_NAT = 1.0  # of log-probability
_KEPT = 0.5  # the share of its credit that a refitted rule keeps
_AMOUNT_CREDIT = 22.0  # so that it takes many values to bound the width of an amount
_UNSEEN = 2.0  # bits for each character of a branch that no example takes


def proposed_fits(proposals: Mapping[str, float], column: Column, search: Search) -> Iterator[Fit]:
    """The model's rules, by log-probability, and the usual one for amounts. Each gets a credit."""

    def refitted(leaf: Fit) -> Fit:
        return min(leaf, search.unsplit(leaf.column), key=by_bits) if any(leaf.column) else leaf

    for pattern in sorted(proposals, key=proposals.__getitem__, reverse=True)[:_MOST_PROPOSALS]:
        with suppress(RuleError):
            fit = _parsed(pattern, column, search)
            credit = max(0.0, _CREDIT + _CREDIT_PER_NAT * proposals[pattern])
            yield fit.plus(-credit)
            # The model may have the structure right, and a class or a count wrong.
            yield fit.with_leaves(refitted).plus(-credit * _KEPT)
    if amounts := amount_pattern(column):
        yield _parsed(amounts, column, search).plus(-_AMOUNT_CREDIT)


def _parsed(pattern: str, column: Column, search: Search) -> Fit:
    tree, compiled = python_syntax.parse(pattern)
    if not compiled or safe_length(tree) < search.longest:
        raise RuleError("it could be slow to match")
    for value in column:
        _matched(compiled, value)
    fit = _fitted(tree, column, search)
    return fit if fit.parts else Fit(column, 0, joined, [fit])  # so that a repair keeps its credit


def _fitted(node: Node, column: Column, search: Search) -> Fit:
    if not column:
        return Fit(column, _UNSEEN * len(written(node)), lambda: node)
    match node:
        case Text():
            return search.literal(column)
        case CharClass():
            return search.runs(column).fit(charset(node.source), (1, 1))
        case Repeat(CharClass() as chars, low, high):
            return search.runs(column).fit(charset(chars.source), (low, high))
    return search.priced(_compound(node, column, search))


def _compound(node: Node, column: Column, search: Search) -> Fit:
    match node:
        case Concat(items) if items:
            groups = compile_quietly("".join(f"({_source(item)})" for item in items))
            columns = zip(*(_matched(groups, value).groups() for value in column), strict=True)
            return sequence(
                column, *(_fitted(*x, search) for x in zip(items, columns, strict=True))
            )
        case Either(options):
            groups = compile_quietly("|".join(f"({_source(option)})" for option in options))
            taken = [_matched(groups, value).lastindex for value in column]
            branches = [
                _fitted(option, tuple(compress(column, (at == n for at in taken))), search)
                for n, option in enumerate(options, 1)
            ]
            return union(column, *branches)
        case Repeat(body, 0, 1):
            return optional(column, _fitted(body, tuple(filter(None, column)), search))
        case Repeat(body, low, high):
            rows = [_items(node, value) for value in column]
            item = _fitted(body, tuple(item for row in rows for item in row), search)
            return loop(column, Counter(map(len, rows)), (low, high), item)
    raise RuleError("it has a construct that no fit has")


def _items(node: Repeat, text: str) -> list[str]:
    """The text as one match of the repeat's body after another."""
    items: list[str] = []
    while text or len(items) < node.low:
        done = len(items) + 1
        rest = Repeat(node.body, max(0, node.low - done), node.high and node.high - done)
        item = _matched(compile_quietly(f"({_source(node.body)}){_source(rest)}"), text)[1]
        if not item:
            raise RuleError("it repeats an empty text")
        items.append(item)
        text = text[len(item) :]
    return items


def _matched(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if match := pattern.fullmatch(text):
        return match
    raise RuleError("it doesn't match an example")


def _source(node: Node) -> str:
    return spell(node, lambda chars: chars.source)
