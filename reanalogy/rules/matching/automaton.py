"""A lazy DFA: its states are sets of NFA threads, and are built when they are first visited."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property

from reanalogy.rules.matching import nfa
from reanalogy.rules.matching.budget import Budget, OutOfSteps
from reanalogy.rules.matching.nfa import Threads
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import ASCII, BEYOND_ASCII, CharClass

STEPS = 100_000  # about a third of a second


@dataclass(eq=False, slots=True)
class State:
    threads: Threads  # none are left once the text can't be the start of a match
    behind: tuple[Threads, ...]  # for each lookbehind, its threads from all earlier starts
    text: str  # what was read, kept only if the rule refers back to it
    edges: dict[str, "State"] = field(default_factory=dict)


class Automaton:
    """A lazy DFA that raises `OutOfSteps` when its budget is spent.

    Each job builds its own, so that what a budget can pay for never depends on earlier jobs.
    """

    def __init__(self, tree: ast.Node, *, whole: bool = True) -> None:
        nodes = list(dict.fromkeys(ast.walk(tree)))
        self.budget = Budget(STEPS)
        self.has_backrefs = any(isinstance(node, ast.Group) for node in nodes)
        texts = [node.text for node in nodes if isinstance(node, ast.Literal)]
        self._literals = "".join(sorted(set("".join(texts))))
        self._classes = [node for node in nodes if isinstance(node, CharClass)]
        bodies = [n.body for n in nodes if isinstance(n, ast.Lookaround) and not n.ahead]
        self._lookbehinds = [] if self.has_backrefs else list(dict.fromkeys(bodies))
        self.kind = cache(self._kind)
        self._first_of_kind: dict[tuple[bool, ...], str] = {}
        self._state = cache(State)  # so that equal states are one object
        threads = nfa.begin(tree, nfa.Marker.FINISH) if whole else nfa.begin(tree)
        self.start = self._state(threads, (frozenset(),) * len(self._lookbehinds), "")

    def matches(self, text: str) -> bool:
        return self.accepts(self.follow(self.start, text))

    def accepts(self, state: State) -> bool:
        return nfa.succeeded(self.follow(state, [""]).threads)

    def follow(self, state: State, text: Iterable[str]) -> State:
        for char in text:
            if not state.threads:
                break
            state = state.edges.get(char) or self._add_edge(state, char)
        return state

    def _kind(self, char: str) -> str:
        """Return one representative for all the characters that the rule treats like `char`."""
        if char in self._literals:  # as "", the end of the text, always is
            return char
        self.budget.spend(len(self._classes) // 8)
        memberships = tuple([char in chars for chars in self._classes])
        return self._first_of_kind.setdefault(memberships, char)

    @cached_property
    def alphabet(self) -> list[str]:
        """One character of each kind, without surrogates."""
        probes = [*ASCII[0x20:], *ASCII[:0x20], *BEYOND_ASCII, *self._literals]
        if not (self._literals.isascii() and all(c.written_in_ascii for c in self._classes)):
            ranges = [span for chars in self._classes for span in chars.ranges]
            ranges += [(code, code) for code in map(ord, self._literals)] + [(0xD800, 0xDFFF)]
            self.budget.spend(len(ranges) // 8)
            edges = {code for first, last in ranges for code in (first, last + 1)}
            probes += map(chr, sorted(edges - {0x110000}))
        by_kind = {self.kind(c): c for c in probes[::-1] if not "\ud800" <= c <= "\udfff"}
        return list(by_kind.values())

    def min_length(self) -> float:
        """Return a proven lower bound on the length of a match, or infinity if there is none."""
        level, seen, length = [self.start], {self.start}, 0
        with suppress(OutOfSteps):
            while level:  # a breadth-first search
                # One character stands for its whole kind, unless a backreference may compare them.
                is_inexact = any(state.text.strip(self._literals) for state in level)
                if is_inexact or any(map(self.accepts, level)):
                    break
                length += 1
                self.budget.spend(len(level) * len(self.alphabet) // 4)
                reached = (self.follow(state, char) for state in level for char in self.alphabet)
                level = [new for new in dict.fromkeys(reached) if new.threads and new not in seen]
                seen.update(level)
        return length if level else math.inf

    def _add_edge(self, state: State, char: str) -> State:
        kind = char if self.has_backrefs else self.kind(char)
        if kind not in state.edges:
            try:
                state.edges[kind] = self._read(state, kind)
            except RecursionError:
                raise OutOfSteps from None
        state.edges[char] = state.edges[kind]
        return state.edges[char]

    def _read(self, state: State, char: str) -> State:
        self.budget.spend(2 + len(state.text) // 256)
        reader = nfa.Reader(char, len(state.text), state.text, self.budget)
        behind = []
        for body, threads in zip(self._lookbehinds, state.behind, strict=True):  # inner ones first
            read = reader.read(threads | nfa.begin(body, ast.EMPTY))
            reader.behind[body], unfinished = nfa.split_finished(read)
            behind.append(unfinished)
        text = state.text + char if self.has_backrefs else ""
        return self._state(reader.read(state.threads), tuple(behind), text)
