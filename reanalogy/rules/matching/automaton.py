"""A rule as a deterministic automaton, built only as far as it is visited."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from reanalogy.rules.matching.nfa import (
    Budget,
    Mark,
    OutOfSteps,
    Reader,
    Threads,
    begin,
    split_finished,
    succeeded,
)
from reanalogy.rules.syntax.charclass import ASCII, BEYOND_ASCII, CharClass
from reanalogy.rules.syntax.tree import EMPTY, Group, Look, Node, Text, walk

STEPS = 100_000  # about a third of a second


@dataclass(eq=False, slots=True)
class State:
    threads: Threads  # none are left once the text can't be the start of a match
    behind: tuple[Threads, ...]  # for each lookbehind, its threads from all earlier starts
    text: str  # what was read, kept only if the rule refers back to it
    edges: dict[str, "State"] = field(default_factory=dict)


class Automaton:
    """Raises `OutOfSteps` when its budget is spent.

    Each job builds its own, so that what a budget can pay for never depends on earlier jobs.
    """

    def __init__(self, tree: Node, *, whole: bool = True) -> None:
        nodes = list(dict.fromkeys(walk(tree)))
        self.budget = Budget(STEPS)
        self.refers_back = any(isinstance(node, Group) for node in nodes)
        self.literals = {char for node in nodes if isinstance(node, Text) for char in node.text}
        self._classes = [node for node in nodes if isinstance(node, CharClass)]
        bodies = [node.body for node in nodes if isinstance(node, Look) and not node.ahead]
        self._lookbehinds = [] if self.refers_back else list(dict.fromkeys(bodies))
        self._kinds: dict[str, str] = {"": ""}
        self._first_of_kind: dict[tuple[bool, ...], str] = {}
        self._states: dict[tuple[object, ...], State] = {}
        threads = begin(tree, Mark.FINISH) if whole else begin(tree)
        self.start = self._state(threads, (frozenset(),) * len(self._lookbehinds), "")

    def matches(self, text: str) -> bool:
        return self.accepts(self.follow(self.start, text))

    def accepts(self, state: State) -> bool:
        return succeeded(self.follow(state, [""]).threads)

    def follow(self, state: State, text: Iterable[str]) -> State:
        for char in text:
            if not state.threads:
                break
            state = state.edges.get(char) or self._add_edge(state, char)
        return state

    def kind(self, char: str) -> str:
        """One character for all those that no literal or class of the rule tells apart."""
        if char in self.literals:
            return char
        if char not in self._kinds:
            self.budget.spend(len(self._classes) // 8)
            memberships = tuple([char in chars for chars in self._classes])
            self._kinds[char] = self._first_of_kind.setdefault(memberships, char)
        return self._kinds[char]

    @cached_property
    def alphabet(self) -> list[str]:
        """A character of every kind, surrogates aside."""
        probes = [*ASCII[0x20:], *ASCII[:0x20], *BEYOND_ASCII, *sorted(self.literals)]
        if (
            not all(chars.written_in_ascii for chars in self._classes)
            or not "".join(self.literals).isascii()
        ):
            ranges = [span for chars in self._classes for span in chars.ranges]
            ranges += [(code, code) for code in map(ord, self.literals)] + [(0xD800, 0xDFFF)]
            self.budget.spend(len(ranges) // 8)
            edges = {code for first, last in ranges for code in (first, last + 1)}
            probes += map(chr, sorted(edges - {0x110000}))
        return list(
            {self.kind(c): c for c in probes[::-1] if not "\ud800" <= c <= "\udfff"}.values()
        )

    def levels(self) -> Iterator[list[State]]:
        """The live states first reached after 0, 1, 2... characters."""
        level, seen = [self.start], {self.start}
        while level:
            yield level
            self.budget.spend(len(level) * len(self.alphabet) // 4)
            reached = (self.follow(state, char) for state in level for char in self.alphabet)
            level = [
                state for state in dict.fromkeys(reached) if state.threads and state not in seen
            ]
            seen.update(level)

    def _add_edge(self, state: State, char: str) -> State:
        kind = char if self.refers_back else self.kind(char)
        if kind not in state.edges:
            try:
                state.edges[kind] = self._read(state, kind)
            except RecursionError:
                raise OutOfSteps from None
        state.edges[char] = state.edges[kind]
        return state.edges[char]

    def _read(self, state: State, char: str) -> State:
        self.budget.spend(2 + len(state.text) // 256)
        reader = Reader(char, len(state.text), state.text, self.budget)
        behind = []
        for body, threads in zip(self._lookbehinds, state.behind, strict=True):  # inner ones first
            reader.behind[body], going = split_finished(reader.read(threads | begin(body, EMPTY)))
            behind.append(going)
        text = state.text + char if self.refers_back else ""
        return self._state(reader.read(state.threads), tuple(behind), text)

    def _state(self, threads: Threads, behind: tuple[Threads, ...], text: str) -> State:
        key = threads, behind, text
        if key not in self._states:
            self._states[key] = State(*key)
        return self._states[key]
