"""Optimizers: the paper's Adam, and Muon, which learns more from each token."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from reanalogy.errors import UserError
from reanalogy.models.devices import has_bf16

MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients
_NEWTON_SCHULZ_STEPS = 5


@dataclass(frozen=True)
class Recipe:
    """How to optimize. Without a `scheduler`, the rate follows schedule.py."""

    name: Literal["adam", "muon", "custom"]
    lr: float
    weight_decay: float
    warmup_steps: int
    decay_share: float  # the last share of the run, over which the rate falls to zero
    optimizer: Callable[..., Optimizer] | None = None  # a class, in place of `name`
    scheduler: Callable[[Optimizer], LRScheduler] | None = None

    def __post_init__(self) -> None:
        if self.name not in ("adam", "muon", "custom"):
            raise UserError(f"There is no optimizer {self.name!r}. Choose adam or muon.")

    def build(self, model: nn.Module) -> Optimizer:
        """Return the optimizer for the parameters of `model`."""
        rates: dict[str, Any] = {"lr": self.lr, "weight_decay": self.weight_decay}
        optimizer: Any
        if self.optimizer:
            optimizer = self.optimizer(model.parameters(), **rates)
        elif self.name == "muon":
            optimizer = Muon(model, **rates)
        elif self.name == "adam":
            optimizer = torch.optim.AdamW(model.parameters(), fused=True, **rates)
        else:
            raise UserError("This model had its own optimizer or scheduler. Pass recipe= again.")
        # Or in fp16 the scaler leaves unscaling to the fused kernel, after clipping and Muon.
        optimizer._step_supports_amp_scaling = False
        optimizer.is_from_recipe = True
        return optimizer

    def plain_values(self) -> dict[str, Any]:
        """Return the arguments that a checkpoint can store, which leaves out any classes."""
        values = {key: value for key, value in vars(self).items() if isinstance(value, int | float)}
        return {"name": "custom" if self.optimizer or self.scheduler else self.name, **values}


def scale_and_clip(model: nn.Module, scale: torch.Tensor | float, max_norm: float) -> torch.Tensor:
    """Scale the gradients and clip them, in one pass. Return their norm before the clipping."""
    gradients = [weight.grad for weight in model.parameters() if weight.grad is not None]
    norm = scale * nn.utils.get_total_norm(gradients)
    clipping = (max_norm / (norm + 1e-6)).clamp(max=1)
    torch._foreach_mul_(gradients, scale * clipping)
    return norm


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the hidden matrices, scaled like AdamW, which takes the rest.

    `torch.optim.Muon` works on one matrix at a time and always in bf16. On a CPU without native
    bf16, that takes longer than the forward and backward passes together.
    """

    def __init__(self, model: nn.Module, lr: float, weight_decay: float) -> None:
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        for module in model.modules():
            if head := getattr(module, "get_output_embeddings", lambda: None)():
                tables.add(head.weight)
        by_shape: dict[torch.Size, list[nn.Parameter]] = defaultdict(list)
        others: list[nn.Parameter] = []
        for name, weight in model.named_parameters():
            hidden = weight.ndim == 2 and name.endswith("weight") and weight not in tables
            (by_shape[weight.shape] if hidden else others).append(weight)
        groups: list[dict[str, Any]] = [
            {"params": weights, "weight_decay": weight_decay} for weights in by_shape.values()
        ]
        adamw = {"params": others, "weight_decay": 0.0}
        super().__init__([adamw, *groups], lr, betas=(0.9, 0.95), fused=True)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups[1:]:
                self._step_matrices(group["params"], group["lr"], group["weight_decay"])
        super().step()
        return loss

    def _step_matrices(self, weights: list[Any], lr: float, weight_decay: float) -> None:
        if all(weight.grad is None for weight in weights):  # frozen
            return
        gradients = torch.stack(
            [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
        )
        state = self.state[weights[0]]
        if not state:  # AdamW expects a step count in every state that it loads
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(gradients))
        momentum = state["momentum"].lerp_(gradients, 1 - MOMENTUM)
        updates = orthogonalised(gradients.lerp_(momentum, MOMENTUM))
        like_adamw = 0.2 * max(updates.shape[1:]) ** 0.5
        for weight, update in zip(weights, updates, strict=True):
            if weight.grad is not None:
                weight.mul_(1 - lr * weight_decay).sub_(update, alpha=lr * like_adamw)
                weight.grad = None  # so that AdamW passes it by


def orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    """Return `matrices` (count, rows, columns) with their singular values brought close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    x = x.bfloat16() if has_bf16(x.device) else x
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
