"""What the three tasks have in common. A puzzle knows nothing of experiments or scores."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import ClassVar

# Rules and results alike are tables of the paper's sub-problems: a rank and its color, say.
Parts = dict[str, str]


_FIELD = re.compile(r"(?<=[:,>] )[a-z]+(?= ?(?:,|\.?$))")
_REMARK = re.compile(
    r"(?<=[\w.!?]) \([^()\n]{0,80}\)"
    r"|,? (?:instead of|rather than|not|was|were) (?:\d+ sides[^;\n]*|[^,;\n]*)"
    r"|,? (?:because|since|which|—) .*"
)


class Unclear(Exception):
    """A text has more than one reading."""


class Puzzle(ABC):
    """Some rules, some units, and the results of applying the one to the other."""

    description: ClassVar[str]
    rules_format: ClassVar[str]
    results_format: ClassVar[str]
    vocabulary: ClassVar[frozenset[str]]  # the words that its rules and results are written in
    results_label: ClassVar[str] = "(?!)"  # a pattern for the heading that its results have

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

    def entry(self, line: str, of_results: bool, labelled: bool = False) -> str:
        """The line without its remarks, or nothing if it is prose. A value may be any word."""
        line = _REMARK.sub("", line.lower())
        words = set(re.findall("[a-z]+", _FIELD.sub("", line)))
        return line if words <= self.vocabulary | {"and", "should", "be", "correct"} else ""

    def continues(self, above: str, line: str, of_results: bool) -> bool:
        """Whether the line belongs with the entries above it."""
        return bool(self.entry(line, of_results))

    def mentions_parts(self, prose: str, of_results: bool) -> bool:
        try:
            return bool((self.read_results if of_results else self.read_rules)(prose.lower()))
        except Unclear:
            return True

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


def numbered(values: Sequence[str]) -> Parts:
    return {str(number): value for number, value in enumerate(values, start=1)}
