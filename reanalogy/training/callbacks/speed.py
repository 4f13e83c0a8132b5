"""Tokens, FLOPs and speed. The device is waited for only on a step that is logged."""

import time
from collections import defaultdict
from typing import Any

import torch
from lightning.pytorch import Trainer

from reanalogy.runs.ranks import Ranks
from reanalogy.training.callbacks.steps import StepCallback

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


class SpeedMeter(StepCallback):
    """Logs a `LanguageModel`'s totals, and its speed since the last log line.

    It times three phases: computing, waiting for data, and paused to validate or save.
    """

    def on_fit_start(self, trainer: Trainer, module: Any) -> None:
        self._phase, self._phase_start = "paused", time.perf_counter()
        self._window: dict[str, float] = defaultdict(float)  # seconds by phase, since the last line
        self._launch: dict[str, float] = defaultdict(float)  # the same, since the first step
        self._totals, self._positions = module.totals(), 0

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._first_step = trainer.global_step + 1
        self._enter("waiting")

    def on_train_batch_start(self, trainer: Trainer, module: Any, batch: Any, index: int) -> None:
        self._enter("computing")
        if batch.rules != [""]:  # which is a filler
            self._positions += sum(tokens[:, 1:].numel() for tokens in batch.shards())

    def on_train_batch_end(self, *arguments: Any, **keywords: Any) -> None:
        super().on_train_batch_end(*arguments, **keywords)
        self._enter("waiting")

    def on_step_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.global_step == self._first_step:  # leave out compiling
            self._enter("computing")
            self._launch.clear()

    def on_validation_start(self, *_: Any, **__: Any) -> None:
        if hasattr(self, "_phase"):  # not in `trainer.validate`
            self._enter("paused")

    on_save_checkpoint = on_validation_start

    def on_logged_step_end(self, trainer: Trainer, module: Any) -> None:
        totals = module.totals()  # waits for the device
        self._enter("computing")
        seconds = self._window["computing"] + self._window["waiting"]
        tokens, flops = (now - then for now, then in zip(totals, self._totals, strict=True))
        metrics = {
            "train/tokens": totals[0],
            "train/flops": float(totals[1]),
            "speed/tokens_per_second": tokens / seconds,
            "speed/padding": 1 - tokens / sum(Ranks.of(trainer).all_gather([self._positions])),
            "speed/data_wait": self._window["waiting"] / seconds,
            "speed/training_share": self.training_share(),
        }
        if module.device.type == "cuda":
            metrics["speed/peak_memory_gb"] = torch.cuda.max_memory_allocated() / 1e9
        if peak := peak_flops(module.device):
            metrics["speed/mfu"] = flops / seconds / peak / trainer.world_size
        for name, value in metrics.items():
            module.log(name, torch.tensor(value, dtype=torch.float64))
        self._totals, self._positions = totals, 0
        self._window.clear()

    def training_share(self) -> float:
        """Return the share of this launch's time, since its first step, that wasn't paused."""
        self._enter(self._phase)
        return 1 - self._launch["paused"] / (sum(self._launch.values()) or 1)

    def _enter(self, phase: str) -> None:
        """Add the time since the last call to the phase that is ending."""
        now = time.perf_counter()
        for seconds in (self._window, self._launch):
            seconds[self._phase] += now - self._phase_start
        self._phase, self._phase_start = phase, now
