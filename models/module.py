"""The Lightning module. GPT and ReGPT differ only in their data, so it serves both."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import torch
from lightning.pytorch import LightningModule
from torch import Tensor
from transformers import PreTrainedModel

from reanalogy.data import Batch
from reanalogy.data.vocabulary import PAD
from reanalogy.errors import UserError
from reanalogy.models.backbones import backbone_from, plain_config, summed_loss, training_flops
from reanalogy.models.checkpoint_io import FORMAT_VERSION, read_checkpoint, stages_of
from reanalogy.models.devices import inference
from reanalogy.models.lightning_internals import is_logged, start_at
from reanalogy.models.optimizers import Recipe
from reanalogy.utils.seeds import stable_seed


class LanguageModel(LightningModule):
    """Next-token training, in which every real token of a step has the same weight.

    Dropout and the learning rate follow from the step's number, so a resumed run is bit-identical.
    The rate decays towards `max_steps`, or towards `max_tokens` if that comes first.
    """

    def __init__(
        self,
        backbone: PreTrainedModel,
        recipe: Recipe,
        *,
        seed: int,
        max_steps: int,
        clip: float,
        max_tokens: int | None = None,
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.recipe = recipe
        self.seed = seed
        self.max_steps = max_steps
        self.clip = clip
        self.max_tokens = max_tokens
        self.gradient_norm = torch.zeros(())
        self.counted_from_step = 0  # by `totals`; checkpoints of format 1 have no counts
        self._earlier_stages: list[dict[str, Any]] = []
        # These stay on the device, so that no step waits for it. Each is a sum over all ranks.
        self._counts = torch.zeros(2, dtype=torch.long)  # in the run: tokens, and pairs that attend
        self._window = torch.zeros(2)  # since the last log line: loss, and tokens
        self._parts: list[tuple[Tensor, Batch]] = []  # this rank's, in this step or validation
        self.register_load_state_dict_pre_hook(_accept_backbone_names)

    @classmethod
    def load_from_checkpoint(
        cls, checkpoint_path: Any, map_location: Any = None, *more: Any, **arguments: Any
    ) -> Self:
        """Builds the backbone too, unless one is given. `arguments` replace the stored ones."""
        if "backbone" in arguments:
            return super().load_from_checkpoint(checkpoint_path, map_location, *more, **arguments)
        saved = read_checkpoint(Path(checkpoint_path).expanduser())
        strict, _ = arguments.pop("strict", None) is not False, arguments.pop("weights_only", None)
        stored = saved["hyper_parameters"]
        arguments = stored | {"recipe": Recipe(**stored["recipe"])} | arguments
        model = cls(backbone_from(saved["backbone_config"]), **arguments)
        model.load_state_dict(saved["state_dict"], strict)
        model._earlier_stages = stages_of(saved)
        return model.to(map_location or "cpu")

    def totals(self) -> tuple[int, int]:
        """The real tokens trained on so far, and their FLOPs. It waits for the device."""
        (tokens, pairs), (per_token, per_pair) = (
            self._counts.tolist(),
            training_flops(self.backbone),
        )
        return tokens, tokens * per_token + pairs * per_pair

    def training_step(self, batch: Batch, index: int) -> dict[str, Tensor]:
        accumulation = self.trainer.accumulate_grad_batches
        part = self.global_rank * accumulation + index % accumulation
        # `torch.manual_seed` seeds every kind of device, which takes milliseconds.
        generators: dict[str, Any] = {"cpu": torch.default_generator, "cuda": torch.cuda}
        generator = generators.get(self.device.type, torch)
        generator.manual_seed(stable_seed(self.seed, "dropout", self.global_step, part))
        tokens = batch.tokens
        if tokens.is_cpu:  # widths are rounded up for the sake of GPUs
            tokens = tokens[:, : max(int((tokens != PAD).any(0).nonzero().max()) + 1, 2)]
        objective, total = self._losses(batch._replace(tokens=tokens))
        self._parts.append((total.detach(), batch))
        # Lightning averages over the parts of a step. Undo that, so that all tokens weigh alike.
        parts = self.trainer.world_size * accumulation
        return {"loss": objective * (parts / batch.step_targets), "summed_loss": total.detach()}

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """What to minimise, and the next-token loss. Both are sums over the batch."""
        total = torch.stack([summed_loss(self.backbone, tokens) for tokens in batch.shards()]).sum()
        return total, total

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        self._set_learning_rate()
        correction = self._count_step() if self._parts else 1.0
        gradients = [weight.grad for weight in self.parameters() if weight.grad is not None]
        self.gradient_norm = correction * torch.nn.utils.get_total_norm(gradients)
        clipping = (self.clip / (self.gradient_norm + 1e-6)).clamp(max=1)
        torch._foreach_mul_(gradients, correction * clipping)
        self.log("train/gradient_norm", self.gradient_norm)
        self.log("train/lr", torch.tensor(optimizer.param_groups[0]["lr"], dtype=torch.float64))
        self.log("step", torch.tensor(self.global_step + 1.0))  # loggers would count from 0
        is_endless = self.trainer.max_steps < 0  # it would run on at a rate of zero
        if is_endless and self.global_step + 1 >= self.max_steps:
            self.trainer.should_stop = True
        if self.max_tokens and self._counts[0] >= self.max_tokens:
            self.trainer.should_stop = True

    def _count_step(self) -> Tensor:
        """Logs the loss. Returns `step_targets`, which may be an estimate, over the true count."""
        estimate = self._parts[0][1].step_targets
        loss, counts = self._sum_parts(self._parts)
        self._counts = self._counts.to(self.device) + counts
        self._window = self._window.to(self.device) + torch.stack([loss, counts[0]])
        self.log("train/loss", self._window[0] / self._window[1])
        if is_logged(self.trainer, self.global_step + 1):
            self._window = torch.zeros_like(self._window)
        return counts.new_full((), estimate) / counts[0]

    def _sum_parts(self, parts: list[tuple[Tensor, Batch]]) -> tuple[Tensor, Tensor]:
        """Empties `parts`, and gives all ranks' loss, and their tokens and pairs that attend."""
        loss = torch.stack([loss for loss, _ in parts]).sum()
        lengths = torch.cat([(batch.tokens[:, 1:] != PAD).sum(1) for _, batch in parts])
        counts = torch.stack([lengths.sum(), lengths.square().sum() // 2])
        parts.clear()
        reduce = self.trainer.strategy.reduce
        return reduce(loss, reduce_op="sum"), reduce(counts, reduce_op="sum")

    def on_validation_start(self) -> None:
        self._validated: list[tuple[Tensor, Batch]] = []

    def validation_step(self, batch: Batch, index: int) -> None:
        full_precision = torch.autocast(self.device.type, enabled=False)
        with full_precision, inference(self.device), torch.compiler.set_stance("force_eager"):
            self._validated.append((summed_loss(self.backbone, batch.tokens), batch))

    def on_validation_epoch_end(self) -> None:
        loss, (tokens, _) = self._sum_parts(self._validated)
        metrics = {"val/loss": loss / tokens.clamp(min=1), "step": float(self.global_step)}
        self.log_dict(metrics, sync_dist=True, reduce_fx="max")  # which all ranks agree on

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.recipe.build(self.backbone)

    def on_train_start(self) -> None:
        if self.trainer.max_steps > self.max_steps:
            raise UserError(
                f"The learning rate would be zero from step {self.max_steps}. "
                f"Give LanguageModel max_steps={self.trainer.max_steps}, as the Trainer has."
            )
        self._set_learning_rate()

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self._set_learning_rate()  # early, for callbacks that watch it

    def _set_learning_rate(self) -> None:
        last_step, step = self.max_steps, self.global_step
        if self.max_tokens and (tokens := int(self._counts[0])):
            last_step = min(last_step, math.ceil(self.max_tokens * step / tokens))
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.recipe.lr_at(step, last_step)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        weights = checkpoint["state_dict"].items()
        checkpoint["state_dict"] = {
            name.removeprefix("backbone."): value for name, value in weights
        }
        checkpoint["optimizer_state"] = checkpoint.get("optimizer_states", [{}])[0]
        checkpoint.setdefault("earlier_stages", self._earlier_stages)
        checkpoint["format_version"] = FORMAT_VERSION
        checkpoint["backbone_config"] = plain_config(self.backbone)
        checkpoint["train_tokens"], checkpoint["train_flops"] = self.totals()
        checkpoint["attended_pairs"] = int(self._counts[1])
        checkpoint["counted_from_step"] = self.counted_from_step
        scalars = {
            name: getattr(self, name) for name in ("seed", "max_steps", "clip", "max_tokens")
        }
        checkpoint["hyper_parameters"] = {"recipe": asdict(self.recipe), **scalars}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        counts = [checkpoint.get(name) or 0 for name in ("train_tokens", "attended_pairs")]
        self._counts = torch.tensor(counts)
        step = checkpoint["global_step"]
        self.counted_from_step = checkpoint.get("counted_from_step", 0) if counts[0] else step
        self._earlier_stages = checkpoint.get("earlier_stages", [])
        trainer = self._trainer
        if trainer and trainer.state.fn == "fit" and isinstance(trainer.limit_train_batches, float):
            checkpoint.pop("loops", None)  # in one endless epoch, the step says it all
            start_at(trainer, step)


def _accept_backbone_names(model: LanguageModel, weights: dict, prefix: str, *_: Any) -> None:
    """Checkpoints name the weights as the backbone alone would."""
    for name in model.backbone.state_dict():
        if prefix + name in weights:
            weights[f"{prefix}backbone.{name}"] = weights.pop(prefix + name)
