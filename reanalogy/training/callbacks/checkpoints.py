"""A run folder's checkpoints, and the validation losses that decide the best and the end."""

import math
import time
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks.early_stopping import EarlyStoppingReason

from reanalogy.models.checkpoint import has_plateaued
from reanalogy.models.checkpoint_io import AtomicCheckpointIO
from reanalogy.runs.folder import BEST, LAST, SAVED_STEP
from reanalogy.runs.ranks import Ranks
from reanalogy.training.callbacks.steps import ends_step, may_poll_ranks, starts_step
from reanalogy.training.run import Run


class RunCheckpoints(Callback):
    """Saves a step in the background as the next begins, by the step count and by the clock.

    It adds the run's metadata to every checkpoint, whoever saves it.
    `ModelCheckpoint` saves before the step's validation and log line, which a resume would then
    skip, and it forgets its best score when the folder is moved.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._settings = run.settings
        self._val_losses = run.val_losses
        self._best_is_due = self._last_is_due = False

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._first_step, self._last_saved_at = trainer.global_step, time.monotonic()
        for stopper in trainer.early_stopping_callbacks:  # an earlier launch's verdict is restored
            stopper.stopping_reason = EarlyStoppingReason.NOT_STOPPED

    def on_train_batch_start(
        self, trainer: Trainer, module: LightningModule, batch: Any, index: int
    ) -> None:
        if starts_step(trainer, index) and trainer.global_step > self._first_step:
            self._save_what_is_due(trainer, background=True)

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        if not ends_step(trainer, index):
            return
        every, minutes = self._settings.checkpoint_every, self._settings.checkpoint_minutes
        self._last_is_due = bool(every and trainer.global_step % every == 0)
        if minutes and may_poll_ranks(trainer):
            is_late = time.monotonic() - self._last_saved_at > 60 * minutes
            self._last_is_due |= any(Ranks.of(trainer).all_gather([is_late]))
        writer = trainer.strategy.checkpoint_io
        assert isinstance(writer, AtomicCheckpointIO)
        writer.poll()
        if step := writer.saved_step or self._first_step:
            module.log(SAVED_STEP, torch.tensor(step, dtype=torch.float64), rank_zero_only=True)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking or _is_fast_dev_run(trainer):
            return
        loss = trainer.callback_metrics["val/loss"].item()
        self._best_is_due = loss < min(self._val_losses.values(), default=math.inf)
        self._val_losses[trainer.global_step] = loss
        trainer.should_stop |= has_plateaued(self._val_losses, dict(self._settings.trainer))

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._last_is_due = True
        self._save_what_is_due(trainer, background=False)

    def on_save_checkpoint(self, trainer: Trainer, module: LightningModule, contents: Any) -> None:
        stoppers = trainer.early_stopping_callbacks
        stopped = any(one.stopping_reason != EarlyStoppingReason.NOT_STOPPED for one in stoppers)
        contents.update(self._run.checkpoint_keys, val_losses=self._val_losses)
        contents["stopped_early"] = stopped and trainer.should_stop

    def _save_what_is_due(self, trainer: Trainer, background: bool) -> None:
        """Write all files from one copy of the state, with `last.ckpt` after the others."""
        step, keep_every = trainer.global_step, self._settings.keep_every
        is_due = {
            BEST: self._best_is_due,
            LAST.with_name(f"step_{step:06d}.ckpt"): keep_every and step % keep_every == 0,
            LAST: self._last_is_due,
        }
        paths = [self._run.dir / name for name in is_due if is_due[name]]
        if paths and not _is_fast_dev_run(trainer):
            options = {"background": background, "more_paths": paths[1:]}
            trainer.save_checkpoint(paths[0], weights_only=False, storage_options=options)
        if self._last_is_due:
            self._last_saved_at = time.monotonic()
        self._best_is_due = self._last_is_due = False


def _is_fast_dev_run(trainer: Any) -> bool:
    return bool(trainer.fast_dev_run)
