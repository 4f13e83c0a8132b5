"""The slowest and surest sampler: a randomised depth-first search through the outline.

The rule's automaton reads each partial draw, and the search backtracks once it can't match.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import chain
from random import Random
from typing import NamedTuple, TypeVar

from reanalogy.rules.matching.automaton import STEPS, Automaton, State
from reanalogy.rules.matching.budget import OutOfSteps
from reanalogy.rules.matching.matcher import Matcher
from reanalogy.rules.sampling.outline import counts
from reanalogy.rules.syntax import ast

T = TypeVar("T")


class _Relaxation(IntEnum):
    """How far a draw may go beyond the usual choices. It is raised only if no draw is found."""

    NONE = 0
    LONG_REPEATS = 1
    ANY_CHARACTER = 2


class _Partial(NamedTuple):
    todo: tuple[ast.Node, ...]
    needed: float  # the fewest characters that `todo` takes
    text: str
    state: State


class Search:
    def __init__(self, outline: ast.Node, room: int, matcher: Matcher, rng: Random) -> None:
        self._automaton = Automaton(matcher.tree)
        self._budget = self._automaton.budget
        self._start = _Partial((outline,), ast.min_length(outline), "", self._automaton.start)
        self._room = room
        self._matcher = matcher
        self._rng = rng
        self._kinds_in = cache(self._group_by_kind)
        self._relaxation = _Relaxation.NONE
        self._has_drawn = False
        self._dead_ends: dict[object, int] = {}  # the most room with which each key has failed

    def draw(self) -> str | None:
        """Return a match, or None if the search finds none within its budget."""
        while True:
            self._budget.left = STEPS
            try:
                fact = self._explore()
            except OutOfSteps:
                fact = None
            self._has_drawn |= fact is not None
            if self._has_drawn or self._relaxation is _Relaxation.ANY_CHARACTER:
                return fact
            self._relaxation = _Relaxation(self._relaxation + 1)
            self._dead_ends.clear()

    def _explore(self) -> str | None:
        stack: list[tuple[object, int, Iterator[_Partial]]] = [(None, 0, iter([self._start]))]
        while stack:
            partial = next(stack[-1][2], None)
            if partial is None:
                key, room, _ = stack.pop()
                self._dead_ends[key] = room
                continue
            self._budget.spend(1 + len(partial.todo) // 128)
            room = self._room - len(partial.text)
            if partial.needed > room or not partial.state.threads:
                continue
            if partial.todo:
                key = self._memo_key(partial)
                if self._dead_ends.get(key, -1) < room:
                    stack.append((key, room, self._continuations(partial, room)))
            elif self._automaton.accepts(partial.state) and self._matcher.confirms(partial.text):
                return partial.text
        return None

    def _memo_key(self, partial: _Partial) -> object:
        """Return a key that is equal for partial draws which have the same completions."""
        if partial.state.text and self._relaxation is not _Relaxation.ANY_CHARACTER:
            # With backreferences, each text has its own state. Ignore that until the last attempt.
            return partial.todo, partial.state.threads
        return partial.todo, partial.state

    def _continuations(self, partial: _Partial, room: int) -> Iterator[_Partial]:
        """Return each way of drawing the next node, in random order."""
        node, rest = partial.todo[0], partial.todo[1:]
        needed = partial.needed - ast.min_length(node)

        def expand(*nodes: ast.Node) -> _Partial:
            more = sum(map(ast.min_length, nodes))
            return _Partial(nodes + rest, needed + more, partial.text, partial.state)

        def write(text: str) -> _Partial:
            state = self._automaton.follow(partial.state, text)
            return _Partial(rest, needed, partial.text + text, state)

        if needed == room:  # the rest takes all the room, so this node can only be empty
            return iter([expand()])
        match node:
            case ast.CharClass():
                return map(write, self._characters(node))
            case ast.Literal(text):
                return map(write, [text])
            case ast.Concat(items):
                return iter([expand(*items)])
            case ast.Alternation(options):
                return map(expand, self._shuffled(options))
            case ast.Repeat(body):
                return (expand(*[body] * count) for count in self._counts(node, room - int(needed)))
            case ast.Group(body):
                return iter([expand(body)])
            case ast.Backref():  # some earlier substring; the automaton knows which
                text, ends = partial.text, range(len(partial.text) + 1)
                self._budget.spend(len(ends) ** 2 // 16)
                substrings = dict.fromkeys(text[a:b] for b in ends for a in range(b + 1))
                # A lookahead may have captured text that is still to be written.
                return chain(map(write, self._shuffled(list(substrings))), [expand(ast.ANY_TEXT)])
        return iter([expand()])

    def _counts(self, repeat: ast.Repeat, room: int) -> Iterator[int]:
        usual = counts(repeat, room)
        yield from self._shuffled(usual)
        if self._relaxation >= _Relaxation.LONG_REPEATS:
            yield from counts(repeat, room, capped=False)[len(usual) :]

    def _characters(self, chars: ast.CharClass) -> Iterator[str]:
        yield self._rng.choice(chars.pool)
        if self._automaton.has_backrefs:
            yield from self._shuffled(_subsample(chars.pool))
        else:  # one of each kind is enough, with the larger kinds likelier to come first
            kinds = self._kinds_in(chars)
            for kind in sorted(kinds, key=lambda kind: self._rng.expovariate(len(kind))):
                yield self._rng.choice(kind)
        if self._relaxation is _Relaxation.ANY_CHARACTER:
            yield from (char for char in self._automaton.alphabet if char in chars)

    def _group_by_kind(self, chars: ast.CharClass) -> list[list[str]]:
        kinds: dict[str, list[str]] = {}
        for char in _subsample(chars.pool):
            kinds.setdefault(self._automaton.kind(char), []).append(char)
        return list(kinds.values())

    def _shuffled(self, items: Sequence[T]) -> Iterator[T]:
        """Shuffle lazily, since the first pick usually works."""
        left = list(items)
        while left:
            yield left.pop(self._rng.randrange(len(left)))


def _subsample(pool: Sequence[str]) -> list[str]:
    return [pool[index] for index in range(0, len(pool), len(pool) // 257 + 1)]
