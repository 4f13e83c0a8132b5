"""The paper's Adam, and Muon, which learns more from each token; and their schedule."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import nn

from reanalogy.errors import UserError
from reanalogy.models.devices import has_bf16

MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients
_NEWTON_SCHULZ_STEPS = 5


@dataclass(frozen=True)
class Recipe:
    name: Literal["adam", "muon"]
    lr: float
    weight_decay: float
    warmup_steps: int
    decay_share: float  # of the run, at its end, over which the rate falls to zero

    def __post_init__(self) -> None:
        if self.name not in ("adam", "muon"):
            raise UserError(f"There is no optimizer {self.name!r}. Choose adam or muon.")

    def lr_at(self, step: int, max_steps: int) -> float:
        """A function of the step alone, so that there is no schedule to save or restore."""
        rising = (step + 1) / (self.warmup_steps + 1)
        falling = (max_steps - step) / max(self.decay_share * max_steps, 1)
        return self.lr * max(min(rising, 1, falling), 0)

    def build(self, model: nn.Module) -> torch.optim.Optimizer:
        if self.name == "muon":
            optimizer: torch.optim.AdamW = Muon(model, self.lr, self.weight_decay)
        else:
            optimizer = torch.optim.AdamW(
                model.parameters(), self.lr, weight_decay=self.weight_decay, fused=True
            )
        # Or in fp16 the scaler leaves unscaling to the fused kernel, after clipping and Muon.
        optimizer._step_supports_amp_scaling = False
        return optimizer


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the hidden matrices, scaled like AdamW, which takes the rest.

    `torch.optim.Muon` works on one matrix at a time and always in bf16. On a CPU without native
    bf16, that takes longer than the forward and backward passes together.
    """

    def __init__(self, model: nn.Module, lr: float, weight_decay: float) -> None:
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        if head := getattr(model, "get_output_embeddings", lambda: None)():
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
    """Each of `matrices` (count, rows, columns) with its singular values brought close to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    x = x.bfloat16() if has_bf16(x.device) else x
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
