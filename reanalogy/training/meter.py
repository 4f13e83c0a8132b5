"""Loss and speed. The device is waited for only when something is logged."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from lightning.pytorch.profilers import Profiler
from transformers import PreTrainedModel

from reanalogy.data import Batch
from reanalogy.models.backbones import training_flops
from reanalogy.training.ranks import Ranks

_FETCHING = "train_dataloader_next"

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


class Meter(Profiler):
    """Adds up the steps since the last reading. As Lightning's profiler, it times the loader."""

    def __init__(self, backbone: PreTrainedModel, ranks: Ranks) -> None:
        super().__init__()
        self._ranks = ranks
        self._flops_per_token, self._flops_per_attended = training_flops(backbone)
        self._peak = peak_flops(ranks.device)
        self.reset()

    def reset(self) -> None:
        self._loss = torch.zeros((), device=self._ranks.device)
        self._sums: dict[str, float] = defaultdict(float)
        self._started = time.perf_counter()

    def start(self, action_name: str) -> None:
        if action_name.endswith(_FETCHING):
            self._sums["waited"] -= time.perf_counter()

    def stop(self, action_name: str) -> None:
        if action_name.endswith(_FETCHING):
            self._sums["waited"] += time.perf_counter()

    def batch_done(self, summed_loss: torch.Tensor) -> None:
        self._loss += summed_loss

    def step_done(self, batch: Batch) -> None:
        real_length = batch.step_targets / batch.step_positions * (batch.tokens.shape[1] - 1)
        per_token = self._flops_per_token + self._flops_per_attended * real_length / 2
        self._sums["tokens"] += batch.step_targets
        self._sums["positions"] += batch.step_positions
        self._sums["flops"] += batch.step_targets * per_token

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Validation and saving don't count as training."""
        start = time.perf_counter()
        yield
        self._started += time.perf_counter() - start

    def read(self) -> dict[str, float]:
        """All ranks must call this together."""
        sums = self._sums
        loss = self._ranks.total(self._loss) / sums["tokens"]
        seconds = time.perf_counter() - self._started
        reading = {
            "train/loss": loss,
            "speed/tokens_per_second": sums["tokens"] / seconds,
            "speed/padding": 1 - sums["tokens"] / sums["positions"],
            "speed/data_wait": sums["waited"] / seconds,
        }
        if self._ranks.device.type == "cuda":
            reading["speed/peak_memory_gb"] = torch.cuda.max_memory_allocated() / 1e9
        if self._peak:
            reading["speed/mfu"] = sums["flops"] / seconds / self._peak / self._ranks.size
        self.reset()
        return reading
