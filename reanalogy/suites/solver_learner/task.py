"""The interface of a task: its questions, its rule, and how its answers are written and read."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar

from reanalogy.suites.solver_learner import sandbox
from reanalogy.suites.solver_learner.replies import read_code

Question = tuple[Any, ...]  # the arguments of a solver, fit for JSON
Answer = Any  # fit for JSON, and normalised so that == compares two


class Task(ABC):
    """One variant of a task, such as addition in base 9. By default, its solver is Python code."""

    family: ClassVar[str]
    introduction: ClassVar[str]  # true of every variant, so that it gives no rule away
    answer_format: ClassVar[str]
    answer_template: ClassVar[str] = ""  # an answer in that format; without one, it is JSON
    solver_format: ClassVar[str]
    solver_kind: ClassVar[str] = "CODE"  # as in the markers START_CODE and END_CODE

    name: str  # the family and the variant
    mapping: str  # the rule, in words
    solver: str  # the rule, as the model is asked to write it

    @abstractmethod
    def draw(self, random: Random) -> Question: ...

    @abstractmethod
    def answer(self, question: Question) -> Answer: ...

    @abstractmethod
    def conventional(self) -> "Task":
        """Return the variant that a model would assume from habit."""

    @abstractmethod
    def read(self, reply: str) -> Answer | None: ...

    def determined_by(self, shots: Sequence[Question]) -> bool:
        """Return whether these questions and their answers fit only one variant."""
        return True

    def show(self, question: Question) -> str:
        return "+".join(map(plain_text, question))  # only a sum has several arguments

    def write(self, answer: Answer) -> str:
        return self.answer_template.format(answer) if self.answer_template else json.dumps(answer)

    def write_solver(self, solver: str) -> str:
        return f"START_{self.solver_kind}\n{solver}\nEND_{self.solver_kind}"

    def read_solver(self, reply: str) -> str | None:
        return read_code(reply)

    def read_value(self, value: Any) -> Answer | None:
        """Normalise a value that a solver returned."""
        return value

    def run(self, solver: str, questions: Sequence[Question], cpu_seconds: int) -> sandbox.Outcome:
        """Return the solver's answer to each question, with None where it gives none."""
        values, error = sandbox.run(solver, questions, cpu_seconds)
        return sandbox.Outcome([self.read_value(value) for value in values], error)


def plain_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def code_format(signature: str, contract: str) -> str:
    return (
        f"Write it as a Python function with this signature:\n\n{signature}\n\n{contract} "
        "Use only the standard library. Put the code between START_CODE and END_CODE."
    )
