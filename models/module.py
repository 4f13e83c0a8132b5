"""The Lightning module. GPT and ReGPT differ only in their data, so it serves both."""

from pathlib import Path
from typing import Any, Self

import torch
from lightning.pytorch import Callback, LightningModule
from torch import Tensor, nn

from reanalogy.data import Batch
from reanalogy.data.vocabulary import PAD
from reanalogy.errors import RankFailure, UserError
from reanalogy.models import checkpoint
from reanalogy.models.backbones import backbone_from, training_flops
from reanalogy.models.devices import inference
from reanalogy.models.forward import logits_of, summed_loss
from reanalogy.models.lightning_internals import is_logged, start_at
from reanalogy.models.optimizers import Recipe, scale_and_clip
from reanalogy.models.schedule import LearningRateSchedule
from reanalogy.utils.seeds import stable_seed


class LanguageModel(LightningModule):
    """Next-token training, in which every real token of a step has the same weight.

    Subclass it to change `loss` or `configure_optimizers`; examples/ shows both. `seed` decides
    dropout, and `clip` is the largest gradient norm. The run and the decay of the learning rate
    end at `max_steps`, or at `max_tokens` if that comes first.
    """

    def __init__(
        self,
        backbone: nn.Module,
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
        self.earlier_stages: list[checkpoint.Stage] = []
        self.counted_from_step = 0
        # These stay on the device, so that no step waits for it. Each is a sum over all ranks.
        self.counts = torch.zeros(2, dtype=torch.long)  # in the run: tokens, and pairs that attend
        self._since_last_log = torch.zeros(2)  # loss, and tokens
        self._correction: Tensor | float = 1.0  # the step's estimated tokens over its real ones
        self._last_batch: Batch | None = None
        self._micro_batches: list[tuple[Tensor, Batch]] = []  # this rank's, with their losses
        self._val_batches: list[tuple[Tensor, Batch]] = []

    def forward(self, tokens: Tensor) -> Tensor:
        """Return the logits (rows, width, 256) for `tokens` (rows, width)."""
        return logits_of(self.backbone, tokens)

    def loss(self, batch: Batch) -> Tensor:
        """Return the training loss, summed over the real tokens of a micro-batch.

        `batch.tokens` is (rows, width), padded on the right with PAD, and `batch.rules` has each
        row's true rule. Return a sum, not a mean: it is divided by the whole step's token count.
        Running each of `batch.shards()` alone only saves padding.
        """
        return torch.stack([summed_loss(self.backbone, tokens) for tokens in batch.shards()]).sum()

    def configure_optimizers(self) -> Any:
        """Return the recipe's optimizer, and its scheduler if it has one in place of ours."""
        optimizer = self.recipe.build(self)
        if not self.recipe.scheduler:
            return optimizer
        scheduler = self.recipe.scheduler(optimizer)
        config = {"scheduler": scheduler, "interval": "step", "monitor": "val/loss"}
        return {"optimizer": optimizer, "lr_scheduler": config}

    def configure_callbacks(self) -> list[Callback]:
        return [LearningRateSchedule()]

    def training_step(self, batch: Batch, index: int) -> Tensor:
        self._seed_dropout(index)
        loss = self.loss(_trimmed(batch))
        self._require_sum(loss, batch)
        n_micro_batches = self.trainer.world_size * self.trainer.accumulate_grad_batches
        if batch is not self._last_batch:  # an optimizer such as LBFGS runs a step several times
            self._micro_batches.append((self._loss_to_log(loss).detach(), batch))
        elif n_micro_batches > 1:
            raise UserError("This optimizer repeats a step, so it needs one rank and one pass.")
        self._last_batch = batch
        # Lightning averages over a step's micro-batches. Undo that, so that all tokens weigh alike.
        return loss * (n_micro_batches / batch.step_targets)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self._micro_batches:
            self._correction = self._count_step()
        self.log("train/gradient_norm", scale_and_clip(self, self._correction, self.clip))
        self.log("train/lr", torch.tensor(optimizer.param_groups[0]["lr"], dtype=torch.float64))
        self.log("step", torch.tensor(self.global_step + 1.0))  # loggers would count from 0
        if self.trainer.max_steps < 0 and self.global_step + 1 >= self.max_steps:
            self.trainer.should_stop = True
        if self.max_tokens and self.counts[0] >= self.max_tokens:
            self.trainer.should_stop = True

    def validation_step(self, batch: Batch, index: int) -> None:
        """Measure plain cross-entropy, whatever `loss` is, so that all runs can be compared."""
        full_precision = torch.autocast(self.device.type, enabled=False)
        with full_precision, inference(self.device), torch.compiler.set_stance("force_eager"):
            self._val_batches.append((summed_loss(self.backbone, batch.tokens), batch))

    def on_validation_epoch_end(self) -> None:
        loss, (tokens, _) = self._sum_over_ranks(self._val_batches)
        metrics = {"val/loss": loss / tokens.clamp(min=1), "step": float(self.global_step)}
        self.log_dict(metrics, sync_dist=True, reduce_fx="max")  # which all ranks agree on

    def on_save_checkpoint(self, contents: dict[str, Any]) -> None:
        checkpoint.save_module(self, contents)

    def on_load_checkpoint(self, contents: dict[str, Any]) -> None:
        checkpoint.restore_module(self, contents)
        if self._trainer and self.trainer.state.fn == "fit" and self.is_one_epoch:
            contents.pop("loops", None)  # the step says it all
            start_at(self.trainer, contents["global_step"])

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls, checkpoint_path: Any, map_location: Any = None, strict: Any = True, **arguments: Any
    ) -> Self:
        """Load a trained model. `arguments` replace the stored ones, and may hold a `backbone`."""
        saved = checkpoint.read_checkpoint(Path(checkpoint_path).expanduser())
        arguments.pop("weights_only", None)  # it always is
        if "backbone" not in arguments:
            arguments["backbone"] = backbone_from(saved["backbone_config"])
        stored = saved["hyper_parameters"]
        model = cls(**(stored | {"recipe": Recipe(**stored["recipe"])} | arguments))
        checkpoint.load_weights(model, checkpoint.module_weights(saved), strict is not False)
        model.earlier_stages = checkpoint.stages_of(saved)
        return model.to(map_location or "cpu")

    @property
    def is_one_epoch(self) -> bool:
        """Whether the endless stream is read as one epoch, as in `reanalogy train`."""
        return isinstance(self.trainer.limit_train_batches, float)

    def totals(self) -> tuple[int, int]:
        """Return the real tokens trained on so far, and their FLOPs. This waits for the device."""
        tokens, pairs = self.counts.tolist()
        per_token, per_pair = training_flops(self.backbone)
        return tokens, tokens * per_token + pairs * per_pair

    def _seed_dropout(self, batch_index: int) -> None:
        """Seed by step and micro-batch, so that a resumed run is bit-identical."""
        accumulation = self.trainer.accumulate_grad_batches
        micro_batch = self.global_rank * accumulation + batch_index % accumulation
        # `torch.manual_seed` seeds every kind of device, which takes milliseconds.
        generators: dict[str, Any] = {"cpu": torch.default_generator, "cuda": torch.cuda}
        generator = generators.get(self.device.type, torch)
        generator.manual_seed(stable_seed(self.seed, "dropout", self.global_step, micro_batch))

    def _require_sum(self, loss: Any, batch: Batch) -> None:
        """Refuse a loss that is no sum. If the first is small, check that more rows raise it."""
        is_sum = isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad
        is_first = self.global_step == 0 and not self._micro_batches
        if is_sum and is_first and 0 < self._loss_to_log(loss).abs() < batch.tokens.numel() / 4:
            doubled = batch._replace(tokens=batch.tokens.repeat(2, 1), rules=batch.rules * 2)
            is_sum = not self.loss(doubled._replace(shapes=())).isclose(loss, rtol=0.1)
        if not is_sum:
            raise RankFailure(
                "loss(batch) must return a scalar tensor with a gradient: the sum over the real "
                'tokens, and not their mean. Use reduction="sum".'
            )

    def _loss_to_log(self, loss: Tensor) -> Tensor:
        return loss

    def _count_step(self) -> Tensor:
        """Count the step's tokens and log its loss. Return the estimated count over the true."""
        estimate = self._micro_batches[0][1].step_targets
        loss, counts = self._sum_over_ranks(self._micro_batches)
        self.counts = self.counts.to(self.device) + counts
        sums = self._since_last_log.to(self.device) + torch.stack([loss, counts[0]])
        self.log("train/loss", sums[0] / sums[1])
        is_due = is_logged(self.trainer, self.global_step + 1)
        self._since_last_log = torch.zeros_like(sums) if is_due else sums
        return counts.new_full((), estimate) / counts[0]

    def _sum_over_ranks(self, batches: list[tuple[Tensor, Batch]]) -> tuple[Tensor, Tensor]:
        """Empty `batches`. Return all ranks' loss, and their tokens and pairs that attend."""
        loss = torch.stack([loss for loss, _ in batches]).sum()
        lengths = torch.cat([(batch.tokens[:, 1:] != PAD).sum(1) for _, batch in batches])
        counts = torch.stack([lengths.sum(), lengths.square().sum() // 2])
        batches.clear()
        reduce = self.trainer.strategy.reduce
        return reduce(loss, reduce_op="sum"), reduce(counts, reduce_op="sum")


def _trimmed(batch: Batch) -> Batch:
    """On a CPU, drop the columns of padding that round the width up for a GPU."""
    if not batch.tokens.is_cpu:
        return batch
    width = int((batch.tokens != PAD).any(0).nonzero().max()) + 1
    return batch._replace(tokens=batch.tokens[:, : max(width, 2)])
