"""A progress bar in steps. Lightning's count batches in epochs, and flood a log file."""

from typing import Any

from lightning.pytorch import LightningModule, Trainer

from reanalogy.training.callbacks.steps import StepCallback
from reanalogy.utils.terminal import progress


class Progress(StepCallback):
    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        show = trainer.is_global_zero and not trainer.progress_bar_callback
        place = f"Training on {trainer.world_size} x {module.device.type}"
        self._bar = progress(
            place, trainer.max_steps, "steps", show=show, initial=trainer.global_step
        )

    def on_logged_step_end(self, trainer: Trainer, module: LightningModule) -> None:
        text = "loss {train/loss:.3f}, {speed/tokens_per_second:,.0f} tokens/s, "
        text += "data wait {speed/data_wait:.0%}"
        self._bar.set_postfix_str(text.format_map(trainer.callback_metrics), refresh=False)

    def on_step_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._bar.update()

    def on_train_end(self, *_: Any, **__: Any) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()

    on_exception = on_train_end
