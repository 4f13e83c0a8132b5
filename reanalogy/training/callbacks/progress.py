"""A progress bar in steps. Lightning's count batches in epochs, and flood a log file."""

from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from reanalogy.training.callbacks.steps import ends_logged_step
from reanalogy.utils.terminal import progress


class Progress(Callback):
    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        show = trainer.is_global_zero and not trainer.progress_bar_callback
        place = f"Training on {trainer.world_size} x {module.device.type}"
        self._bar = progress(
            place, trainer.max_steps, "steps", show=show, initial=trainer.global_step
        )

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        if ends_logged_step(trainer, index):
            text = "loss {train/loss:.3f}, {speed/tokens_per_second:,.0f} tokens/s, "
            text += "data wait {speed/data_wait:.0%}"
            self._bar.set_postfix_str(text.format_map(trainer.callback_metrics), refresh=False)
        self._bar.update(trainer.global_step - self._bar.n)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()

    on_exception = on_train_end
