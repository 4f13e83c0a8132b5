"""The five experiments: what each shows of a puzzle, and what it wants back."""

from dataclasses import dataclass
from random import Random
from typing import Literal

from reanalogy.suites.symbolic.puzzle import Parts, Puzzle

Experiment = Literal[
    "application", "induction", "results_validation", "rules_validation", "incorporation"
]
ERRORS = 3


@dataclass(frozen=True)
class Flaw:
    """How a reply says that something is wrong or missing, as in "Correct: no"."""

    label: str
    found: str
    absent: str

    def line(self, found: bool) -> str:
        return f"{self.label}: {self.found if found else self.absent}"


FLAWS: dict[Experiment, Flaw] = {
    "results_validation": Flaw("Correct", found="no", absent="yes"),
    "rules_validation": Flaw("Correct", found="no", absent="yes"),
    "incorporation": Flaw("New rules", found="yes", absent="no"),
}


@dataclass(frozen=True)
class Problem:
    """Every experiment asks for the way from what is `shown` to the `truth`."""

    experiment: Experiment
    puzzle: Puzzle
    shown: Parts  # empty in application and induction

    @property
    def flaw(self) -> Flaw | None:
        return FLAWS.get(self.experiment)

    @property
    def asks_for_results(self) -> bool:
        return self.experiment in ("application", "results_validation")

    @property
    def truth(self) -> Parts:
        return self.puzzle.results if self.asks_for_results else self.puzzle.revealed

    @property
    def needed(self) -> Parts:
        """The parts that are wrong in what is shown, or missing from it."""
        return {key: value for key, value in self.truth.items() if self.shown.get(key) != value}


def pose(experiment: Experiment, puzzle: Puzzle, errors: int, rng: Random) -> Problem:
    """With `errors` at 0, the problem is a clean one."""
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
