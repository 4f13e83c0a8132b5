"""Does a grammar derive a string? Yes, no or unknown, and only ever with a proof.

A production may shrink a form, so neither a form's length nor a number of steps rules anything
out. What does is the relaxed grammar, which derives at least as much and can be decided.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

from reanalogy.suites.flore.grammar import START, Derivation, Grammar, Step, relaxed, steps_from


class Finding(NamedTuple):
    derivable: bool | None  # None if the search stopped short
    derivation: Derivation = ()  # a shortest one


class Relaxation:
    """Which forms the relaxed grammar turns into `string`. Sets of positions are bit masks."""

    def __init__(self, grammar: Grammar, string: str) -> None:
        self.length = len(string)
        # Where a piece of the string can end, given the symbol that yields it and where it begins.
        self.ends: dict[str, list[int]] = defaultdict(lambda: [0] * (self.length + 1))
        for begin, symbol in enumerate(string):
            self.ends[symbol][begin] = 2 << begin
        productions = relaxed(grammar)
        for begin in reversed(range(self.length + 1)):  # a piece depends only on later ones
            growing = True
            while growing:
                growing = False
                for left, right in productions:
                    if new := self._after(1 << begin, right) & ~self.ends[left][begin]:
                        self.ends[left][begin] |= new
                        growing = True
        self._remembered = cache(self._after)  # safe only now that the table is complete

    def admits(self, form: str) -> bool:
        return bool(reduce(self._remembered, form, 1) >> self.length)

    def _after(self, positions: int, form: str) -> int:
        for symbol in form:
            ends, begins, positions = self.ends[symbol], positions, 0
            while begins:
                begin = begins.bit_length() - 1
                positions |= ends[begin]
                begins ^= 1 << begin
            if not positions:
                break
        return positions


def verify(grammar: Grammar, string: str, max_steps: int, max_forms: int = 200) -> Finding:
    """Search breadth first among the forms that could still become `string`."""
    relaxation = Relaxation(grammar, string)
    in_context = {symbol for left, _ in grammar if len(left) > 1 for symbol in left}
    paths: dict[str, Derivation] = {START: ()}
    frontier = [START] if relaxation.admits(START) else []
    for _ in range(max_steps):
        forms, frontier = frontier, []
        for form in forms:
            for step in _steps_worth_trying(form, grammar, in_context):
                result = step.result
                if result == string:
                    return Finding(True, (*paths[form], step))
                if result not in paths and relaxation.admits(result):
                    paths[result] = (*paths[form], step)
                    frontier.append(result)
            if len(paths) > max_forms:
                return Finding(None)
    return Finding(None if frontier else False)


def _steps_worth_trying(form: str, grammar: Grammar, in_context: set[str]) -> Iterator[Step]:
    """A nonterminal that is in no context must be rewritten alone, and may as well go first."""
    for position, symbol in enumerate(form):
        if symbol.isupper() and symbol not in in_context:
            return (Step(form, rule, position) for rule in grammar if rule.left == symbol)
    return steps_from(form, grammar)
