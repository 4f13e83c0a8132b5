"""A brics rule as a complete DFA over ASCII, built from Antimirov's partial derivatives."""

from functools import cache
from typing import NamedTuple

from reanalogy.rules.matching.automaton import Automaton
from reanalogy.rules.matching.budget import Budget
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.charclass import ANYTHING, ASCII, CharClass, char_class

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


def compile_dfa(tree: ast.Node) -> Dfa:
    """Build the DFA of a brics rule. Raise `OutOfSteps` if it would be large."""
    kinds = list(map(Automaton(tree).kind, ASCII))
    representatives = list(dict.fromkeys(kinds))
    classes = bytes(map(representatives.index, kinds)).ljust(256)
    has_boundary = ast.contains(tree, ast.Anchor)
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
        self._either = cache(ast.alternation)
        self._any_text = self._node(ast.Repeat, ANYTHING, 0, None)

    def derivative(self, node: ast.Node, char: str, boundary: bool) -> ast.Node:
        """Return the term that is left to match after `char`."""
        partials = self._partials(node, char, boundary)
        return self._any_text if self._any_text in partials else self._either(partials)

    def _derive(self, node: ast.Node, char: str, boundary: bool) -> frozenset[ast.Node]:
        """Return the partial derivatives, which are terms whose union is the derivative."""
        found: list[ast.Node] = []
        match node:
            case ast.Alternation(options):
                for option in options:
                    found += self._partials(option, char, boundary)
            case ast.Concat(items) if items:
                rest = self._node(ast.Concat, items[1:]) if len(items) > 2 else items[1]
                found += self._then(self._partials(items[0], char, boundary), rest)
                if self.nullable(items[0], boundary):
                    found += self._partials(rest, char, boundary)
            case ast.Repeat(body, low, high) if high != 0:
                low = 0 if self.nullable(body, boundary) else max(low - 1, 0)
                rest = self._node(ast.Repeat, body, low, high and high - 1)
                found += self._then(self._partials(body, char, boundary), rest)
            case CharClass() if char in node:
                found.append(ast.EMPTY)
            case ast.Literal(text) if text[0] == char:
                found.append(self._node(ast.Literal, text[1:]) if text[1:] else ast.EMPTY)
            case ast.Intersection(operands):
                parts = tuple([self.derivative(part, char, boundary) for part in operands])
                found += [] if ast.NOTHING in parts else [self._node(ast.Intersection, parts)]
            case ast.Complement(body):
                part = self.derivative(body, char, boundary)
                if part is ast.NOTHING:
                    found.append(self._any_text)
                elif part is not self._any_text:
                    found.append(self._node(ast.Complement, part))
        self.budget.spend(1 + len(found) // 4)
        return frozenset(found)

    def _then(self, heads: frozenset[ast.Node], rest: ast.Node) -> list[ast.Node]:
        return [rest if h is ast.EMPTY else self._node(ast.Concat, (h, rest)) for h in heads]

    def _nullable(self, node: ast.Node, boundary: bool) -> bool:
        """Return whether the node matches the empty string here."""
        match node:
            case ast.Concat(parts) | ast.Intersection(parts):
                return all(self.nullable(part, boundary) for part in parts)
            case ast.Alternation(options):
                return any(self.nullable(option, boundary) for option in options)
            case ast.Repeat(body, low):
                return not low or self.nullable(body, boundary)
            case ast.Complement(body):
                return not self.nullable(body, boundary)
        return isinstance(node, ast.Anchor) and boundary
