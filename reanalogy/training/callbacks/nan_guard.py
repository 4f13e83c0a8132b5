"""Stopping a run that has diverged."""

from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from reanalogy.errors import Diverged
from reanalogy.training.callbacks.steps import ends_logged_step


class NanGuard(Callback):
    """Raises once a logged loss isn't finite, and before weights that aren't can be saved."""

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        if ends_logged_step(trainer, index):  # only then, since it waits for the device
            _require_finite(trainer, trainer.callback_metrics.get("train/loss"))

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        _require_finite(trainer, torch.nn.utils.get_total_norm(list(module.parameters())))

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        _require_finite(trainer, trainer.callback_metrics.get("val/loss"))

    def on_save_checkpoint(self, trainer: Trainer, module: LightningModule, _: Any) -> None:
        self.on_validation_start(trainer, module)


def _require_finite(trainer: Trainer, value: torch.Tensor | None) -> None:
    if value is not None and not value.isfinite():
        raise Diverged(
            f"The loss or the weights turned NaN or infinite by step {trainer.global_step}. "
            "Checkpoints from before that are untouched. Lower optimizer.lr, in a new run_dir."
        )
