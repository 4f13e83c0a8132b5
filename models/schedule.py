"""The learning rate: linear warm-up and decay, unless the user brings a schedule."""

import math
from typing import Any

from lightning.pytorch import Callback, Trainer

from reanalogy.errors import UserError
from reanalogy.models.optimizers import Recipe


def lr_factor(recipe: Recipe, step: int, last_step: int) -> float:
    """Return the share of the peak learning rate to use at `step`, counting from 0."""
    warmup = (step + 1) / (recipe.warmup_steps + 1)
    decay = (last_step - step) / max(recipe.decay_share * last_step, 1)
    return max(min(warmup, 1, decay), 0)


class LearningRateSchedule(Callback):
    """Sets the rate by `lr_factor`. Every `LanguageModel` adds this callback to its `Trainer`.

    It is no `LRScheduler`, since it must have no state: raising `max_steps` at a resume has to
    change the very next rate. A user's own scheduler or `configure_optimizers` turns it off.
    """

    def on_fit_start(self, trainer: Trainer, module: Any) -> None:
        optimizer, schedulers = trainer.optimizers[0], trainer.lr_scheduler_configs
        self._is_on = hasattr(optimizer, "is_from_recipe") and not schedulers
        # Read now, as a resume is about to load the rates of its last step.
        self._peaks = [group["lr"] for group in optimizer.param_groups]
        if self._is_on and trainer.max_steps > module.max_steps:
            raise UserError(
                f"The learning rate would be zero from step {module.max_steps}. "
                f"Give LanguageModel max_steps={trainer.max_steps}, as the Trainer has."
            )
        for config in schedulers if module.is_one_epoch else ():
            if config.reduce_on_plateau or config.frequency != 1:
                raise UserError(
                    "A scheduler is stepped once a step, with no metric, so that a run resumes "
                    "exactly. Choose one that follows the step, and leave its frequency at 1."
                )
            config.interval = "step"  # Lightning's default is "epoch", which would never come

    def on_train_start(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if not self._is_on:
            return
        step, last_step = trainer.global_step, module.max_steps
        if module.max_tokens and (tokens := int(module.counts[0])):
            last_step = min(last_step, math.ceil(module.max_tokens * step / tokens))
        for group, peak in zip(trainer.optimizers[0].param_groups, self._peaks, strict=True):
            group["lr"] = peak * lr_factor(module.recipe, step, last_step)

    on_train_batch_end = on_train_start  # type: ignore[assignment]
