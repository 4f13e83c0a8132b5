"""A model's proposals as fits, so that they are judged and repaired like any other."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from reanalogy.induction import fits
from reanalogy.induction.charsets import charset
from reanalogy.induction.fits import Column, Fit
from reanalogy.induction.search import Search, by_bits
from reanalogy.rules import RuleError, python_syntax
from reanalogy.rules.backtracking import safe_length
from reanalogy.rules.charclass import CharClass, compile_quietly
from reanalogy.rules.spelling import spell
from reanalogy.rules.tree import Concat, Either, Node, Repeat, Text

MOST = 8
KEPT = 0.5
CREDIT = 10.0
WEIGHT = 1.0
UNSEEN = 2.0


def fitted_proposals(
    proposals: Mapping[str, float], column: Column, search: Search
) -> Iterator[Fit]:
    """Those that match the column. The likelier the model finds one, the less it costs."""
    for pattern in sorted(proposals, key=proposals.__getitem__, reverse=True)[:MOST]:
        with suppress(RuleError):
            tree, compiled = python_syntax.parse(pattern)
            if safe_length(tree) < max(24, *map(len, column)):
                continue
            if compiled and all(map(compiled.fullmatch, column)):
                credit = max(0.0, CREDIT + WEIGHT * proposals[pattern])
                fit = _fitted(tree, column, search)
                yield fit.plus(-credit)
                yield _refitted(fit, search).plus(-credit * KEPT)


def _refitted(fit: Fit, search: Search) -> Fit:
    """The same structure, with the cheapest class and count in each place."""
    if fit.parts:
        return fit.with_parts([_refitted(part, search) for part in fit.parts])
    return min(fit, search.unsplit(fit.column), key=by_bits) if any(fit.column) else fit


def _fitted(node: Node, column: Column, search: Search) -> Fit:
    if not column:  # a branch that no example takes
        return Fit(column, UNSEEN * len(_source(node)), lambda: node)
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
            parts = [_fitted(*pair, search) for pair in zip(items, columns, strict=True)]
            return fits.sequence(column, *parts)
        case Either(options):
            groups = compile_quietly("|".join(f"({_source(option)})" for option in options))
            taken = [_matched(groups, value).lastindex for value in column]
            parts = [
                _fitted(
                    option, tuple(v for v, at in zip(column, taken, strict=True) if at == n), search
                )
                for n, option in enumerate(options, 1)
            ]
            return fits.union(column, *parts)
        case Repeat(body, 0, 1):
            return fits.optional(column, _fitted(body, tuple(filter(None, column)), search))
        case Repeat(body, low, high):
            rows = [_items(body, value) for value in column]
            counts = Counter(map(len, rows))
            if low <= min(counts) and max(counts) <= (high or max(counts)):
                item = _fitted(body, tuple(item for row in rows for item in row), search)
                return fits.loop(column, counts, (low, high), "", item)
    raise RuleError("the proposal can't be split into parts")


def _items(body: Node, text: str) -> list[str]:
    """The text as one match of the body after another."""
    first = compile_quietly(f"({_source(body)})(?:{_source(body)})*")
    items = []
    while text and (item := _matched(first, text)[1]):
        items.append(item)
        text = text[len(item) :]
    if text:
        raise RuleError("the proposal repeats an empty text")
    return items


def _matched(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if match := pattern.fullmatch(text):
        return match
    raise RuleError("the proposal doesn't match an example")


def _source(node: Node) -> str:
    return spell(node, lambda chars: chars.source)
