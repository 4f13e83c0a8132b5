"""Deciding whether a grammar derives a string: by a search for ours, by Earley for a model's.

Our rules may shrink a form, so neither a form's length nor a number of steps rules a string out.
The relaxed grammar does: it derives at least as much, and membership in it is decidable.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

from reanalogy.suites.flore.grammar import START, Derivation, Grammar, Step, relaxed, steps_from

MAX_EARLEY_STEPS = 300_000  # for one string; not seconds, so that no score depends on load

Symbols = tuple[str, ...]
State = tuple[str, Symbols, int, int]  # left side, right side, dot, origin


class Finding(NamedTuple):
    derivable: bool | None  # None if the search stopped short
    derivation: Derivation = ()  # a shortest one


class Relaxation:
    """Decides which forms the relaxed grammar turns into `string`. Position sets are bit masks."""

    def __init__(self, grammar: Grammar, string: str) -> None:
        self.length = len(string)
        # Where a substring can end, given the symbol that yields it and where it begins.
        self.ends: dict[str, list[int]] = defaultdict(lambda: [0] * (self.length + 1))
        for begin, symbol in enumerate(string):
            self.ends[symbol][begin] = 2 << begin
        productions = relaxed(grammar)
        for begin in reversed(range(self.length + 1)):  # a substring depends only on later ones
            growing = True
            while growing:
                growing = False
                for left, right in productions:
                    if new := self._after(1 << begin, right) & ~self.ends[left][begin]:
                        self.ends[left][begin] |= new
                        growing = True
        self._cached_after = cache(self._after)  # safe only now that the table is complete

    def admits(self, form: str) -> bool:
        return bool(reduce(self._cached_after, form, 1) >> self.length)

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
    """Prune the search: a nonterminal that is in no context may as well be rewritten first."""
    for position, symbol in enumerate(form):
        if symbol.isupper() and symbol not in in_context:
            return (Step(form, rule, position) for rule in grammar if rule.left == symbol)
    return steps_from(form, grammar)


class TooComplex(Exception):
    """The grammar needs more than `MAX_EARLEY_STEPS` for a string."""


class ContextFree(NamedTuple):
    """A model's grammar. The keys of `choices` are its nonterminals."""

    start: str
    choices: dict[str, list[Symbols]]

    def accepts(self, string: str) -> bool:
        """Run Earley's recogniser."""
        waiting: dict[tuple[int, str], list[State]] = defaultdict(list)  # by position and symbol
        agenda: list[State] = [("", (self.start,), 0, 0)]
        steps = 0
        for position in range(len(string) + 1):
            seen: set[State] = set()
            nullable: set[str] = set()
            while agenda:
                steps += 1
                if steps > MAX_EARLEY_STEPS:
                    raise TooComplex
                if (state := agenda.pop()) in seen:
                    continue
                seen.add(state)
                left, right, dot, origin = state
                if dot == len(right):
                    agenda += map(_advanced, waiting[origin, left])
                    if origin == position:
                        nullable.add(left)
                    continue
                symbol = right[dot]
                if not waiting[position, symbol]:
                    agenda += [(symbol, new, 0, position) for new in self.choices.get(symbol, ())]
                waiting[position, symbol].append(state)
                if symbol in nullable:  # it was completed before this state came to wait for it
                    agenda.append(_advanced(state))
            if position < len(string):
                agenda += map(_advanced, waiting[position, string[position]])
        return ("", (self.start,), 1, 0) in seen


def _advanced(state: State) -> State:
    left, right, dot, origin = state
    return left, right, dot + 1, origin
