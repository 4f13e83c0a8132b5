"""The scores that the paper reports, and its plots."""

from collections.abc import Iterator
from types import ModuleType

from reanalogy.suites.solver_learner import arithmetic, cipher, spatial, syntax
from reanalogy.suites.suite import Paper, Plot, Quoted

# By table and family: the accuracy on each of its `VARIANTS`. Table 11 prints another order.
_TABLES: dict[tuple[int, ModuleType], dict[tuple[str, str], tuple[float, ...]]] = {
    (5, arithmetic): {
        ("GPT-3.5", "zero_shot"): (0.330, 0.117, 1, 0.066, 0.294),
        ("GPT-3.5", "with_mapping, 8-shot"): (0.376, 0.089, 1, 0.089, 0.849),
        ("GPT-3.5", "without_mapping, 8-shot"): (0.120, 0.027, 0.905, 0.057, 0.587),
        ("GPT-3.5", "with_mapping, 16-shot"): (0.428, 0.088, 1, 0.098, 0.912),
        ("GPT-3.5", "without_mapping, 16-shot"): (0.108, 0.025, 0.924, 0.063, 0.575),
        ("GPT-3.5", "solver_learner, 8-shot"): (0.571, 0.462, 1, 0.095, 1),
        ("GPT-4", "zero_shot"): (0.600, 0.697, 0.999, 0.551, 0.819),
        ("GPT-4", "with_mapping, 8-shot"): (0.576, 0.717, 0.860, 0.540, 0.862),
        ("GPT-4", "without_mapping, 8-shot"): (0.255, 0.268, 0.545, 0.264, 0.431),
        ("GPT-4", "with_mapping, 16-shot"): (0.543, 0.720, 0.817, 0.534, 0.840),
        ("GPT-4", "without_mapping, 16-shot"): (0.257, 0.245, 0.505, 0.237, 0.435),
        ("GPT-4", "solver_learner, 8-shot"): (1, 1, 1, 1, 1),
    },
    (6, syntax): {
        ("GPT-3.5", "zero_shot"): (0.560, 0.298, 0.190, 0.226, 0.560),
        ("GPT-3.5", "with_mapping, 8-shot"): (1, 0.643, 0.583, 0.976, 0.988),
        ("GPT-3.5", "without_mapping, 8-shot"): (1, 0.452, 0.929, 0.988, 1),
        ("GPT-3.5", "with_mapping, 16-shot"): (1, 0.738, 0.762, 0.988, 0.952),
        ("GPT-3.5", "without_mapping, 16-shot"): (1, 0.190, 0.964, 1, 1),
        ("GPT-3.5", "solver_learner, 8-shot"): (0.988, 1, 1, 1, 1),
        ("GPT-4", "zero_shot"): (1, 1, 1, 1, 1),
        ("GPT-4", "with_mapping, 8-shot"): (1, 1, 1, 1, 1),
        ("GPT-4", "without_mapping, 8-shot"): (1, 1, 1, 1, 1),
        ("GPT-4", "with_mapping, 16-shot"): (1, 1, 1, 1, 1),
        ("GPT-4", "without_mapping, 16-shot"): (1, 0.988, 1, 1, 1),
        ("GPT-4", "solver_learner, 8-shot"): (1, 1, 1, 1, 1),
    },
    (7, spatial): {
        ("GPT-3.5", "zero_shot"): (0.273, 0.702, 0.143, 0.012, 0.310, 0.060, 0.024),
        ("GPT-3.5", "with_mapping, 8-shot"): (0.952, 0.845, 0.869, 0.25, 0.976, 0.060, 0.095),
        ("GPT-3.5", "without_mapping, 8-shot"): (0.369, 0.726, 0.310, 0.083, 0.690, 0.107, 0.071),
        ("GPT-3.5", "with_mapping, 16-shot"): (0.929, 0.893, 0.857, 0.274, 0.952, 0.071, 0.131),
        ("GPT-3.5", "without_mapping, 16-shot"): (0.452, 0.667, 0.452, 0.083, 0.798, 0.131, 0.083),
        ("GPT-3.5", "solver_learner, 8-shot"): (1, 1, 0, 0, 1, 0, 0),
        ("GPT-4", "zero_shot"): (0.119, 0.060, 0.083, 0.024, 0.048, 0.012, 0.036),
        ("GPT-4", "with_mapping, 8-shot"): (1, 1, 0.964, 0.643, 0.952, 0.679, 0.190),
        ("GPT-4", "without_mapping, 8-shot"): (1, 0.976, 0.929, 0.560, 0.976, 0.429, 0.333),
        ("GPT-4", "with_mapping, 16-shot"): (1, 1, 0.952, 0.690, 0.929, 0.667, 0.214),
        ("GPT-4", "without_mapping, 16-shot"): (1, 0.976, 0.964, 0.607, 0.976, 0.405, 0.369),
        ("GPT-4", "solver_learner, 8-shot"): (1, 1, 1, 1, 1, 1, 1),
    },
    (8, cipher): {
        ("GPT-3.5", "zero_shot"): (0.560, 0.036, 0.512),
        ("GPT-3.5", "with_mapping, 8-shot"): (0.595, 0.024, 0.464),
        ("GPT-3.5", "without_mapping, 8-shot"): (0.560, 0, 0.452),
        ("GPT-3.5", "with_mapping, 16-shot"): (0.619, 0.024, 0.536),
        ("GPT-3.5", "without_mapping, 16-shot"): (0.512, 0.012, 0.440),
        ("GPT-3.5", "solver_learner, 8-shot"): (1, 0, 1),
        ("GPT-4", "zero_shot"): (0.726, 0, 1),
        ("GPT-4", "with_mapping, 8-shot"): (0.774, 0.060, 1),
        ("GPT-4", "without_mapping, 8-shot"): (0.75, 0.583, 1),
        ("GPT-4", "with_mapping, 16-shot"): (0.798, 0.179, 1),
        ("GPT-4", "without_mapping, 16-shot"): (0.738, 0.583, 1),
        ("GPT-4", "solver_learner, 8-shot"): (1, 1, 1),
    },
    (9, arithmetic): {
        ("Claude 3 Sonnet", "zero_shot"): (0.710, 0.185, 0.996, 0.334, 0.868),
        ("Claude 3 Sonnet", "with_mapping, 8-shot"): (0.783, 0.385, 0.995, 0.473, 0.913),
        ("Claude 3 Sonnet", "without_mapping, 8-shot"): (0.269, 0.083, 0.659, 0.105, 0.752),
        ("Claude 3 Sonnet", "solver_learner, 8-shot"): (0, 0, 1, 0.095, 1),
    },
    (10, syntax): {
        ("Claude 3 Sonnet", "zero_shot"): (1, 1, 1, 1, 0.988),
        ("Claude 3 Sonnet", "with_mapping, 8-shot"): (1, 1, 1, 1, 1),
        ("Claude 3 Sonnet", "without_mapping, 8-shot"): (1, 0.976, 1, 1, 1),
        ("Claude 3 Sonnet", "solver_learner, 8-shot"): (1, 1, 1, 1, 1),
    },
    (11, spatial): {
        ("Claude 3 Sonnet", "zero_shot"): (0.607, 0.321, 0.262, 0.012, 0.119, 0.024, 0.060),
        ("Claude 3 Sonnet", "with_mapping, 8-shot"): (1, 0.988, 0.988, 1, 1, 1, 1),
        ("Claude 3 Sonnet", "without_mapping, 8-shot"): (1, 1, 1, 1, 1, 1, 1),
        ("Claude 3 Sonnet", "solver_learner, 8-shot"): (1, 1, 1, 1, 1, 1, 1),
    },
    (12, cipher): {
        ("Claude 3 Sonnet", "zero_shot"): (0.560, 0.024, 0.988),
        ("Claude 3 Sonnet", "with_mapping, 8-shot"): (0.607, 0.167, 1),
        ("Claude 3 Sonnet", "without_mapping, 8-shot"): (0.214, 0.048, 1),
        ("Claude 3 Sonnet", "solver_learner, 8-shot"): (0.131, 0.119, 1),
    },
    (13, arithmetic): {
        ("GPT-3.5", "executor, .*"): (0.398, 0.196, 0.934, 0.152, 0.64),
    },
    (14, spatial): {
        ("GPT-3.5", "solver_learner, 1-shot"): (1, 1, 0, 0, 0, 0, 0),
        ("GPT-3.5", "solver_learner, 2-shot"): (1, 1, 0, 0, 1, 0, 0),
        ("GPT-3.5", "solver_learner, 4-shot"): (1, 1, 0, 0, 1, 0, 0),
        ("GPT-3.5", "solver_learner, 16-shot"): (1, 1, 0, 0, 1, 0, 0),
    },
}


def _figures() -> Iterator[Quoted]:
    for (table, family), rows in _TABLES.items():
        for (model, setting), values in rows.items():
            for task, value in zip(family.VARIANTS, values, strict=True):
                yield Quoted(model, task.name, setting, "accuracy", value, f"Table {table}")


def _bars(name: str, subject: str, figure: int, *settings: str) -> Plot:
    def locate(model: str, task: str, setting: str, metric: str) -> tuple[str, str, str] | None:
        wanted = metric == "accuracy" and setting.startswith(settings)
        return (model, task, setting) if wanted else None

    return Plot(name, f"{subject}, as in the paper's Figure {figure}", "", "accuracy", locate)


PAPER = Paper(
    "Cheng et al.",
    "They have questions and prompts of their own, and their executor ran correct code.",
    tuple(_figures()),
)
PLOTS = (
    _bars("deductive", "Deduction", 3, "zero_shot", "with_mapping"),
    _bars("inductive", "Induction", 4, "solver_learner", "without_mapping"),
    _bars(
        "inductive_against_deductive",
        "Induction against deduction",
        5,
        "solver_learner",
        "zero_shot",
    ),
)
