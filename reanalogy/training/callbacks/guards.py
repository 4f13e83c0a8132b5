"""Callbacks that stop a run which would otherwise go wrong in silence."""

import inspect
import math
from copy import deepcopy
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from reanalogy.errors import Diverged, UserError
from reanalogy.models.backbones import checked
from reanalogy.models.module import LanguageModel
from reanalogy.training.callbacks.steps import StepCallback

# Without these, a run would lose its schedule, its clipping, its log or its checkpoints' format.
_HOOKS = {name for name in vars(LanguageModel) if name.startswith("on_")}
_HOOKS |= {"configure_callbacks", "training_step", "validation_step"}


class NanGuard(StepCallback):
    """Raises `Diverged` on a NaN or infinite loss, and before such weights can be saved."""

    def on_logged_step_end(self, trainer: Trainer, module: LightningModule) -> None:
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


class CheckCustomParts(Callback):
    """Refuses common mistakes in the user's own module, optimizer or scheduler."""

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        classes = type(module).mro()
        for cls in classes[: classes.index(LanguageModel)]:
            for name in vars(cls).keys() & _HOOKS:
                if name not in inspect.unwrap(vars(cls)[name]).__code__.co_names:
                    raise UserError(
                        f"{cls.__name__}.{name} must call super().{name}, which the run needs. "
                        "To change the loss, override loss(batch)."
                    )

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        optimizer, recipe = trainer.optimizers[0], module.recipe
        if not optimizer.param_groups:
            raise UserError("configure_optimizers must return an optimizer.")
        if not inspect.signature(optimizer.step).parameters:
            raise UserError("The optimizer's step must take a closure, and call it first.")
        if (recipe.optimizer or recipe.scheduler) and not hasattr(optimizer, "is_from_recipe"):
            raise UserError(
                "The module's configure_optimizers ignores optimizer._target_ and scheduler."
                "_target_. Remove those, or build on super().configure_optimizers()."
            )
        for config in trainer.lr_scheduler_configs:
            if (steps := getattr(config.scheduler, "total_steps", math.inf)) < trainer.max_steps:
                raise UserError(f"The scheduler ends at step {steps}. Lower trainer.max_steps.")

    def on_validation_start(self, trainer: Trainer, module: Any) -> None:
        if hasattr(module.backbone, "built_with"):
            # Weights that began at zero may have hidden that it sees ahead.
            checked(deepcopy(module.backbone).cpu())
