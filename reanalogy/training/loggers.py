"""The Lightning loggers that every run has: `metrics.jsonl`, and W&B if it is on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities import rank_zero_only

from reanalogy.runs.tracking import Tracker, append_metrics


class _RunLogger(Logger):
    """The run folder already has a name, and its record has the settings."""

    name = ""
    version = ""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    @property
    def save_dir(self) -> str:
        return str(self._folder)

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        pass


class JsonlLogger(_RunLogger):
    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        append_metrics(self._folder, step or 0, metrics)


class TrackerLogger(_RunLogger):
    """Unlike `WandbLogger`, it outlives any failure of W&B. `experiment` is W&B's run, or None."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.tracker = Tracker()

    @property
    def experiment(self) -> Any:
        return self.tracker.run

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.tracker.log(step or 0, metrics)

    def log_table(self, key: str, columns: list[str], data: list[list[Any]]) -> None:
        self.tracker.log_cells(key, columns, data)
