"""Callback hooks for optimizer steps. Lightning's own fire on every micro-batch."""

from typing import Any

from lightning.pytorch import Callback, Trainer

from reanalogy.models.lightning_internals import is_logged

_STEPS_BETWEEN_POLLS = 10  # asking the other ranks anything makes a GPU wait


class StepCallback(Callback):
    def on_step_start(self, trainer: Trainer, module: Any) -> None:
        """Run before a step's first micro-batch."""

    def on_step_end(self, trainer: Trainer, module: Any) -> None:
        """Run after the optimizer's step, and before its log line and validation."""

    def on_logged_step_end(self, trainer: Trainer, module: Any) -> None:
        """Run after `on_step_end`, if a log line is due. Only this should wait for the device."""

    def on_train_batch_start(self, trainer: Trainer, module: Any, batch: Any, index: int) -> None:
        if index % trainer.accumulate_grad_batches == 0:
            self.on_step_start(trainer, module)

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, outputs: Any, batch: Any, index: int
    ) -> None:
        if (index + 1) % trainer.accumulate_grad_batches == 0:
            self.on_step_end(trainer, module)
            if is_logged(trainer, trainer.global_step) or trainer.should_stop:
                self.on_logged_step_end(trainer, module)


def may_poll_ranks(trainer: Trainer) -> bool:
    return trainer.world_size == 1 or trainer.global_step % _STEPS_BETWEEN_POLLS == 0
