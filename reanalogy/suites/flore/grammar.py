"""Grammars and their derivations, in normal notation: a symbol is one letter."""

from collections.abc import Iterator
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
    """Whether these very steps lead from the start symbol to `string`."""
    form = START
    for step in derivation:
        if step not in steps_from(form, grammar):
            return False
        form = step.result
    return form == string


def terminals(grammar: Grammar) -> list[str]:
    return sorted({symbol for _, right in grammar for symbol in right if symbol.islower()})


def relaxed(grammar: Grammar) -> Grammar:
    """Productions without context that derive all that `grammar` does, and perhaps more.

    `bA -> a` becomes `A -> a` and `b -> ε`, so here a terminal may stand alone on the left.
    """
    productions = []
    for left, right in grammar:
        head = next(symbol for symbol in left if symbol.isupper())
        productions.append(Production(head, right))
        productions += [Production(symbol, "") for symbol in left.replace(head, "", 1)]
    return tuple(dict.fromkeys(productions))
