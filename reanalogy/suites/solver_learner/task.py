"""What the settings need to know about a task: its questions, its rule and its wording."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar

from reanalogy.suites.solver_learner import sandbox
from reanalogy.suites.solver_learner.replies import read_code

Question = tuple[Any, ...]  # the arguments of a solver, fit for JSON
Answer = Any  # fit for JSON, and in one spelling, so that == compares two


class Task(ABC):
    """One variant of a task, such as addition in base 9."""

    family: ClassVar[str]
    introduction: ClassVar[str]  # true of every variant, so that it gives no rule away
    answer_format: ClassVar[str]
    solver_format: ClassVar[str]

    variant: str
    mapping: str  # the rule, in words
    solver: str  # the rule, as the model is asked to write it

    @property
    def name(self) -> str:
        return f"{self.family}_{self.variant}"

    @abstractmethod
    def draw(self, random: Random) -> Question: ...

    @abstractmethod
    def answer(self, question: Question) -> Answer: ...

    @abstractmethod
    def determined_by(self, shots: Sequence[Question]) -> bool:
        """Whether these questions and their answers leave one rule of this kind."""

    @abstractmethod
    def conventional(self) -> "Task":
        """The variant that a model would assume from habit."""

    def show(self, question: Question) -> str:
        return str(question[0])

    @abstractmethod
    def write(self, answer: Answer) -> str:
        """An answer in the format that `answer_format` asks for."""

    @abstractmethod
    def read(self, reply: str) -> Answer | None: ...

    @abstractmethod
    def write_solver(self, solver: str) -> str:
        """A solver in the format that `solver_format` asks for."""

    @abstractmethod
    def read_solver(self, reply: str) -> str | None: ...

    @abstractmethod
    def run(self, solver: str, questions: Sequence[Question], cpu_seconds: int) -> sandbox.Outcome:
        """The solver's answer to each question; None where it gives none."""


class CodeTask(Task):
    """A task whose solver is a Python function."""

    @abstractmethod
    def read_value(self, value: Any) -> Answer | None:
        """The answer in whatever a solver returned."""

    def write_solver(self, solver: str) -> str:
        return f"START_CODE\n{solver}\nEND_CODE"

    def read_solver(self, reply: str) -> str | None:
        return read_code(reply)

    def run(self, solver: str, questions: Sequence[Question], cpu_seconds: int) -> sandbox.Outcome:
        values, error = sandbox.run(solver, questions, cpu_seconds)
        return sandbox.Outcome([self.read_value(value) for value in values], error)


def code_format(signature: str, contract: str) -> str:
    return (
        f"Write it as a Python function with this signature:\n\n{signature}\n\n{contract} "
        "Use only the standard library. Put the code between START_CODE and END_CODE."
    )
