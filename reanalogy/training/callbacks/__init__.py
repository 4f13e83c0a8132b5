"""Our own behaviour during training, as callbacks. These four work under any `Trainer`."""

from reanalogy.training.callbacks.fact_score import FactScore
from reanalogy.training.callbacks.nan_guard import NanGuard
from reanalogy.training.callbacks.speed import SpeedMeter
from reanalogy.training.callbacks.stop import CoordinatedStop

__all__ = ["CoordinatedStop", "FactScore", "NanGuard", "SpeedMeter"]
