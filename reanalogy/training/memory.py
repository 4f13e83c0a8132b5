"""Making a step fit in memory, and saying what to change when it doesn't."""

import math
import os

from reanalogy.errors import UserError
from reanalogy.runs.ranks import Ranks
from reanalogy.training.settings import BackboneSettings, TrainerSettings

_SMALLER_BACKBONE = "Choose a smaller backbone."


class MicroBatches:
    """How a rank's share of a step is split into forward passes."""

    def __init__(self, batch_tokens: int, settings: TrainerSettings, ranks: Ranks) -> None:
        needed = math.ceil(batch_tokens / ranks.size / (settings.micro_batch_tokens or math.inf))
        self.count = max(settings.accumulate_grad_batches, needed)
        self.tokens = batch_tokens // (ranks.size * self.count)
        # To decode at once in validation. A prompt takes about the memory of 64 training tokens.
        self.prompts = max(self.tokens // 64, 32)
        self._bytes_per_value = 2 if "16" in str(settings.precision) else 4
        self._ranks = ranks

    @property
    def advice(self) -> str:
        """What to change after running out of memory."""
        if self.tokens // 2 < 1024:  # a pass holds at least one full row
            return _SMALLER_BACKBONE
        return (
            f"A forward pass has {self.tokens:,} tokens. Set trainer.micro_batch_tokens="
            f"{self.tokens // 2} or less, or raise trainer.accumulate_grad_batches; either leaves "
            "the run as it is."
        )

    def require_room(self, shape: BackboneSettings) -> None:
        """Refuse what a CPU's memory can't hold, since the system would kill it without a word."""
        if self._ranks.device.type != "cpu" or shape.target or not hasattr(os, "sysconf"):
            return
        # Lower bounds, for one layer: weights with gradients and momentum, and saved activations.
        weights = 12 * shape.width * (4 * shape.width + 2 * shape.mlp_width)
        activations = self._bytes_per_value * self.tokens * (8 * shape.width + 2 * shape.mlp_width)
        needed = self._ranks.devices * shape.layers * (weights + activations)
        if needed > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
            fix = self.advice if activations > weights else _SMALLER_BACKBONE
            raise UserError(
                f"This needs over {needed / 1e9:,.0f} GB of memory, and the machine has "
                f"{memory / 1e9:,.0f}. {fix}"
            )
