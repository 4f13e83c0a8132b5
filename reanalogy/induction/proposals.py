"""Turn outside patterns into candidates, so that they are scored and repaired like any other."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress

from reanalogy.induction import candidates
from reanalogy.induction.candidates import Candidate, Column, by_bits
from reanalogy.induction.charsets import charset
from reanalogy.induction.search import Search
from reanalogy.rules import RuleError
from reanalogy.rules.matching.backtracking import safe_length
from reanalogy.rules.sampling.outline import has_conditions
from reanalogy.rules.syntax import ast, python_parser
from reanalogy.rules.syntax.charclass import CharClass, compile_quietly
from reanalogy.rules.syntax.plain import literal, readable
from reanalogy.rules.syntax.printer import to_pattern

_MAX_PROPOSALS = 8
_CREDIT = 10.0  # bits taken off a rule that the model is sure of
_CREDIT_PER_NAT = 1.0  # of log-probability
_KEPT = 0.5  # the share of its credit that a refitted rule keeps
_AMOUNT_CREDIT = 22.0  # so that it takes many values to bound the width of an amount
_UNSEEN = 2.0  # bits for each character of a branch that no example takes

_AMOUNT = re.compile(r"([-+]?)([$€£¥]?)(0|[1-9][0-9]*)(?:([.,])([0-9]+))?([eE][-+]?[0-9]+)?(%?)")


def proposed_candidates(
    proposals: Mapping[str, float], column: Column, search: Search
) -> Iterator[Candidate]:
    """Yield the model's rules, and the usual rule for amounts, each with a bonus in bits.

    `proposals` maps each of the model's patterns to its log-probability.
    """

    def refitted(atom: Candidate) -> Candidate:
        return min(atom, search.unsplit(atom.column), key=by_bits) if any(atom.column) else atom

    for pattern in sorted(proposals, key=proposals.__getitem__, reverse=True)[:_MAX_PROPOSALS]:
        with suppress(RuleError):
            candidate = _parsed(pattern, column, search)
            credit = max(0.0, _CREDIT + _CREDIT_PER_NAT * proposals[pattern])
            yield candidate.plus(-credit)
            # The model may have the structure right, and a class or a count wrong.
            yield candidate.with_atoms(refitted).plus(-credit * _KEPT)
    if amounts := _amount_pattern(column):
        yield _parsed(amounts, column, search).plus(-_AMOUNT_CREDIT)


def _parsed(pattern: str, column: Column, search: Search) -> Candidate:
    tree, compiled = python_parser.parse(pattern)
    if not compiled or has_conditions(tree) or safe_length(tree) < search.longest:
        raise RuleError("it has an assertion or a backreference, or could be slow to match")
    for value in column:
        _matched(compiled, value)
    found = _convert(tree, column, search)
    # An atom is wrapped, so that a repair which replaces it keeps the credit.
    return found if found.parts else Candidate(column, 0, ast.concat, [found])


def _convert(node: ast.Node, column: Column, search: Search) -> Candidate:
    """Return the node as a candidate, giving each of its parts the text that it matches."""
    if not column:
        return Candidate(column, _UNSEEN * len(readable(node)), lambda _: node)
    match node:
        case ast.Literal():
            return search.literal(column)
        case CharClass():
            return search.class_runs(column).candidate(charset(node.source), (1, 1))
        case ast.Repeat(CharClass() as chars, low, high):
            return search.class_runs(column).candidate(charset(chars.source), (low, high))
        case ast.Concat(items) if items:
            groups = compile_quietly("".join(f"({to_pattern(item)})" for item in items))
            columns = zip(*(_matched(groups, value).groups() for value in column), strict=True)
            parts = [_convert(*pair, search) for pair in zip(items, columns, strict=True)]
            found = candidates.sequence(column, *parts)
        case ast.Alternation(options):
            groups = compile_quietly("|".join(f"({to_pattern(option)})" for option in options))
            taken = [_matched(groups, value).lastindex for value in column]
            parts = [
                _convert(option, tuple(compress(column, (at == n for at in taken))), search)
                for n, option in enumerate(options, 1)
            ]
            found = candidates.union(column, *parts)
        case ast.Repeat(body, 0, 1):
            found = candidates.optional(column, _convert(body, tuple(filter(None, column)), search))
        case ast.Repeat(body, low, high):
            rows = [_items(node, value) for value in column]
            item = _convert(body, tuple(item for row in rows for item in row), search)
            found = candidates.loop(column, Counter(map(len, rows)), (low, high), item)
        case _:
            raise RuleError("it has an empty part")
    return search.with_part_cost(found)


def _items(node: ast.Repeat, text: str) -> list[str]:
    """Split the text into consecutive matches of the repeat's body."""
    items: list[str] = []
    while text or len(items) < node.low:
        done = len(items) + 1
        rest = ast.Repeat(node.body, max(0, node.low - done), node.high and node.high - done)
        item = _matched(compile_quietly(f"({to_pattern(node.body)}){to_pattern(rest)}"), text)[1]
        if not item:
            raise RuleError("it repeats an empty text")
        items.append(item)
        text = text[len(item) :]
    return items


def _matched(pattern: re.Pattern[str], text: str) -> re.Match[str]:
    if match := pattern.fullmatch(text):
        return match
    raise RuleError("it doesn't match an example")


def _amount_pattern(column: Sequence[str]) -> str | None:
    """Return the usual regex for amounts, or None. One width of 4 or more digits is a code."""
    matches = list(filter(None, map(_AMOUNT.fullmatch, column)))
    if len(matches) < len(column):
        return None
    signs, currency, wholes, points, fractions, exponents, percent = (
        set(part) for part in zip(*(match.groups("") for match in matches), strict=True)
    )
    widths, places = set(map(len, wholes)), set(map(len, fractions - {""}))
    is_code = not places and (any(exponents) or (len(widths) == 1 and max(widths) > 3))
    if is_code or max(len(currency), len(percent), len(points - {""})) > 1:
        return None
    sign = {"": "", "-": "-?"}.get("".join(signs), "[+-]?")
    fraction = ""
    if places:
        # A zero at the end is padding, which shows that the number of places is fixed.
        padded = len(places) == 1 and any(digits.endswith("0") for digits in fractions)
        fraction = literal(max(points)) + (rf"\d{{{max(places)}}}" if padded else r"\d+")
        fraction = f"({fraction})?" if "" in points else fraction
    exponent = r"([Ee][+-]?\d+)?" if any(exponents) else ""
    return rf"{sign}{literal(*currency)}\d+{fraction}{exponent}{literal(*percent)}"
