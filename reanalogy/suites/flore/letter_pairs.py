"""The `letter_pairs` baselines, which know only which letter may start, follow which, and end."""

from collections.abc import Iterable
from itertools import pairwise

from reanalogy.suites.flore.grammar import START, Grammar, Production

EDGE = "|"  # stands before a string's first letter and after its last


def grammar_of_pairs(strings: Iterable[str]) -> Grammar:
    """A regular grammar for all strings with only the pairs of these. A is what may follow a."""
    return tuple(
        Production(
            START if first == EDGE else first.upper(), "" if then == EDGE else then + then.upper()
        )
        for first, then in sorted(_pairs(strings), key=lambda pair: (pair[0] != EDGE, pair))
    )


def has_possible_pairs(grammar: Grammar, string: str) -> bool:
    """Whether the context-free rules allow each pair of the string. No derivation is tried."""
    productions = [rule for rule in grammar if len(rule.left) == 1]
    productions.append(Production("", EDGE + START + EDGE))
    nullable: set[str] = set()
    while more := {left for left, right in productions if nullable >= set(right)} - nullable:
        nullable |= more
    firsts = _first_letters(productions, nullable)
    lasts = _first_letters([Production(left, right[::-1]) for left, right in productions], nullable)
    possible = {
        (last, first)
        for _, right in productions
        for at, symbol in enumerate(right)
        for neighbour in _leading(right[at + 1 :], nullable)
        for last in lasts[symbol]
        for first in firsts[neighbour]
    }
    return _pairs([string]) <= possible


def _pairs(strings: Iterable[str]) -> set[tuple[str, str]]:
    return {pair for string in strings for pair in pairwise(EDGE + string + EDGE)}


def _first_letters(rules: list[Production], nullable: set[str]) -> dict[str, set[str]]:
    """The FIRST set of each symbol."""
    symbols = {symbol for left, right in rules for symbol in (left, *right)}
    firsts = {symbol: set() if symbol.isupper() else {symbol} for symbol in symbols}
    links = [(left, symbol) for left, right in rules for symbol in _leading(right, nullable)]
    while growing := [link for link in links if not firsts[link[0]] >= firsts[link[1]]]:
        for left, symbol in growing:
            firsts[left] |= firsts[symbol]
    return firsts


def _leading(form: str, nullable: set[str]) -> str:
    """The symbols that come first if all before them vanish."""
    return form[: len(form) - len(form.lstrip("".join(nullable))) + 1]
