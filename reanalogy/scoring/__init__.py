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
    "sweep",
    "template",
]


def __getattr__(name: str) -> Any:
    """Import `Results` on first use, since it needs pandas and builds on this package."""
    if name != "Results":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("reanalogy.reporting.results").Results
