"""A training step. GPT and ReGPT differ only in their data, so one module serves both."""

from typing import Any

import torch
from lightning.pytorch import LightningModule
from transformers import PreTrainedModel

from reanalogy.data import Batch
from reanalogy.data.vocabulary import PAD
from reanalogy.models.backbones import summed_loss
from reanalogy.models.optimizers import Recipe
from reanalogy.seeds import stable_seed


class LanguageModel(LightningModule):
    """Nothing here depends on earlier steps but through the weights and the optimizer."""

    def __init__(
        self, backbone: PreTrainedModel, recipe: Recipe, *, seed: int, max_steps: int, clip: float
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.recipe = recipe
        self.seed = seed
        self.max_steps = max_steps
        self.clip = clip
        self.first_step = 0
        self.gradient_norm = torch.zeros(())
        self._counted: list[torch.Tensor] = []  # the real targets in each part of this step
        self._step_targets = 1
        self._optimizer_state: dict[str, Any] | None = None

    def resume(self, step: int, optimizer_state: dict[str, Any]) -> None:
        self.first_step = step
        self._optimizer_state = optimizer_state

    @property
    def steps_done(self) -> int:
        """Over all launches; Lightning's `global_step` counts this launch alone."""
        return self.first_step + self.global_step

    def training_step(self, batch: Batch, index: int) -> dict[str, torch.Tensor]:
        accumulation = self.trainer.accumulate_grad_batches
        part = self.global_rank * accumulation + index % accumulation
        # `torch.manual_seed` seeds every kind of device, which takes milliseconds.
        seed_with = torch.default_generator if self.device.type == "cpu" else torch
        seed_with.manual_seed(stable_seed(self.seed, "dropout", self.steps_done, part))
        total = summed_loss(self.backbone, batch.tokens)
        self._counted.append((batch.tokens[:, 1:] != PAD).sum())
        self._step_targets = batch.step_targets
        # Lightning averages over the parts of a step. Undo that, so that all tokens weigh alike.
        parts = self.trainer.world_size * accumulation
        return {"loss": total * (parts / batch.step_targets), "summed_loss": total.detach()}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        correction = self._correction()
        gradients = [weight.grad for weight in self.parameters() if weight.grad is not None]
        self.gradient_norm = correction * torch.nn.utils.get_total_norm(gradients)
        clipping = (self.clip / (self.gradient_norm + 1e-6)).clamp(max=1)
        torch._foreach_mul_(gradients, correction * clipping)
        for group in optimizer.param_groups:
            group["lr"] = self.recipe.lr_at(self.steps_done, self.max_steps)

    def _correction(self) -> torch.Tensor | float:
        """The divisor that was used over the right one, since `step_targets` may be an estimate."""
        if not self._counted:  # a subclass has its own `training_step`
            return 1.0
        mine, self._counted = torch.stack(self._counted).sum(), []
        targets = self.trainer.strategy.reduce(mine, reduce_op="sum")
        return targets.new_full((), self._step_targets) / targets

    def configure_optimizers(self) -> torch.optim.Optimizer:
        optimizer = self.recipe.build(self.backbone)
        if self._optimizer_state:
            optimizer.load_state_dict(self._optimizer_state)
            self._optimizer_state = None
        return optimizer
