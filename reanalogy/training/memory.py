"""Making a step fit in memory, and saying what to change when it doesn't."""

import ctypes
import math
import os
import platform

from reanalogy.errors import UserError
from reanalogy.runs.ranks import Ranks
from reanalogy.training.settings import TrainSettings


def accumulation(settings: TrainSettings, ranks: Ranks) -> int:
    """Forward passes in a step, on each rank: as many as asked for, or as the cap demands."""
    cap = settings.trainer.micro_batch_tokens or math.inf
    needed = math.ceil(settings.data.batch_tokens / ranks.size / cap)
    return max(settings.trainer.accumulate_grad_batches, needed)


def prompts_per_batch(settings: TrainSettings, ranks: Ranks) -> int:
    """For decoding in validation, where a prompt takes about the memory of 64 training tokens."""
    return max(_tokens_per_pass(settings, ranks) // 64, 32)


def advice(settings: TrainSettings, ranks: Ranks) -> str:
    tokens = _tokens_per_pass(settings, ranks)
    if tokens // 2 < 1024:  # a pass holds at least one whole row
        return "Choose a smaller backbone."
    return (
        f"A forward pass has {tokens:,} tokens. Set trainer.micro_batch_tokens={tokens // 2} or "
        "less, or raise trainer.accumulate_grad_batches; either leaves the run as it is."
    )


def require_room(settings: TrainSettings, ranks: Ranks) -> None:
    """Refuses what a CPU's memory can't hold, since the system would kill it without a word."""
    if ranks.device.type != "cpu" or not hasattr(os, "sysconf"):
        return
    shape, size = settings.backbone, 2 if "16" in str(settings.trainer.precision) else 4
    # Lower bounds, for one layer: weights with gradients and momentum, and saved activations.
    weights = 12 * shape.width * (4 * shape.width + 2 * shape.mlp_width)
    activations = size * _tokens_per_pass(settings, ranks) * (8 * shape.width + 2 * shape.mlp_width)
    needed = ranks.devices * shape.layers * (weights + activations)
    if needed > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        fix = advice(settings, ranks) if activations > weights else "Choose a smaller backbone."
        raise UserError(
            f"This needs over {needed / 1e9:,.0f} GB of memory, and the machine has "
            f"{memory / 1e9:,.0f}. {fix}"
        )


def keep_freed_memory() -> None:
    """Stops glibc from handing a step's tensors back to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, mallopt = -1, -3, ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**30)
        mallopt(mmap_threshold, 2**25)  # the most that it allows


def _tokens_per_pass(settings: TrainSettings, ranks: Ranks) -> int:
    return settings.data.batch_tokens // (ranks.size * accumulation(settings, ranks))
