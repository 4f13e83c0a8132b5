"""A faster sampler for training on brics rules, which compiles each rule to a DFA and keeps it.

The outline is unrolled into an acyclic NFA, and a draw walks that and the DFA in step. Each choice
is uniform over the options that can still lead to a match, so nothing is ever undone.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random

from reanalogy.rules.matching.budget import Budget, OutOfSteps
from reanalogy.rules.matching.derivatives import Dfa, compile_dfa
from reanalogy.rules.rule import MAX_LENGTH, Rule
from reanalogy.rules.sampling.outline import counts
from reanalogy.rules.sampling.sampler import Sampler
from reanalogy.rules.syntax import ast

_STEPS = 1_000_000
_UNREACHABLE = 255


class DfaRule(Rule):
    """A `Rule` that draws faster from brics patterns. A seed may give other facts than `Rule`'s."""

    def _new_sampler(self, room: int) -> Sampler:
        # Training needs no more, and this keeps the recursion shallow and a distance in one byte.
        small = max(room, len(self.pattern)) <= MAX_LENGTH
        if small and self.dialect == "brics" and self.pattern.isascii():
            return _DfaSampler(self._matcher, room)
        return super()._new_sampler(room)


class _DfaSampler(Sampler):
    """Uses the DFA wherever `Sampler` would build an automaton for one call.

    What it caches is built completely or not at all, so no draw depends on an earlier one.
    """

    @cached_property
    def _dfa(self) -> Dfa | None:
        """The rule's DFA; None if it would be large, or if a draw could leave ASCII."""
        pools = [node.pool for node in ast.walk(self._outline) if isinstance(node, ast.CharClass)]
        if all(isinstance(pool, str) and pool.isascii() for pool in pools):
            with suppress(OutOfSteps):
                return compile_dfa(self._matcher.tree)
        return None

    @cached_property
    def _nfa(self) -> "NfaState | None":
        """The outline's NFA; None if it would be large, or can't reach a match."""
        if self._dfa:
            with suppress(OutOfSteps):
                start = compile_nfa(self._outline, self.room, self._dfa)
                return start if start.distance[0] <= self.room else None
        return None

    def _verifier(self) -> Callable[[str], object]:
        return super()._verifier() if self._re_is_safe or not self._dfa else self._dfa.matches

    def _search(self, facts: list[str], n: int, rng: Random) -> None:
        if self._dfa and self._nfa:
            while len(facts) < n:
                facts.append(draw_guided(self._nfa, self.room, self._dfa, rng))
        else:
            super()._search(facts, n, rng)


@dataclass(slots=True, eq=False, repr=False)
class NfaState:
    """Writes a character of `pool`, if there is one, and moves to one of `successors`."""

    pool: bytes
    successors: list["NfaState"]
    distance: bytes  # for each state of the DFA, the fewest characters from here to a match


def compile_nfa(outline: ast.Node, room: int, dfa: Dfa) -> NfaState:
    """Return the start state of the outline's NFA. Raise `OutOfSteps` if it would be large."""
    budget = Budget(_STEPS)
    unreachable = bytes([_UNREACHABLE]) * len(dfa.transitions)

    @cache
    def targets(pool: bytes) -> list[set[int]]:
        classes = set(pool.translate(dfa.classes))
        return [{row[alphabet_class] for alphabet_class in classes} for row in dfa.transitions]

    @cache
    def distance_before(pool: bytes, after: bytes) -> bytes:
        least = [min(map(after.__getitem__, states)) for states in targets(pool)]
        return bytes([min(length + 1, _UNREACHABLE) for length in least])

    def choice(options: list[NfaState]) -> NfaState:
        distances = zip(unreachable, *[option.distance for option in options], strict=True)
        return NfaState(b"", options, bytes(map(min, distances)))

    def prepend(node: ast.Node | str, state: NfaState) -> NfaState:
        budget.spend(16 + len(dfa.transitions))
        match node:
            case ast.CharClass() | str():
                pool = "".join(node.pool if isinstance(node, ast.CharClass) else node).encode()
                return NfaState(pool, [state], distance_before(pool, state.distance))
            case ast.Literal(parts) | ast.Concat(parts):
                for part in parts[::-1]:
                    state = prepend(part, state)
            case ast.Alternation(options):
                return choice([prepend(option, state) for option in options])
            case ast.Repeat(body):
                how_many, by_count = counts(node, room), [state]
                while len(by_count) < how_many.stop:
                    by_count.append(prepend(body, by_count[-1]))
                return choice(by_count[how_many.start :])
        return state

    at_end = bytes(0 if accepts else _UNREACHABLE for accepts in dfa.accepting)
    return prepend(outline, NfaState(b"", [], at_end))


def draw_guided(start: NfaState, room: int, dfa: Dfa, rng: Random) -> str:
    """Draw a match of at most `room` characters. `start.distance[0]` must be within `room`."""
    text, state, dfa_state = bytearray(), start, 0
    classes, transitions, _ = dfa
    while state.successors:
        if pool := state.pool:
            state, row, room = state.successors[0], transitions[dfa_state], room - 1
            char = pool[int(rng.random() * len(pool))]  # quicker than `rng.choice`
            if state.distance[row[classes[char]]] > room:  # most will do, so filter only on a miss
                char = rng.choice([c for c in pool if state.distance[row[classes[c]]] <= room])
            text.append(char)
            dfa_state = row[classes[char]]
        else:
            state = rng.choice([s for s in state.successors if s.distance[dfa_state] <= room])
    return text.decode()
