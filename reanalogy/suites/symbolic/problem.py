"""A puzzle is one instance of a task. A problem is a puzzle as one experiment poses it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import ClassVar, Literal, NamedTuple

Experiment = Literal[
    "application", "induction", "results_validation", "rules_validation", "incorporation"
]
# Rules and results are both tables of the paper's sub-problems, such as a rank and its color.
Parts = dict[str, str]

ERRORS = 3

_FIELD = re.compile(r"(?<=[:,>] )[a-z]+(?= ?(?:,|\.?$))")
_REMARK = re.compile(
    r"(?<=[\w.!?]) \([^()\n]{0,80}\)"
    r"|,? (?:instead of|rather than|not|was|were) (?:\d+ sides[^;\n]*|[^,;\n]*)"
    r"|,? (?:because|since|which|—) .*"
)


class Puzzle(ABC):
    """Some rules, some units, and the results of applying the rules to the units."""

    description: ClassVar[str]
    rules_format: ClassVar[str]  # as the prompt describes it
    results_format: ClassVar[str]
    rule_template: ClassVar[str]  # takes a rule's key and value
    vocabulary: ClassVar[frozenset[str]]  # the words that its rules and results are written in
    results_label: ClassVar[str] = "(?!)"  # a pattern for the heading of its results

    rules: Parts
    revealed: Parts  # the rules that can be worked out from `evidence`
    units: str  # what the rules are applied to, as the prompt shows it
    results: Parts

    @abstractmethod
    def steps(self) -> str:
        """Write a chain of thought that applies the rules to one unit at a time."""

    @abstractmethod
    def read_rules(self, text: str) -> Parts | None:
        """Return the rules in a block of a reply, or None if it is ambiguous."""

    @abstractmethod
    def write_results(self, results: Parts, /) -> str: ...

    @abstractmethod
    def read_results(self, text: str) -> Parts | None: ...

    @abstractmethod
    def copied(self, is_result: bool) -> Parts:
        """Return a guess at the results, or at the rules, that only copies from the prompt."""

    def evidence(self) -> str:
        """Write the units with their true results."""
        return f"{self.units}\n{self.write_results(self.results)}"

    def write_rules(self, rules: Parts, /) -> str:
        return "\n".join(map(self.rule_template.format, rules.keys(), rules.values()))

    def wrong_rules(self, count: int, rng: Random) -> Parts:
        """Return wrong values for `count` of the revealed rules."""
        return rotated(self.rules, rng.sample(list(self.revealed), count))

    def wrong_results(self, count: int, rng: Random) -> Parts:
        """Return wrong values for `count` parts of the results, drawn from the rules' keys."""
        return {
            key: rng.choice([value for value in self.rules if value != self.results[key]])
            for key in rng.sample(list(self.results), count)
        }

    def answer_in(self, line: str, is_result: bool, labelled: bool = False) -> str:
        """Return a reply's line without remarks, or "" for prose. `labelled`: it has a heading."""
        line = _REMARK.sub("", line.lower())
        words = set(re.findall("[a-z]+", _FIELD.sub("", line)))  # a value may be any word
        return line if words <= self.vocabulary | {"and", "should", "be", "correct"} else ""

    def continues(self, above: str, line: str, is_result: bool) -> bool:
        """Return whether a reply's line belongs with the entries `above` it."""
        return bool(self.answer_in(line, is_result))


class Check(NamedTuple):
    """An experiment's yes-or-no question, as in "Correct: no", which reports a flaw."""

    label: str
    flawed: str
    clean: str


CHECKS: dict[Experiment, Check] = {
    "results_validation": Check("Correct", flawed="no", clean="yes"),
    "rules_validation": Check("Correct", flawed="no", clean="yes"),
    "incorporation": Check("New rules", flawed="yes", clean="no"),
}


class Problem:
    """Every experiment asks for the edits that turn what is `shown` into the `truth`."""

    def __init__(self, experiment: Experiment, puzzle: Puzzle, shown: Parts) -> None:
        self.experiment, self.puzzle = experiment, puzzle
        self.shown = shown  # empty in application and induction
        self.check = CHECKS.get(experiment)
        self.asks_for_results = experiment in ("application", "results_validation")
        self.truth = puzzle.results if self.asks_for_results else puzzle.revealed
        self.read = puzzle.read_results if self.asks_for_results else puzzle.read_rules
        self.write = puzzle.write_results if self.asks_for_results else puzzle.write_rules
        # The parts that are wrong in what is shown, or missing from it.
        self.needed = {key: value for key, value in self.truth.items() if shown.get(key) != value}


def pose(experiment: Experiment, puzzle: Puzzle, errors: int, rng: Random) -> Problem:
    """Return the problem, with `errors` parts wrong or withheld if the experiment has a check."""
    shown: Parts = {}
    if experiment == "results_validation":
        shown = puzzle.results | puzzle.wrong_results(errors, rng)
    elif experiment == "rules_validation":
        shown = puzzle.rules | puzzle.wrong_rules(errors, rng)
    elif experiment == "incorporation":
        # Rules that the evidence never uses are left out too, so a gap alone proves nothing.
        revealed = puzzle.revealed
        withheld = rng.sample(list(revealed), errors)
        shown = {key: value for key, value in revealed.items() if key not in withheld}
    return Problem(experiment, puzzle, shown)


def rotated(parts: Parts, keys: Sequence[str]) -> Parts:
    """Give each key the previous key's value, so that no repeated value gives an error away."""
    return {key: parts[keys[index - 1]] for index, key in enumerate(keys)}


def numbered(values: Sequence[str]) -> Parts:
    return {str(number): value for number, value in enumerate(values, start=1)}
