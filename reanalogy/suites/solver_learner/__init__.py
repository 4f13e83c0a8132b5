"""SolverLearner (Cheng et al.): can a model infer a rule, and can it apply one?"""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field, field_validator

from reanalogy.settings import Settings
from reanalogy.suites.data_files import read_figures
from reanalogy.suites.solver_learner import arithmetic, cipher, sandbox, spatial, syntax
from reanalogy.suites.solver_learner.items import SHOT_POOL, Experiment
from reanalogy.suites.solver_learner.task import Task
from reanalogy.suites.suite import Distinct, Item, Paper, Plot, Suite

SET_SIZE = 100  # questions in a task, shots included
_PAPERS_TASKS = [*arithmetic.VARIANTS, *syntax.VARIANTS, *spatial.VARIANTS, *cipher.VARIANTS]
TASKS = {task.name: task for task in _PAPERS_TASKS}
# These run only when they are named, since a family means the paper's variants.
_OTHERS = [*map(arithmetic.Addition, range(2, 37)), *map(cipher.caesar, range(1, 26))]
OTHER_TASKS: dict[str, Task] = {task.name: task for task in _OTHERS if task.name not in TASKS}
OTHER_TASKS["cipher_caesar3"] = TASKS["cipher_caesar"]

Setting = Literal["zero_shot", "with_mapping", "without_mapping", "solver_learner", "executor"]


class Options(Settings):
    """conf/suite/solver_learner.yaml explains each option and holds the defaults."""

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


def _items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    for task in options.chosen_tasks():
        size = options.n_sums if task.family == "arithmetic" else SET_SIZE
        experiment = Experiment(task, size, options.repeats, options.cpu_seconds, seed, limit)
        yield from experiment.items(options.settings, options.shots)


def _check(options: Options) -> None:
    writes_code = any(task.solver_kind == "CODE" for task in options.chosen_tasks())
    if writes_code and "solver_learner" in options.settings:
        sandbox.check()


def _bars(name: str, subject: str, figure: int, *settings: str) -> Plot:
    def locate(model: str, task: str, setting: str, metric: str) -> tuple[str, str, str] | None:
        wanted = metric == "accuracy" and setting.startswith(settings)
        return (model, task, setting) if wanted else None

    return Plot(name, f"{subject}, as in the paper's Figure {figure}", "", "accuracy", locate)


SUITE = Suite(
    options=Options,
    items=_items,
    meanings={
        "accuracy": "Share of test questions answered exactly, by the model or by its solver.",
        "solved": "Share of solvers that answer every test question.",
        "agreement": "Share of a solver's answers that the model reproduces when it runs it.",
    },
    check=_check,
    paper=Paper(
        "Cheng et al.",
        "They have questions and prompts of their own, and their executor ran correct code.",
        read_figures("solver_learner/paper.csv"),
    ),
    plots=(
        _bars("deductive", "Deduction", 3, "zero_shot", "with_mapping"),
        _bars("inductive", "Induction", 4, "solver_learner", "without_mapping"),
        _bars(
            "inductive_against_deductive",
            "Induction against deduction",
            5,
            "solver_learner",
            "zero_shot",
        ),
    ),
)
