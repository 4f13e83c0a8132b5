"""A brics rule as a complete DFA over ASCII, built from Antimirov's partial derivatives."""

from functools import cache
from typing import NamedTuple

from reanalogy.rules.matching.nfa import Budget
from reanalogy.rules.syntax.charclass import ANYTHING, ASCII, CharClass, char_class
from reanalogy.rules.syntax.tree import (
    EMPTY,
    NOTHING,
    Anchor,
    Both,
    Concat,
    Either,
    Node,
    Not,
    Repeat,
    Text,
    either,
    has,
    walk,
)

_STEPS = 200_000
_WORD = char_class(r"(?a:\w)")


class Dfa(NamedTuple):
    """A deterministic automaton over ASCII, which starts in state 0."""

    classes: bytes  # each character's alphabet class, as a table for `bytes.translate`
    transitions: list[list[int]]  # by state, then by alphabet class
    accepting: list[bool]

    def matches(self, text: str) -> bool:
        state, transitions = 0, self.transitions
        for alphabet_class in text.encode("ascii").translate(self.classes):
            state = transitions[state][alphabet_class]
        return self.accepting[state]


def compile_dfa(tree: Node) -> Dfa:
    """The DFA of a brics rule. Raises `OutOfSteps` if it would be large."""
    classes, representatives = _alphabet_classes(tree)
    has_boundary = has(tree, Anchor)
    alphabet = [(char, has_boundary and char in _WORD) for char in representatives]
    terms = _Terms()
    states = [(tree, False)]  # what is left to match, and whether a word character came last
    numbers, transitions = {states[0]: 0}, []
    for term, after_word in states:
        terms.budget.spend(len(alphabet))
        row = [(terms.derivative(term, char, word != after_word), word) for char, word in alphabet]
        for state in row:
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
        transitions.append([numbers[state] for state in row])
    return Dfa(classes, transitions, [terms.nullable(*state) for state in states])


def _alphabet_classes(tree: Node) -> tuple[bytes, list[str]]:
    """Groups the characters that the rule treats alike: `Dfa.classes`, and a member of each."""
    nodes = dict.fromkeys(walk(tree))  # the word characters are among them, inside each `\b`
    literals = {char for node in nodes if isinstance(node, Text) for char in node.text}
    sets = [node for node in nodes if isinstance(node, CharClass)]
    keys = [c if c in literals else tuple([c in chars for chars in sets]) for c in ASCII]
    members = dict(zip(keys, ASCII, strict=True))
    numbers = {key: number for number, key in enumerate(members)}
    return bytes(numbers[key] for key in keys).ljust(256), list(members.values())


class _Terms:
    """Takes derivatives, at a position where `boundary` says whether `\\b` holds.

    Equal terms are one node, so there are finitely many. Sets of nodes iterate by address, so
    neither a result nor the steps spent may depend on their order.
    """

    def __init__(self) -> None:
        self.budget = Budget(_STEPS)
        self.nullable = cache(self._nullable)
        self._partials = cache(self._derive)
        self._node = cache(lambda kind, *fields: kind(*fields))
        self._either = cache(either)
        self._any_text = self._node(Repeat, ANYTHING, 0, None)

    def derivative(self, node: Node, char: str, boundary: bool) -> Node:
        """What is left to match after `char`."""
        partials = self._partials(node, char, boundary)
        return self._any_text if self._any_text in partials else self._either(partials)

    def _derive(self, node: Node, char: str, boundary: bool) -> frozenset[Node]:
        """The partial derivatives: terms whose union is the derivative."""
        found: list[Node] = []
        match node:
            case Either(options):
                for option in options:
                    found += self._partials(option, char, boundary)
            case Concat(items) if items:
                rest = self._node(Concat, items[1:]) if len(items) > 2 else items[1]
                found += self._then(self._partials(items[0], char, boundary), rest)
                if self.nullable(items[0], boundary):
                    found += self._partials(rest, char, boundary)
            case Repeat(body, low, high) if high != 0:
                low = 0 if self.nullable(body, boundary) else max(low - 1, 0)
                rest = self._node(Repeat, body, low, high and high - 1)
                found += self._then(self._partials(body, char, boundary), rest)
            case CharClass() if char in node:
                found.append(EMPTY)
            case Text(text) if text[0] == char:
                found.append(self._node(Text, text[1:]) if text[1:] else EMPTY)
            case Both(operands):
                parts = tuple([self.derivative(part, char, boundary) for part in operands])
                found += [] if NOTHING in parts else [self._node(Both, parts)]
            case Not(body) if (part := self.derivative(body, char, boundary)) is not self._any_text:
                found.append(self._any_text if part is NOTHING else self._node(Not, part))
        self.budget.spend(1 + len(found) // 4)
        return frozenset(found)

    def _then(self, heads: frozenset[Node], rest: Node) -> list[Node]:
        return [rest if head is EMPTY else self._node(Concat, (head, rest)) for head in heads]

    def _nullable(self, node: Node, boundary: bool) -> bool:
        """Whether it matches the empty string here."""
        match node:
            case Concat(parts) | Both(parts):
                return all(self.nullable(part, boundary) for part in parts)
            case Either(options):
                return any(self.nullable(option, boundary) for option in options)
            case Repeat(body, low):
                return not low or self.nullable(body, boundary)
            case Not(body):
                return not self.nullable(body, boundary)
        return isinstance(node, Anchor) and boundary
