"""Grammars, their derivations, and the two notations for them. A symbol is one letter."""

from collections.abc import Iterable, Iterator
from string import ascii_letters
from typing import NamedTuple

START = "S"


class Production(NamedTuple):
    """Capitals are nonterminals, and `left` has at least one. An empty `right` is ε."""

    left: str
    right: str


class Step(NamedTuple):
    form: str  # the string before the step
    production: Production
    position: int

    @property
    def result(self) -> str:
        left, right = self.production
        return self.form[: self.position] + right + self.form[self.position + len(left) :]


Grammar = tuple[Production, ...]
Derivation = tuple[Step, ...]


def steps_from(form: str, grammar: Grammar) -> Iterator[Step]:
    for production in grammar:
        position = form.find(production.left)
        while position >= 0:
            yield Step(form, production, position)
            position = form.find(production.left, position + 1)


def derives(grammar: Grammar, derivation: Derivation, string: str) -> bool:
    """Return whether exactly these steps lead from the start symbol to `string`."""
    form = START
    for step in derivation:
        if step not in steps_from(form, grammar):
            return False
        form = step.result
    return form == string


def relaxed(grammar: Grammar) -> Grammar:
    """Return context-free rules that derive every string of `grammar`, and perhaps more.

    `bA -> a` becomes `A -> a` and `b -> ε`, so here a terminal may stand alone on the left.
    """
    productions = []
    for left, right in grammar:
        head = next(symbol for symbol in left if symbol.isupper())
        productions.append(Production(head, right))
        productions += [Production(symbol, "") for symbol in left.replace(head, "", 1)]
    return tuple(dict.fromkeys(productions))


class Notation(NamedTuple):
    """How prompts and replies write symbols. All other code uses the normal notation."""

    name: str
    empty: str
    spellings: dict[str, str]  # how each symbol is written

    def write(self, form: str) -> str:
        return "".join(self.spellings.get(symbol, "?") for symbol in form) or self.empty

    def write_rule(self, left: str, right: str) -> str:
        return f"{self.write(left)} -> {self.write(right)}"

    def write_steps(self, derivation: Derivation) -> list[str]:
        return [f"({self.write(s)}, {self.write_rule(*rule)}, {at})" for s, rule, at in derivation]

    def write_grammar(self, grammar: Iterable[tuple[str, str]]) -> str:
        choices: dict[str, list[str]] = {}
        for left, right in grammar:
            choices.setdefault(self.write(left), []).append(self.write(right))
        return "\n".join(f"{left} -> {' | '.join(rights)}" for left, rights in choices.items())

    def read(self, text: str) -> str:
        """Translate `text` to normal notation, with "?" for a letter that is not a symbol."""
        symbols = {spelling: symbol for symbol, spelling in self.spellings.items()}
        symbols |= {self.empty: "", " ": ""}
        return "".join(symbols.get(letter, "?") for letter in text)


NORMAL = Notation("normal", "ε", {symbol: symbol for symbol in ascii_letters})
# The terminal p would be written like the empty string, so it has no spelling.
_SWAPPED_CASE = {symbol: symbol.swapcase() for symbol in ascii_letters if symbol != "p"}
SWAPPED = Notation("swapped", "P", _SWAPPED_CASE | {START: "ε"})
