"""Tokens, FLOPs and speed. The device is waited for only on a step that is logged."""

import time
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer

from reanalogy.runs.ranks import Ranks
from reanalogy.training.callbacks.steps import ends_logged_step, ends_step

# Dense bf16 operations a second, from NVIDIA's data sheets. The first name found applies.
_PEAK_FLOPS = {
    "H100 PCIe": 756e12,
    "H100 NVL": 835e12,
    "H200 NVL": 835e12,
    "H100": 989e12,
    "H200": 989e12,
    "A100": 312e12,
}


def peak_flops(device: torch.device) -> float | None:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else ""
    return next((peak for model, peak in _PEAK_FLOPS.items() if model in name), None)


class SpeedMeter(Callback):
    """Logs a `LanguageModel`'s totals, and its speed since the last log line.

    Validation and saving don't count towards the speed, but against `training_share`. The rest of
    the time between batches is the data wait.
    """

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._gap_start: float | None = time.perf_counter()
        self._pause_start: float | None = None
        self._first_step_end: float | None = None  # so that compiling is left out
        self._paused = 0.0
        self._begin_window(module.totals())

    @property
    def training_share(self) -> float:
        """Of this launch's wall-clock time since its first step."""
        now = time.perf_counter()
        paused = self._paused + now - (self._pause_start or now)
        return 1 - paused / (now - self._first_step_end) if self._first_step_end else 1.0

    def on_train_batch_start(self, *_: Any, **__: Any) -> None:
        now = time.perf_counter()
        self._pause(now)
        if self._pause_start is not None:
            self._window_start += now - self._pause_start
            self._paused += now - self._pause_start
        self._pause_start = None

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, outputs: Any, batch: Any, index: int
    ) -> None:
        if batch.rules != [""]:  # which is a filler
            self._positions += sum(tokens[:, 1:].numel() for tokens in batch.shards())
        if ends_logged_step(trainer, index):
            for name, value in self._reading(trainer, module).items():
                module.log(name, torch.tensor(value, dtype=torch.float64))
        self._gap_start = time.perf_counter()
        if self._first_step_end is None and ends_step(trainer, index):
            self._first_step_end = self._gap_start

    def on_validation_start(self, *_: Any, **__: Any) -> None:
        if hasattr(self, "_gap_start"):  # a sanity check comes before training
            self._pause(time.perf_counter())

    on_save_checkpoint = on_validation_start

    def _pause(self, now: float) -> None:
        if self._gap_start is not None:
            self._waited += now - self._gap_start
            self._gap_start, self._pause_start = None, now

    def _reading(self, trainer: Trainer, module: Any) -> dict[str, float]:
        totals = module.totals()
        seconds = time.perf_counter() - self._window_start
        tokens, flops = (now - then for now, then in zip(totals, self._totals, strict=True))
        positions = sum(Ranks.of(trainer).all_gather([self._positions]))
        reading = {
            "train/tokens": totals[0],
            "train/flops": float(totals[1]),
            "speed/tokens_per_second": tokens / seconds,
            "speed/padding": 1 - tokens / positions,
            "speed/data_wait": self._waited / seconds,
            "speed/training_share": self.training_share,
        }
        if module.device.type == "cuda":
            reading["speed/peak_memory_gb"] = torch.cuda.max_memory_allocated() / 1e9
        if peak := peak_flops(module.device):
            reading["speed/mfu"] = flops / seconds / peak / trainer.world_size
        self._begin_window(totals)
        return reading

    def _begin_window(self, totals: tuple[int, int]) -> None:
        self._totals, self._positions, self._waited = totals, 0, 0.0
        self._window_start = time.perf_counter()
