"""Our callbacks. All but `RunCheckpoints` and `Progress` work under any `Trainer`."""

from reanalogy.training.callbacks.checkpoints import RunCheckpoints
from reanalogy.training.callbacks.fact_score import FactScore
from reanalogy.training.callbacks.guards import NanGuard
from reanalogy.training.callbacks.progress import Progress
from reanalogy.training.callbacks.speed import SpeedMeter
from reanalogy.training.callbacks.stop import CoordinatedStop

__all__ = ["CoordinatedStop", "FactScore", "NanGuard", "Progress", "RunCheckpoints", "SpeedMeter"]
