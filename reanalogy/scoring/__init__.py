"""From rules to scores: episodes, methods, baselines, metrics and the report.

It knows a model only as a `Learner` (see `protocol`), and never imports torch.
"""

from reanalogy.scoring.baselines import template
from reanalogy.scoring.episodes import Episode, make_episodes
from reanalogy.scoring.grid import BASELINES, METHODS, Grid
from reanalogy.scoring.metrics import METRICS, Sample
from reanalogy.scoring.result_files import spreadsheet_safe
from reanalogy.scoring.results import Results
from reanalogy.scoring.sweep import sweep

__all__ = [
    "BASELINES",
    "METHODS",
    "METRICS",
    "Episode",
    "Grid",
    "Results",
    "Sample",
    "make_episodes",
    "spreadsheet_safe",
    "sweep",
    "template",
]
