"""The suite's settings. conf/suite/symbolic.yaml explains each and holds the defaults."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reanalogy.settings import Settings
from reanalogy.suites.suite import Distinct
from reanalogy.suites.symbolic import grouping, ordering
from reanalogy.suites.symbolic.experiments import FLAWS, Experiment

Task = Literal["grouping", "ordering", "mapping"]


class Options(Settings):
    tasks: Distinct[Task]
    experiments: Distinct[Experiment]
    shots: Distinct[Annotated[int, Field(ge=0, le=20)]]
    seeds: Distinct[int]
    n_items: Annotated[int, Field(ge=2, multiple_of=2)]
    cipher: Literal["permutation", "shift"]
    sentences: Path | None
    errors: Distinct[Annotated[int, Field(ge=2)]]  # a ranking can't be wrong in just one place
    polygons: Distinct[Annotated[int, Field(ge=grouping.RULES, le=1000)]]
    chain_of_thought: Distinct[bool]

    @model_validator(mode="after")
    def _steps_are_for_application(self) -> Self:
        if True in self.chain_of_thought and "application" not in self.experiments:
            raise ValueError(
                "chain_of_thought is for application only; add that to experiments, "
                "or set chain_of_thought=false"
            )
        return self

    @model_validator(mode="after")
    def _errors_fit(self) -> Self:
        # Mapping's room depends on the sentences, so it is checked when they are read.
        room = {  # in the rules, and in the results
            "grouping": (grouping.RULES, min(self.polygons)),
            "ordering": (ordering.RANKS, ordering.RANKS - ordering.REPEATS),
        }
        for task, (in_rules, in_results) in room.items():
            for experiment in self.experiments:
                most = in_results if experiment == "results_validation" else in_rules
                if task in self.tasks and experiment in FLAWS and max(self.errors) > most:
                    raise ValueError(
                        f"{task}/{experiment} has room for {most} errors, not {max(self.errors)}; "
                        "lower errors, or leave out that task or experiment"
                    )
        return self
