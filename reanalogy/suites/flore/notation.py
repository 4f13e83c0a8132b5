"""The two ways to write a grammar. Everything but prompts and replies uses the normal one."""

from dataclasses import dataclass
from string import ascii_letters

from reanalogy.suites.flore.grammar import START, Grammar, Production


@dataclass(frozen=True)
class Notation:
    name: str
    empty: str
    spellings: dict[str, str]  # how each symbol is written

    @property
    def start(self) -> str:
        return self.spellings[START]

    def write(self, form: str) -> str:
        return "".join(self.spellings.get(symbol, "?") for symbol in form) or self.empty

    def write_production(self, production: Production) -> str:
        return f"{self.write(production.left)} -> {self.write(production.right)}"

    def write_grammar(self, grammar: Grammar) -> str:
        choices: dict[str, list[str]] = {}
        for left, right in grammar:
            choices.setdefault(self.write(left), []).append(self.write(right))
        return "\n".join(f"{left} -> {' | '.join(rights)}" for left, rights in choices.items())

    def read(self, text: str) -> str:
        """The form that `text` spells, with "?" for a letter that this notation doesn't use."""
        symbols = {spelling: symbol for symbol, spelling in self.spellings.items()}
        return "".join(
            symbols.get(letter, "?") for letter in text if letter not in f"{self.empty} "
        )


NORMAL = Notation("normal", "ε", {symbol: symbol for symbol in ascii_letters})
# The terminal p would be written like the empty string, so it has no spelling.
SWAPPED = Notation(
    "swapped",
    "P",
    {symbol: symbol.swapcase() for symbol in ascii_letters if symbol != "p"} | {START: "ε"},
)
