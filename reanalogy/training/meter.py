"""Loss and speed. The device is waited for only when something is logged."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from lightning.pytorch.profilers import Profiler
from transformers import PreTrainedModel

from reanalogy.data import Batch
from reanalogy.data.vocabulary import PAD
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
        # This rank's loss, its real tokens, and the tokens that those attend to.
        self._counts = torch.zeros(3, dtype=torch.float64, device=self._ranks.device)
        self._sums: dict[str, float] = defaultdict(float)
        self._started = time.perf_counter()

    def start(self, action_name: str) -> None:
        if action_name.endswith(_FETCHING):
            self._sums["waited"] -= time.perf_counter()

    def stop(self, action_name: str) -> None:
        if action_name.endswith(_FETCHING):
            self._sums["waited"] += time.perf_counter()

    def batch_done(self, batch: Batch, summed_loss: torch.Tensor) -> None:
        lengths = (batch.tokens[:, 1:] != PAD).sum(1).double()
        self._counts += torch.stack([summed_loss, lengths.sum(), lengths.square().sum() / 2])

    def step_done(self, batch: Batch) -> None:
        self._sums["positions"] += batch.step_positions

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Validation and saving don't count as training."""
        start = time.perf_counter()
        yield
        self._started += time.perf_counter() - start

    def read(self) -> dict[str, float]:
        """All ranks must call this together."""
        sums = self._sums
        loss, tokens, attended = map(self._ranks.total, self._counts)
        seconds = time.perf_counter() - self._started
        reading = {
            "train/loss": loss / tokens,
            "speed/tokens_per_second": tokens / seconds,
            "speed/padding": 1 - tokens / sums["positions"],
            "speed/data_wait": sums["waited"] / seconds,
        }
        if self._ranks.device.type == "cuda":
            reading["speed/peak_memory_gb"] = torch.cuda.max_memory_allocated() / 1e9
        if self._peak:
            flops = tokens * self._flops_per_token + attended * self._flops_per_attended
            reading["speed/mfu"] = flops / seconds / self._peak / self._ranks.size
        self.reset()
        return reading
