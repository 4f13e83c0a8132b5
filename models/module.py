"""A training step. GPT and ReGPT differ only in their data, so one module serves both."""

from typing import Any

import torch
from lightning.pytorch import LightningModule
from transformers import PreTrainedModel

from reanalogy.data import Batch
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
        torch.manual_seed(stable_seed(self.seed, "dropout", self.steps_done, part))
        total = summed_loss(self.backbone, batch.tokens)
        # Lightning averages over the parts of a step. Undo that, so that all tokens weigh alike.
        parts = self.trainer.world_size * accumulation
        return {"loss": total * (parts / batch.step_targets), "summed_loss": total.detach()}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        self.gradient_norm = torch.nn.utils.clip_grad_norm_(self.parameters(), self.clip)
        for group in optimizer.param_groups:
            group["lr"] = self.recipe.lr_at(self.steps_done, self.max_steps)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        optimizer = self.recipe.build(self.backbone)
        if self._optimizer_state:
            optimizer.load_state_dict(self._optimizer_state)
            self._optimizer_state = None
        return optimizer
