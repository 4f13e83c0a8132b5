"""The `letter_pairs` baselines, which know only which letter may start, follow which, and end."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from reanalogy.suites.flore.grammar import START, Grammar

EDGE = "|"  # marks the start and the end of a string


def induce(strings: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield a regular grammar for the letter pairs of `strings`. A derives what may follow a."""
    pairs = {pair for string in strings for pair in pairwise(EDGE + string + EDGE)}
    for first, then in sorted(pairs, key=lambda pair: (pair[0] != EDGE, pair)):
        yield START if first == EDGE else first.upper(), "" if then == EDGE else then + then.upper()


def is_plausible(grammar: Grammar, string: str) -> bool:
    """Return whether the context-free rules allow each pair of neighbours in `string`."""
    rules = [(left, right) for left, right in grammar if len(left) == 1]
    rules.append(("", EDGE + START + EDGE))
    nullable: set[str] = set()
    while more := {left for left, right in rules if nullable >= set(right)} - nullable:
        nullable |= more
    firsts = _first_letters(rules, nullable)
    lasts = _first_letters([(left, right[::-1]) for left, right in rules], nullable)
    possible = {
        (last, first)
        for _, right in rules
        for at, symbol in enumerate(right)
        for neighbour in _leading(right[at + 1 :], nullable)
        for last in lasts[symbol]
        for first in firsts[neighbour]
    }
    return possible.issuperset(pairwise(EDGE + string + EDGE))


def _first_letters(rules: list[tuple[str, str]], nullable: set[str]) -> dict[str, set[str]]:
    """Return the FIRST set of each symbol."""
    symbols = {symbol for left, right in rules for symbol in (left, *right)}
    firsts = {symbol: set() if symbol.isupper() else {symbol} for symbol in symbols}
    links = [(left, symbol) for left, right in rules for symbol in _leading(right, nullable)]
    while growing := [link for link in links if not firsts[link[0]] >= firsts[link[1]]]:
        for left, symbol in growing:
            firsts[left] |= firsts[symbol]
    return firsts


def _leading(form: str, nullable: set[str]) -> str:
    """Return the symbols that can come first, once those before them vanish."""
    return form[: len(form) - len(form.lstrip("".join(nullable))) + 1]
