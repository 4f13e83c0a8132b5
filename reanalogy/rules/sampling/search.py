"""The sure way to follow an outline: one draw at a time, undoing the choices that lead nowhere.

The rule's automaton reads along, and says when the text can no longer match.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import chain
from random import Random
from typing import NamedTuple, TypeVar

from reanalogy.rules.matching.automaton import STEPS, Automaton, State
from reanalogy.rules.matching.nfa import OutOfSteps
from reanalogy.rules.sampling.outline import counts
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import (
    ANY_TEXT,
    Backref,
    Concat,
    Either,
    Group,
    Node,
    Repeat,
    Text,
    shortest,
)

T = TypeVar("T")


class _Reach(IntEnum):
    """How far a draw may stray from the usual choices; it does so only if the rule demands it."""

    USUAL = 0
    LONG_REPEATS = 1
    ANY_CHARACTER = 2


class _Draft(NamedTuple):
    todo: tuple[Node, ...]
    needed: float  # the fewest characters that `todo` takes
    text: str
    state: State


class Search:
    def __init__(
        self,
        outline: Node,
        room: int,
        automaton: Automaton,
        confirm: Callable[[str], bool],
        rng: Random,
    ) -> None:
        self._shortest = cache(shortest)
        self._start = _Draft((outline,), shortest(outline), "", automaton.start)
        self._room = room
        self._automaton = automaton
        self._budget = automaton.budget
        self._confirm = confirm
        self._rng = rng
        self._kinds: dict[CharClass, list[list[str]]] = {}
        self._reach = _Reach.USUAL
        self._has_drawn = False
        self._dead_ends: dict[object, int] = {}  # with the most room that each has failed in

    def draw(self) -> str | None:
        while True:
            self._budget.left = STEPS
            try:
                fact = self._explore()
            except OutOfSteps:
                fact = None
            self._has_drawn |= fact is not None
            if self._has_drawn or self._reach is _Reach.ANY_CHARACTER:
                return fact
            self._reach = _Reach(self._reach + 1)
            self._dead_ends.clear()

    def _explore(self) -> str | None:
        stack: list[tuple[object, int, Iterator[_Draft]]] = [(None, 0, iter([self._start]))]
        while stack:
            draft = next(stack[-1][2], None)
            if draft is None:
                place, room, _ = stack.pop()
                self._dead_ends[place] = room
                continue
            self._budget.spend(1 + len(draft.todo) // 128)
            room = self._room - len(draft.text)
            if draft.needed > room or not draft.state.threads:
                continue
            if draft.todo:
                place = self._place(draft)
                if self._dead_ends.get(place, -1) < room:
                    stack.append((place, room, self._continuations(draft, room)))
            elif self._automaton.accepts(draft.state) and self._confirm(draft.text):
                return draft.text
        return None

    def _place(self, draft: _Draft) -> object:
        """Drafts in the same place have the same future."""
        if draft.state.text and self._reach is not _Reach.ANY_CHARACTER:
            # Every text is a place of its own under a backreference. At first, hope otherwise.
            return draft.todo, draft.state.threads
        return draft.todo, draft.state

    def _continuations(self, draft: _Draft, room: int) -> Iterator[_Draft]:
        """Each way of doing the draft's next node, in random order."""
        node, rest = draft.todo[0], draft.todo[1:]
        needed = draft.needed - self._shortest(node)

        def doing(*nodes: Node) -> _Draft:
            more = sum(map(self._shortest, nodes))
            return _Draft(nodes + rest, needed + more, draft.text, draft.state)

        def writing(text: str) -> _Draft:
            state = self._automaton.follow(draft.state, text)
            return _Draft(rest, needed, draft.text + text, state)

        if needed == room:  # the rest takes all the room, so this node can only be empty
            return iter([doing()])
        match node:
            case CharClass():
                return map(writing, self._characters(node))
            case Text(text):
                return map(writing, [text])
            case Concat(items):
                return iter([doing(*items)])
            case Either(options):
                return map(doing, self._shuffled(options))
            case Repeat(body):
                return (doing(*[body] * count) for count in self._counts(node, room - int(needed)))
            case Group(body):
                return iter([doing(body)])
            case Backref():  # some earlier stretch of the text; the automaton knows which
                text, ends = draft.text, range(len(draft.text) + 1)
                self._budget.spend(len(ends) ** 2 // 16)
                stretches = dict.fromkeys(text[a:b] for b in ends for a in range(b + 1))
                # A lookahead may have captured text that is still to be written.
                return chain(map(writing, self._shuffled(list(stretches))), [doing(ANY_TEXT)])
        return iter([doing()])

    def _counts(self, repeat: Repeat, room: int) -> Iterator[int]:
        usual = counts(repeat, room)
        yield from self._shuffled(usual)
        if self._reach >= _Reach.LONG_REPEATS:
            yield from counts(repeat, room, capped=False)[len(usual) :]

    def _characters(self, chars: CharClass) -> Iterator[str]:
        yield self._rng.choice(chars.pool)
        if self._automaton.refers_back:
            yield from self._shuffled(_thinned(chars.pool))
        else:  # one of each kind is enough, with the larger kinds likelier to come first
            kinds = self._kinds_in(chars)
            for kind in sorted(kinds, key=lambda kind: self._rng.expovariate(len(kind))):
                yield self._rng.choice(kind)
        if self._reach is _Reach.ANY_CHARACTER:
            yield from (char for char in self._automaton.alphabet if char in chars)

    def _kinds_in(self, chars: CharClass) -> list[list[str]]:
        if chars not in self._kinds:
            kinds: dict[str, list[str]] = {}
            for char in _thinned(chars.pool):
                kinds.setdefault(self._automaton.kind(char), []).append(char)
            self._kinds[chars] = list(kinds.values())
        return self._kinds[chars]

    def _shuffled(self, items: Sequence[T]) -> Iterator[T]:
        """Lazily, since the first pick usually works."""
        left = list(items)
        while left:
            yield left.pop(self._rng.randrange(len(left)))


def _thinned(pool: Sequence[str]) -> list[str]:
    return [pool[index] for index in range(0, len(pool), len(pool) // 257 + 1)]
