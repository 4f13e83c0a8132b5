"""Earley's recogniser, for the context-free grammars that a model writes."""

from collections import defaultdict
from dataclasses import dataclass

MAX_STEPS = 300_000  # for one string; steps, not seconds, so that a score doesn't depend on load

Symbols = tuple[str, ...]
State = tuple[str, Symbols, int, int]  # left, right, symbols of right read, where it began


class TooComplex(Exception):
    """The grammar needs more than `MAX_STEPS` for a string."""


@dataclass(frozen=True)
class ContextFree:
    """The keys of `choices` are the nonterminals; any other symbol stands for itself."""

    start: str
    choices: dict[str, list[Symbols]]

    def accepts(self, string: str) -> bool:
        waiting: dict[tuple[int, str], list[State]] = defaultdict(list)  # by position and symbol
        agenda: list[State] = [("", (self.start,), 0, 0)]
        steps = 0
        for position in range(len(string) + 1):
            seen: set[State] = set()
            vanishing: set[str] = set()
            while agenda:
                if (steps := steps + 1) > MAX_STEPS:
                    raise TooComplex
                if (state := agenda.pop()) in seen:
                    continue
                seen.add(state)
                left, right, read, origin = state
                if read == len(right):
                    agenda += map(_advanced, waiting[origin, left])
                    if origin == position:
                        vanishing.add(left)
                    continue
                symbol = right[read]
                if not waiting[position, symbol]:
                    agenda += [(symbol, new, 0, position) for new in self.choices.get(symbol, ())]
                waiting[position, symbol].append(state)
                if symbol in vanishing:  # it was completed before this state came to wait for it
                    agenda.append(_advanced(state))
            if position < len(string):
                agenda += map(_advanced, waiting[position, string[position]])
        return ("", (self.start,), 1, 0) in seen


def _advanced(state: State) -> State:
    left, right, read, origin = state
    return left, right, read + 1, origin
