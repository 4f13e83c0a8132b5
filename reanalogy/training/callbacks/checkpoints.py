"""A run folder's checkpoints, and the validation losses that decide the best and the end."""

import math
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks.early_stopping import EarlyStoppingReason

from reanalogy.runs.checkpoints import has_plateaued
from reanalogy.runs.folder import BEST, LAST
from reanalogy.training.callbacks.steps import starts_step
from reanalogy.training.settings import TrainSettings


class RunCheckpoints(Callback):
    """Saves a step as the next begins, and adds `about` to every checkpoint, whoever saves it.

    `ModelCheckpoint` saves before the step's validation and log line, which a resume would then
    skip, and it forgets its best score when the folder is moved.
    """

    def __init__(
        self,
        folder: Path,
        settings: TrainSettings,
        about: dict[str, Any],
        val_losses: dict[int, float],
    ) -> None:
        self._folder = folder
        self._settings = settings
        self._about = about
        self._val_losses = val_losses

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._first_step = trainer.global_step
        for stopper in trainer.early_stopping_callbacks:  # an earlier launch's verdict is restored
            stopper.stopping_reason = EarlyStoppingReason.NOT_STOPPED

    def on_train_batch_start(
        self, trainer: Trainer, module: LightningModule, batch: Any, index: int
    ) -> None:
        if starts_step(trainer, index) and trainer.global_step > self._first_step:
            self._save(trainer, last=trainer.global_step % self._settings.checkpoint_every == 0)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking or _is_rehearsal(trainer):
            return
        loss = trainer.callback_metrics["val/loss"].item()
        is_best = loss < min(self._val_losses.values(), default=math.inf)
        self._val_losses[trainer.global_step] = loss
        if is_best:
            trainer.save_checkpoint(self._folder / BEST, weights_only=False)
        trainer.should_stop |= has_plateaued(self._val_losses, dict(self._settings.trainer))

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._save(trainer, last=True)

    def on_save_checkpoint(self, trainer: Trainer, module: LightningModule, contents: Any) -> None:
        stoppers = trainer.early_stopping_callbacks
        stopped = any(one.stopping_reason != EarlyStoppingReason.NOT_STOPPED for one in stoppers)
        contents.update(self._about, val_losses=self._val_losses)
        contents["stopped_early"] = stopped and trainer.should_stop

    def _save(self, trainer: Trainer, last: bool) -> None:
        if _is_rehearsal(trainer):
            return
        step, keep_every = trainer.global_step, self._settings.keep_every
        if keep_every and step % keep_every == 0:
            kept = LAST.with_name(f"step_{step:06d}.ckpt")
            trainer.save_checkpoint(self._folder / kept, weights_only=False)
        if last:
            trainer.save_checkpoint(self._folder / LAST, weights_only=False)


def _is_rehearsal(trainer: Any) -> bool:
    return bool(trainer.fast_dev_run)
