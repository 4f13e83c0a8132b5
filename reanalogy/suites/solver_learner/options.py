"""What conf/suite/solver_learner.yaml may say, and the tasks that it chooses from."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from reanalogy.settings import Settings
from reanalogy.suites.solver_learner import arithmetic, cipher, spatial, syntax
from reanalogy.suites.solver_learner.splits import SET_SIZE, SHOT_POOL
from reanalogy.suites.solver_learner.task import Task
from reanalogy.suites.suite import Distinct

TASKS = {
    task.name: task for module in (arithmetic, syntax, spatial, cipher) for task in module.VARIANTS
}
# These run only when they are named, since a family is the paper's variants.
OTHER_TASKS: dict[str, Task] = {
    task.name: task
    for task in [*map(arithmetic.Addition, range(2, 37)), *map(cipher.caesar, range(1, 26))]
    if task.name not in TASKS
}
OTHER_TASKS["cipher_caesar3"] = TASKS["cipher_caesar"]

Setting = Literal["zero_shot", "with_mapping", "without_mapping", "solver_learner", "executor"]


class Options(Settings):
    tasks: Distinct[str]
    settings: Distinct[Setting]
    shots: Distinct[Annotated[int, Field(ge=1, le=SHOT_POOL)]]
    repeats: int = Field(ge=1)
    n_sums: int = Field(ge=SET_SIZE, le=1000)
    cpu_seconds: int = Field(ge=1, le=600)

    @field_validator("tasks")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        known = [*dict.fromkeys(task.family for task in TASKS.values()), *TASKS]
        for name in names:
            if name not in known and name not in OTHER_TASKS:
                raise ValueError(
                    f"there is no task {name}; choose from {', '.join(known)}, any base from "
                    "arithmetic_base2 to 36, or any shift from cipher_caesar1 to 25"
                )
        return names

    @field_validator("settings")
    @classmethod
    def _something_to_execute(cls, settings: tuple[str, ...]) -> tuple[str, ...]:
        if "executor" in settings and "solver_learner" not in settings:
            raise ValueError("executor runs what solver_learner writes, so list both")
        return settings

    def chosen_tasks(self) -> list[Task]:
        chosen = [task for task in TASKS.values() if {task.name, task.family} & {*self.tasks}]
        chosen += [OTHER_TASKS[name] for name in self.tasks if name in OTHER_TASKS]
        return list({task.name: task for task in chosen}.values())
