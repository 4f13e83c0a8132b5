"""The options of the suite. conf/suite/flore.yaml says what each one does."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reanalogy.settings import OneOrMore, Settings

Prompt = Literal["plain", "with_path", "path_only", "guided"]
Language = Literal["en", "zh"]
StepCount = Annotated[int, Field(ge=2, le=20)]
StringCount = Annotated[int, Field(ge=1, le=30)]


class Options(Settings):
    tasks: OneOrMore[Literal["recognition", "induction"]]
    normal: OneOrMore[Prompt]
    swapped: OneOrMore[Prompt]
    matched: bool
    language: Language
    n_recognition: Annotated[int, Field(ge=2, multiple_of=2)]
    n_induction: Annotated[int, Field(ge=1)]
    n_inputs: StringCount
    n_tests: StringCount
    min_steps: StepCount
    max_steps: StepCount
    search_steps: Annotated[int, Field(ge=1, le=100)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_steps > self.max_steps:
            raise ValueError("min_steps is above max_steps; lower the one or raise the other")
        if not self.tasks:
            raise ValueError("tasks is empty; name recognition, induction or both")
        if "recognition" in self.tasks and not self.normal + self.swapped:
            raise ValueError("recognition has no prompt; name one in normal or swapped")
        return self
