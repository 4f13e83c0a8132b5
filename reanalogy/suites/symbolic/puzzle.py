"""What the three tasks have in common. A puzzle knows nothing of experiments or scores."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import ClassVar

# Rules and results alike are tables of the paper's sub-problems: a rank and its color, say.
Parts = dict[str, str]


class Puzzle(ABC):
    """Some rules, some units, and the results of applying the one to the other."""

    description: ClassVar[str]
    rules_format: ClassVar[str]
    results_format: ClassVar[str]

    rules: Parts
    results: Parts

    @property
    def revealed(self) -> Parts:
        """The rules that can be worked out from `evidence`."""
        return self.rules

    def evidence(self) -> str:
        """The units with their true results."""
        return f"{self.units()}\n{self.write_results(self.results)}"

    @abstractmethod
    def units(self) -> str:
        """What the rules are applied to."""

    @abstractmethod
    def steps(self) -> str:
        """The rules applied to one unit at a time, as a chain of thought."""

    @abstractmethod
    def write_rules(self, rules: Parts) -> str: ...

    @abstractmethod
    def read_rules(self, text: str) -> Parts: ...

    @abstractmethod
    def write_results(self, results: Parts) -> str: ...

    @abstractmethod
    def read_results(self, text: str) -> Parts: ...

    def wrong_rules(self, count: int, rng: Random) -> Parts:
        """Wrong values for `count` of the revealed rules."""
        return rotated(self.rules, rng.sample(list(self.revealed), count))

    @abstractmethod
    def wrong_results(self, count: int, rng: Random) -> Parts:
        """Wrong values for `count` parts of the results."""

    @abstractmethod
    def copied_rules(self) -> Parts:
        """A guess at the rules that only copies from the evidence."""

    @abstractmethod
    def copied_results(self) -> Parts:
        """A guess at the results that only copies from the rules or the units."""

    def constant_rules(self) -> dict[str, Parts]:
        """Guesses, by name, that need no look at the prompt."""
        return {}


def rotated(parts: Parts, keys: Sequence[str]) -> Parts:
    """Each key with the value of the one before, so no repeated value gives an error away."""
    return {key: parts[keys[index - 1]] for index, key in enumerate(keys)}


def without_asides(text: str) -> str:
    """Without remarks in brackets that follow a word, as in "red (it was blue)"."""
    return re.sub(r"(?<=[\w.!?]) \([^()\n]{0,80}\)", "", text)


def numbered(values: Sequence[str]) -> Parts:
    return {str(number): value for number, value in enumerate(values, start=1)}
