"""From rules to scores: episodes, methods, baselines and metrics.

It knows a model only as a `Learner` (see `protocol`), and never imports torch.
"""

from importlib import import_module
from typing import Any

from reanalogy.scoring.baselines import template
from reanalogy.scoring.episodes import Episode, make_episodes
from reanalogy.scoring.grid import Grid
from reanalogy.scoring.methods import BASELINES, METHODS, Method
from reanalogy.scoring.metrics import METRICS, Sample
from reanalogy.scoring.sweep import sweep

__all__ = [
    "BASELINES",
    "METHODS",
    "METRICS",
    "Episode",
    "Grid",
    "Method",
    "Results",
    "Sample",
    "make_episodes",
    "spreadsheet_safe",
    "sweep",
    "template",
]


def __getattr__(name: str) -> Any:
    """Two of those names are `reporting`'s, which builds on this package, so they load on use."""
    homes = {"Results": "results", "spreadsheet_safe": "result_files"}
    if name not in homes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"reanalogy.reporting.{homes[name]}"), name)
