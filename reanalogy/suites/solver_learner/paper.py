"""The figures that the paper reports, quoted, and its plots."""

from collections.abc import Iterator

from reanalogy.suites.suite import Paper, Plot, Quoted

_VARIANTS = {
    "arithmetic": ("base8", "base9", "base10", "base11", "base16"),
    "syntax": ("osv", "ovs", "sov", "vos", "vso"),
    "spatial": ("default", "swap_ns", "swap_we", "r90", "r180", "r270", "random"),
    "cipher": ("sorting", "caesar", "morse"),
}
# Accuracy on each variant, in the order above. Table 11 prints its columns in another.
_TABLES: dict[tuple[int, str, str], dict[str, tuple[float, ...]]] = {
    (5, "arithmetic", "GPT-3.5"): {
        "zero_shot": (0.330, 0.117, 1, 0.066, 0.294),
        "with_mapping, 8-shot": (0.376, 0.089, 1, 0.089, 0.849),
        "without_mapping, 8-shot": (0.120, 0.027, 0.905, 0.057, 0.587),
        "with_mapping, 16-shot": (0.428, 0.088, 1, 0.098, 0.912),
        "without_mapping, 16-shot": (0.108, 0.025, 0.924, 0.063, 0.575),
        "solver_learner, 8-shot": (0.571, 0.462, 1, 0.095, 1),
    },
    (5, "arithmetic", "GPT-4"): {
        "zero_shot": (0.600, 0.697, 0.999, 0.551, 0.819),
        "with_mapping, 8-shot": (0.576, 0.717, 0.860, 0.540, 0.862),
        "without_mapping, 8-shot": (0.255, 0.268, 0.545, 0.264, 0.431),
        "with_mapping, 16-shot": (0.543, 0.720, 0.817, 0.534, 0.840),
        "without_mapping, 16-shot": (0.257, 0.245, 0.505, 0.237, 0.435),
        "solver_learner, 8-shot": (1, 1, 1, 1, 1),
    },
    (6, "syntax", "GPT-3.5"): {
        "zero_shot": (0.560, 0.298, 0.190, 0.226, 0.560),
        "with_mapping, 8-shot": (1, 0.643, 0.583, 0.976, 0.988),
        "without_mapping, 8-shot": (1, 0.452, 0.929, 0.988, 1),
        "with_mapping, 16-shot": (1, 0.738, 0.762, 0.988, 0.952),
        "without_mapping, 16-shot": (1, 0.190, 0.964, 1, 1),
        "solver_learner, 8-shot": (0.988, 1, 1, 1, 1),
    },
    (6, "syntax", "GPT-4"): {
        "zero_shot": (1, 1, 1, 1, 1),
        "with_mapping, 8-shot": (1, 1, 1, 1, 1),
        "without_mapping, 8-shot": (1, 1, 1, 1, 1),
        "with_mapping, 16-shot": (1, 1, 1, 1, 1),
        "without_mapping, 16-shot": (1, 0.988, 1, 1, 1),
        "solver_learner, 8-shot": (1, 1, 1, 1, 1),
    },
    (7, "spatial", "GPT-3.5"): {
        "zero_shot": (0.273, 0.702, 0.143, 0.012, 0.310, 0.060, 0.024),
        "with_mapping, 8-shot": (0.952, 0.845, 0.869, 0.25, 0.976, 0.060, 0.095),
        "without_mapping, 8-shot": (0.369, 0.726, 0.310, 0.083, 0.690, 0.107, 0.071),
        "with_mapping, 16-shot": (0.929, 0.893, 0.857, 0.274, 0.952, 0.071, 0.131),
        "without_mapping, 16-shot": (0.452, 0.667, 0.452, 0.083, 0.798, 0.131, 0.083),
        "solver_learner, 8-shot": (1, 1, 0, 0, 1, 0, 0),
    },
    (7, "spatial", "GPT-4"): {
        "zero_shot": (0.119, 0.060, 0.083, 0.024, 0.048, 0.012, 0.036),
        "with_mapping, 8-shot": (1, 1, 0.964, 0.643, 0.952, 0.679, 0.190),
        "without_mapping, 8-shot": (1, 0.976, 0.929, 0.560, 0.976, 0.429, 0.333),
        "with_mapping, 16-shot": (1, 1, 0.952, 0.690, 0.929, 0.667, 0.214),
        "without_mapping, 16-shot": (1, 0.976, 0.964, 0.607, 0.976, 0.405, 0.369),
        "solver_learner, 8-shot": (1, 1, 1, 1, 1, 1, 1),
    },
    (8, "cipher", "GPT-3.5"): {
        "zero_shot": (0.560, 0.036, 0.512),
        "with_mapping, 8-shot": (0.595, 0.024, 0.464),
        "without_mapping, 8-shot": (0.560, 0, 0.452),
        "with_mapping, 16-shot": (0.619, 0.024, 0.536),
        "without_mapping, 16-shot": (0.512, 0.012, 0.440),
        "solver_learner, 8-shot": (1, 0, 1),
    },
    (8, "cipher", "GPT-4"): {
        "zero_shot": (0.726, 0, 1),
        "with_mapping, 8-shot": (0.774, 0.060, 1),
        "without_mapping, 8-shot": (0.75, 0.583, 1),
        "with_mapping, 16-shot": (0.798, 0.179, 1),
        "without_mapping, 16-shot": (0.738, 0.583, 1),
        "solver_learner, 8-shot": (1, 1, 1),
    },
    (9, "arithmetic", "Claude 3 Sonnet"): {
        "zero_shot": (0.710, 0.185, 0.996, 0.334, 0.868),
        "with_mapping, 8-shot": (0.783, 0.385, 0.995, 0.473, 0.913),
        "without_mapping, 8-shot": (0.269, 0.083, 0.659, 0.105, 0.752),
        "solver_learner, 8-shot": (0, 0, 1, 0.095, 1),
    },
    (10, "syntax", "Claude 3 Sonnet"): {
        "zero_shot": (1, 1, 1, 1, 0.988),
        "with_mapping, 8-shot": (1, 1, 1, 1, 1),
        "without_mapping, 8-shot": (1, 0.976, 1, 1, 1),
        "solver_learner, 8-shot": (1, 1, 1, 1, 1),
    },
    (11, "spatial", "Claude 3 Sonnet"): {
        "zero_shot": (0.607, 0.321, 0.262, 0.012, 0.119, 0.024, 0.060),
        "with_mapping, 8-shot": (1, 0.988, 0.988, 1, 1, 1, 1),
        "without_mapping, 8-shot": (1, 1, 1, 1, 1, 1, 1),
        "solver_learner, 8-shot": (1, 1, 1, 1, 1, 1, 1),
    },
    (12, "cipher", "Claude 3 Sonnet"): {
        "zero_shot": (0.560, 0.024, 0.988),
        "with_mapping, 8-shot": (0.607, 0.167, 1),
        "without_mapping, 8-shot": (0.214, 0.048, 1),
        "solver_learner, 8-shot": (0.131, 0.119, 1),
    },
    (13, "arithmetic", "GPT-3.5"): {
        "executor, .*": (0.398, 0.196, 0.934, 0.152, 0.64),
    },
    (14, "spatial", "GPT-3.5"): {
        "solver_learner, 1-shot": (1, 1, 0, 0, 0, 0, 0),
        "solver_learner, 2-shot": (1, 1, 0, 0, 1, 0, 0),
        "solver_learner, 4-shot": (1, 1, 0, 0, 1, 0, 0),
        "solver_learner, 16-shot": (1, 1, 0, 0, 1, 0, 0),
    },
}


def _figures() -> Iterator[Quoted]:
    for (table, family, model), rows in _TABLES.items():
        for setting, values in rows.items():
            for variant, value in zip(_VARIANTS[family], values, strict=True):
                task = f"{family}_{variant}"
                yield Quoted(model, task, setting, "accuracy", value, f"Table {table}")


def _bars(name: str, title: str, *settings: str) -> Plot:
    def locate(model: str, task: str, setting: str, metric: str) -> tuple[str, str, str] | None:
        wanted = metric == "accuracy" and setting.startswith(settings)
        return (model, task, setting) if wanted else None

    return Plot(name, title, "", "accuracy", locate)


PAPER = Paper(
    "Cheng et al.",
    "They have questions and prompts of their own, and their executor ran correct code.",
    tuple(_figures()),
)
PLOTS = (
    _bars("deductive", "Deduction, as in the paper's Figure 3", "zero_shot", "with_mapping"),
    _bars(
        "inductive", "Induction, as in the paper's Figure 4", "solver_learner", "without_mapping"
    ),
    _bars(
        "inductive_against_deductive",
        "Induction against deduction, as in the paper's Figure 5",
        "solver_learner",
        "zero_shot",
    ),
)
