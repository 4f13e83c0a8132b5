"""An optimizer of your own: SGD on the sign of the momentum. One of torch's needs no file.

python train.py +optimizer._target_=examples.optimizer.Signum +optimizer.beta=0.95 optimizer.lr=3e-4
"""

from collections.abc import Callable
from typing import Any

import torch


class Signum(torch.optim.Optimizer):
    def __init__(self, params: Any, lr: float, weight_decay: float, beta: float = 0.9) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay, "beta": beta})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None  # Lightning's forward and backward passes
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    if weight.grad is None:  # frozen, or unused
                        continue
                    momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                    momentum.lerp_(weight.grad, 1 - group["beta"])
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(momentum.sign(), alpha=group["lr"])
        return loss
