"""Following an outline without backtracking: each choice is uniform over those that can match.

The outline is unrolled into an acyclic NFA, and a draw walks it and the rule's DFA in step.
"""

from dataclasses import dataclass
from functools import cache
from random import Random

from reanalogy.rules.matching.derivatives import Dfa
from reanalogy.rules.matching.nfa import Budget
from reanalogy.rules.sampling.outline import counts
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import Concat, Either, Node, Repeat, Text

_STEPS = 1_000_000
_UNREACHABLE = 255


@dataclass(slots=True, eq=False, repr=False)
class NfaState:
    """Writes a character of `pool`, if there is one, and moves to one of `successors`."""

    pool: bytes
    successors: list["NfaState"]
    distance: bytes  # for each state of the DFA, the fewest characters from here to a match


def compile_nfa(outline: Node, room: int, dfa: Dfa) -> NfaState:
    """The start state of the outline's NFA. Raises `OutOfSteps` if it would be large."""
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

    def prepend(node: Node | str, state: NfaState) -> NfaState:
        budget.spend(16 + len(dfa.transitions))
        match node:
            case CharClass() | str():
                pool = "".join(node.pool if isinstance(node, CharClass) else node).encode()
                return NfaState(pool, [state], distance_before(pool, state.distance))
            case Text(parts) | Concat(parts):
                for part in parts[::-1]:
                    state = prepend(part, state)
            case Either(options):
                return choice([prepend(option, state) for option in options])
            case Repeat(body):
                how_many, by_count = counts(node, room), [state]
                while len(by_count) < how_many.stop:
                    by_count.append(prepend(body, by_count[-1]))
                return choice(by_count[how_many.start :])
        return state

    at_end = bytes(0 if accepts else _UNREACHABLE for accepts in dfa.accepting)
    return prepend(outline, NfaState(b"", [], at_end))


def draw_steered(start: NfaState, room: int, dfa: Dfa, rng: Random) -> str:
    """Draws a match of at most `room` characters. `start.distance[0]` must be within `room`."""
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
