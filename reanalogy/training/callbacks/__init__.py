"""Our own behaviour during training, as callbacks.

`CoordinatedStop`, `FactScore`, `NanGuard` and `SpeedMeter` work under any `Trainer`.
"""

from reanalogy.training.callbacks.checkpoints import RunCheckpoints
from reanalogy.training.callbacks.fact_score import FactScore
from reanalogy.training.callbacks.guards import CheckCustomParts, NanGuard
from reanalogy.training.callbacks.progress import Progress
from reanalogy.training.callbacks.speed import SpeedMeter
from reanalogy.training.callbacks.stop import CoordinatedStop

__all__ = [
    "CheckCustomParts",
    "CoordinatedStop",
    "FactScore",
    "NanGuard",
    "Progress",
    "RunCheckpoints",
    "SpeedMeter",
]
