"""What happens between steps: logging, validating, saving and stopping, in that order."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from reanalogy.errors import UserError
from reanalogy.models.module import LanguageModel
from reanalogy.scoring import Sample
from reanalogy.terminal import notice, progress, visible
from reanalogy.training.checkpoints import BEST, LAST
from reanalogy.training.meter import Meter
from reanalogy.training.ranks import Ranks
from reanalogy.training.settings import TrainerSettings, TrainSettings
from reanalogy.training.signals import StopRequests
from reanalogy.training.tracking import Tracker
from reanalogy.training.validation import Validation

_STEPS_BETWEEN_POLLS = 10  # asking the other ranks whether to stop makes a GPU wait
_SAMPLES_SHOWN, _SAMPLES_LOGGED = 3, 32


def has_plateaued(val_losses: dict[int, float], limits: TrainerSettings) -> bool:
    """Whether the last `patience` scheduled validations all failed to beat the best before them."""
    losses = [loss for step, loss in val_losses.items() if step % limits.val_check_interval == 0]
    if not (limits.patience and losses):
        return False
    return losses.index(min(losses)) < len(losses) - limits.patience


class Supervisor(Callback):
    """Counts in optimizer steps throughout, so that accumulation moves nothing."""

    def __init__(
        self,
        module: LanguageModel,
        settings: TrainSettings,
        ranks: Ranks,
        tracker: Tracker,
        validation: Validation,
        val_losses: dict[int, float],
        save: Callable[[Path], None],
        stop_requests: StopRequests,
    ) -> None:
        self.stopped_by = 0  # a signal's number
        self._module = module
        self._settings = settings
        self._ranks = ranks
        self._tracker = tracker
        self._validation = validation
        self._val_losses = val_losses
        self._save = save
        self._stop_requests = stop_requests
        self.meter = Meter(module.backbone, ranks)
        self._deadline = time.monotonic() + settings.trainer.max_seconds

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        steps = self._settings.trainer.max_steps
        first = self._module.first_step
        self._bar = progress("Training", steps, "steps", show=self._ranks.leads, initial=first)
        self.meter.reset()

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        self.meter.batch_done(batch, outputs["summed_loss"])
        if (batch_idx + 1) % trainer.accumulate_grad_batches == 0:
            self.meter.step_done(batch)
            self._bar.update()
            trainer.should_stop = self._between_steps(self._module.steps_done)

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self._bar.close()

    def on_exception(self, *_: Any, **__: Any) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()

    def _between_steps(self, step: int) -> bool:
        """Returns whether this is the launch's last step."""
        limits = self._settings.trainer
        self.stopped_by, out_of_time = self._poll(step)
        ending = out_of_time or step == limits.max_steps
        validating = self._validation.size > 0 and (ending or step % limits.val_check_interval == 0)
        saving = ending or self.stopped_by > 0 or step % self._settings.checkpoint_every == 0
        if validating or saving or step % limits.log_every_n_steps == 0:
            self._log(step)
        if not (validating or saving):
            return False
        with self.meter.paused():
            weights = torch.nn.utils.get_total_norm(list(self._module.parameters()))
            self._require_finite(weights.item(), step)
            if validating:
                self._validate(step)
            plateaued = has_plateaued(self._val_losses, limits)
            if saving or plateaued:
                self._save(LAST)
        return ending or plateaued or self.stopped_by > 0

    def _poll(self, step: int) -> tuple[int, bool]:
        """The signal that any rank has received, or 0; and whether any is out of time."""
        if self._ranks.size > 1 and step % _STEPS_BETWEEN_POLLS:
            return 0, False
        mine = self._stop_requests.received, time.monotonic() > self._deadline
        signals, late = zip(*self._ranks.gather([mine]), strict=True)
        return max(signals), any(late)

    def _log(self, step: int) -> None:
        metrics = self.meter.read() | {
            "train/gradient_norm": self._module.gradient_norm.item(),
            "train/lr": self._module.recipe.lr_at(step - 1, self._module.max_steps),
        }
        self._require_finite(metrics["train/loss"] + metrics["train/gradient_norm"], step)
        self._tracker.log(step, metrics)
        self._bar.set_postfix_str(
            f"loss {metrics['train/loss']:.3f}, "
            f"{metrics['speed/tokens_per_second']:,.0f} tokens/s, "
            f"data wait {metrics['speed/data_wait']:.0%}",
            refresh=False,
        )

    def _validate(self, step: int) -> None:
        metrics, samples = self._validation.run(self._module.backbone)
        self._require_finite(metrics["val/loss"], step)
        is_best = metrics["val/loss"] < min(self._val_losses.values(), default=math.inf)
        self._val_losses[step] = metrics["val/loss"]
        if is_best:
            self._save(BEST)
        samples = [sample for sample in samples if sample.method == "iil"] or samples
        self._tracker.log(step, metrics)
        self._tracker.log_table("val/samples", list(map(_as_row, samples[:_SAMPLES_LOGGED])))
        if self._ranks.leads:
            notice(_summary(step, metrics, samples[:_SAMPLES_SHOWN]))

    def _require_finite(self, value: float, step: int) -> None:
        if not math.isfinite(value):
            raise UserError(
                f"The loss or the weights turned NaN or infinite by step {step}. Checkpoints from "
                "before that are untouched. Lower optimizer.lr, in a new run_dir."
            )


def _as_row(sample: Sample) -> dict[str, Any]:
    columns = ("rule", "facts", "inferred_rule", "fact", "verdict")
    return {column: getattr(sample, column) for column in columns}


def _summary(step: int, metrics: dict[str, float], samples: list[Sample]) -> str:
    scores = [
        f"{method} {metrics[f'val/{method}/fact_score']:.2f} "
        f"(novel {metrics[f'val/{method}/novel_fact_score']:.2f})"
        for method in ("direct", "iil")
        if f"val/{method}/fact_score" in metrics
    ]
    lines = [f"Step {step}: val loss {metrics['val/loss']:.3f}, Fact Score {', '.join(scores)}"]
    for sample in samples:
        guess = sample.inferred_rule if sample.method == "iil" else sample.fact
        lines.append(visible(f"  rule {sample.rule}   model {guess or '(nothing usable)'}"))
    return "\n".join(lines)
