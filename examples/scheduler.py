"""A schedule of your own: warm-up, then inverse square root. One of torch's needs no file.

python train.py +scheduler._target_=examples.scheduler.inverse_sqrt +scheduler.warmup_steps=100
"""

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR


def inverse_sqrt(optimizer: Optimizer, warmup_steps: int) -> LambdaLR:
    def share_of_peak(step: int) -> float:
        progress = (step + 1) / warmup_steps
        return min(progress, progress**-0.5)

    return LambdaLR(optimizer, share_of_peak)
