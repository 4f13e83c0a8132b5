"""A loss of your own: cross-entropy with label smoothing.

python train.py +model._target_=examples.loss.LabelSmoothing +model.smoothing=0.05
"""

from typing import Any

from torch import Tensor
from torch.nn import functional

from reanalogy.data import Batch
from reanalogy.data.vocabulary import PAD
from reanalogy.models.module import LanguageModel


class LabelSmoothing(LanguageModel):
    def __init__(self, *args: Any, smoothing: float = 0.1, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.smoothing = smoothing

    def loss(self, batch: Batch) -> Tensor:
        logits = self(batch.tokens[:, :-1])  # (rows, width - 1, 256)
        return functional.cross_entropy(
            logits.flatten(0, 1).float(),
            batch.tokens[:, 1:].flatten(),
            ignore_index=PAD,
            label_smoothing=self.smoothing,
            reduction="sum",  # the trainer divides by the step's real tokens
        )
