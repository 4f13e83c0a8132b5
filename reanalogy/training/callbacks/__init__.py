"""Our own behaviour during training, as callbacks. All but two work under any `Trainer`.

`RunCheckpoints` and `Progress` need a run of `reanalogy train`.
"""

from reanalogy.training.callbacks.checkpoints import RunCheckpoints
from reanalogy.training.callbacks.fact_score import FactScore
from reanalogy.training.callbacks.nan_guard import NanGuard
from reanalogy.training.callbacks.progress import Progress
from reanalogy.training.callbacks.speed import SpeedMeter
from reanalogy.training.callbacks.stop import CoordinatedStop

__all__ = ["CoordinatedStop", "FactScore", "NanGuard", "Progress", "RunCheckpoints", "SpeedMeter"]
