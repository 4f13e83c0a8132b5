"""Deciding whether a grammar derives a string: by a chart if it is context-free, else by a search.

Our rules may shrink a form, so neither a form's length nor a number of steps rules a string out.
The relaxed grammar does: it derives at least as much, and membership in it is decidable.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import NamedTuple

from reanalogy.suites.flore.grammar import START, Derivation, Grammar, Step, relaxed, steps_from

MAX_STEPS = 3_000_000  # for one string; not seconds, so that no score depends on load

Symbols = tuple[str, ...]


class Finding(NamedTuple):
    derivable: bool | None  # None if the search stopped short
    derivation: Derivation = ()  # a shortest one


class TooComplex(Exception):
    """A chart needs more than its `max_steps`."""


class Chart:
    """Decides which forms context-free rules turn into `string`. Position sets are bit masks."""

    def __init__(
        self, rules: Sequence[tuple[str, Sequence[str]]], string: str, max_steps: float = math.inf
    ) -> None:
        self.length, self._steps = len(string), 0
        # Where a substring can end, given the symbol that yields it and where it begins.
        self.ends: dict[str, list[int]] = defaultdict(lambda: [0] * (self.length + 1))
        for begin, symbol in enumerate(string):
            self.ends[symbol][begin] = 2 << begin
        for begin in reversed(range(self.length + 1)):  # a substring depends only on later ones
            growing = True
            while growing:
                if self._steps > max_steps:
                    raise TooComplex
                growing = False
                for left, right in rules:
                    if new := self._after(1 << begin, right) & ~self.ends[left][begin]:
                        self.ends[left][begin] |= new
                        growing = True
        self._cached_after = cache(self._after)  # safe only now that the table is complete

    def admits(self, form: str) -> bool:
        """Return whether a form, whose symbols are single letters, derives the string."""
        return bool(reduce(self._cached_after, form, 1) >> self.length)

    def _after(self, positions: int, form: Sequence[str]) -> int:
        for symbol in form:
            ends, begins, positions = self.ends[symbol], positions, 0
            while begins:
                begin = begins.bit_length() - 1
                positions |= ends[begin]
                begins ^= 1 << begin
                self._steps += 1
            if not positions:
                break
        return positions


def relaxation(grammar: Grammar, string: str) -> Chart:
    return Chart(relaxed(grammar), string)


def verify(grammar: Grammar, string: str, max_steps: int, max_forms: int = 200) -> Finding:
    """Search breadth first among the forms that could still become `string`."""
    chart = relaxation(grammar, string)
    in_context = {symbol for left, _ in grammar if len(left) > 1 for symbol in left}
    paths: dict[str, Derivation] = {START: ()}
    frontier = [START] if chart.admits(START) else []
    for _ in range(max_steps):
        forms, frontier = frontier, []
        for form in forms:
            for step in _steps_worth_trying(form, grammar, in_context):
                result = step.result
                if result == string:
                    return Finding(True, (*paths[form], step))
                if result not in paths and chart.admits(result):
                    paths[result] = (*paths[form], step)
                    frontier.append(result)
            if len(paths) > max_forms:
                return Finding(None)
    return Finding(None if frontier else False)


def _steps_worth_trying(form: str, grammar: Grammar, in_context: set[str]) -> Iterator[Step]:
    """Prune the search: a nonterminal that is in no context may as well be rewritten first."""
    for position, symbol in enumerate(form):
        if symbol.isupper() and symbol not in in_context:
            return (Step(form, rule, position) for rule in grammar if rule.left == symbol)
    return steps_from(form, grammar)


class ContextFree(NamedTuple):
    """A model's grammar. The keys of `choices` are its nonterminals."""

    start: str
    choices: dict[str, list[Symbols]]

    def accepts(self, string: str) -> bool:
        rules = [(left, right) for left, rights in self.choices.items() for right in rights]
        ends = Chart(rules, string, MAX_STEPS).ends[self.start][0]
        return bool(ends >> len(string))
