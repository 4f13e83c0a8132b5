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
    starts = {(left, symbol) for left, right in rules for symbol in _leading(right, nullable)}
    ends = {(left, symbol) for left, right in rules for symbol in _leading(right[::-1], nullable)}
    neighbours = {
        (symbol, then)
        for _, right in rules
        for at, symbol in enumerate(right)
        for then in _leading(right[at + 1 :], nullable)
    }
    # Replace the nonterminals of each pair with what they can end or start with.
    new = neighbours
    while new:
        expanded = {(end, then) for first, then in new for left, end in ends if left == first}
        expanded |= {
            (first, start) for first, then in new for left, start in starts if left == then
        }
        new = expanded - neighbours
        neighbours |= new
    return neighbours.issuperset(pairwise(EDGE + string + EDGE))


def _leading(form: str, nullable: set[str]) -> str:
    """Return the symbols that can come first, once those before them vanish."""
    return form[: len(form) - len(form.lstrip("".join(nullable))) + 1]
