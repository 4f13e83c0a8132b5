"""A run folder's checkpoints, and the validation losses that decide the best and the end."""

import time
from typing import Any

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks.early_stopping import EarlyStoppingReason

from reanalogy.models.checkpoint import has_plateaued
from reanalogy.models.checkpoint_io import AtomicCheckpointIO
from reanalogy.runs.folder import BEST, LAST, SAVED_STEP
from reanalogy.runs.ranks import Ranks
from reanalogy.training.callbacks.steps import StepCallback, may_poll_ranks
from reanalogy.training.run import Run


class RunCheckpoints(StepCallback):
    """Saves each step that is due, by its number or by the clock, as the next step begins.

    It adds the run's metadata to every checkpoint, whoever saves it.
    `ModelCheckpoint` saves before the step's validation and log line, which a resume would then
    skip, and it forgets its best score when the folder is moved.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._settings = run.settings
        self._val_losses = run.val_losses

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._first_step, self._last_saved_at = trainer.global_step, time.monotonic()
        for stopper in trainer.early_stopping_callbacks:  # a resume restores the old reason
            stopper.stopping_reason = EarlyStoppingReason.NOT_STOPPED

    def on_step_start(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.global_step == self._first_step:
            return
        every, minutes = self._settings.checkpoint_every, self._settings.checkpoint_minutes
        is_due = bool(every and trainer.global_step % every == 0)
        if minutes and may_poll_ranks(trainer):
            is_late = time.monotonic() - self._last_saved_at > 60 * minutes
            is_due |= any(Ranks.of(trainer).all_gather([is_late]))
        self._save(trainer, last_is_due=is_due, background=True)

    def on_step_end(self, trainer: Trainer, module: LightningModule) -> None:
        writer = trainer.strategy.checkpoint_io
        assert isinstance(writer, AtomicCheckpointIO)
        writer.poll()
        if step := writer.saved_step or self._first_step:
            module.log(SAVED_STEP, torch.tensor(step, dtype=torch.float64), rank_zero_only=True)

    def on_validation_end(self, trainer: Any, module: LightningModule) -> None:
        if trainer.sanity_checking or trainer.fast_dev_run:
            return
        self._val_losses[trainer.global_step] = trainer.callback_metrics["val/loss"].item()
        trainer.should_stop |= has_plateaued(self._val_losses, dict(self._settings.trainer))

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._save(trainer, last_is_due=True, background=False)

    def on_save_checkpoint(self, trainer: Trainer, module: LightningModule, contents: Any) -> None:
        stoppers = trainer.early_stopping_callbacks
        stopped = any(one.stopping_reason != EarlyStoppingReason.NOT_STOPPED for one in stoppers)
        contents.update(self._run.checkpoint_keys, val_losses=self._val_losses)
        contents["stopped_early"] = stopped and trainer.should_stop

    def _save(self, trainer: Any, last_is_due: bool, background: bool) -> None:
        """Write the files that are due from one copy of the state, with `last.ckpt` last."""
        step, keep_every = trainer.global_step, self._settings.keep_every
        best_step = min(self._val_losses, key=self._val_losses.__getitem__, default=None)
        is_due = {
            BEST: step == best_step,
            LAST.with_name(f"step_{step:06d}.ckpt"): keep_every and step % keep_every == 0,
            LAST: last_is_due,
        }
        paths = [self._run.dir / name for name in is_due if is_due[name]]
        if paths and not trainer.fast_dev_run:
            options = {"background": background, "more_paths": paths[1:]}
            trainer.save_checkpoint(paths[0], weights_only=False, storage_options=options)
        if last_is_due:
            self._last_saved_at = time.monotonic()
