"""Keeps each module that has moved importable at its old path."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_INDUCTION = ("", ".choosing", ".drafts", ".drawing", ".inferring", ".verifying")
_REPORTING = "breakdowns cells figures intervals pages report result_files results tables"

# Old path to new, both within `reanalogy`.
MOVED = {
    "cli.suite": "evaluation.suites",
    **{f"models.induction{name}": f"induction{name}" for name in _INDUCTION},
    "models.induction.disguise": "induction.inferring",  # which took over its job
    "models.induction.proposing": "models.beam_search",
    "models.local_llm": "llms.local",
    "models.openai_llm": "llms.openai",
    "rules.threads": "rules.nfa",
    **{f"scoring.{name}": f"reporting.{name}" for name in _REPORTING.split()},
    "suites.arrows": "suites.markup",
    "suites.cache": "llms.cache",
    "suites.llm": "llms.protocol",
    "suites.results": "reporting.results",
    "training.checkpoints": "runs.checkpoints",
    "training.evaluate": "evaluation.evaluate",
    "training.meter": "training.callbacks.speed",
    "training.ranks": "runs.ranks",
    "training.run_folder": "runs.folder",
    "training.signals": "training.callbacks.stop",
    "training.supervisor": "training.callbacks",
    "training.tracking": "runs.tracking",
    "training.validation": "training.callbacks.fact_score",
}


class MovedModules:
    """A finder and loader for `sys.meta_path`. The old path gives the very module of the new."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, path = name.partition(".")[::2]
        moved = package == "reanalogy" and path in MOVED
        return ModuleSpec(name, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new_path = MOVED[module.__name__.removeprefix("reanalogy.")]
        sys.modules[module.__name__] = import_module(f"reanalogy.{new_path}")
