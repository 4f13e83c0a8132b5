"""Time how long a save holds up training, against copying the same state to host memory.

    python benchmarks/save_speed.py [OVERRIDE...]

It trains the paper's 24 layers on short steps, on a GPU if there is one. Saves and plain copies
take turns. Each write is waited for, since in a real run saves are minutes apart.
"""

import sys
import tempfile
import time
from statistics import median

import torch
from lightning.pytorch import Callback
from torch.utils._pytree import tree_leaves

from reanalogy.cli.main import main

RECIPE = [
    "experiment=paper_regpt",
    "data.batch_tokens=1024",
    "data.workers=1",  # or drawing the next batch would be timed as a part of the save
    "logger=none",
    "checkpoint_every=1",
    "trainer.compile=false",
    "trainer.patience=null",
    "trainer.val_rules=0",
    "trainer.max_steps=6",
    "+callbacks.clock._target_=save_speed.Clock",
]


def copy_seconds(tensors: list[torch.Tensor]) -> float:
    synchronize = torch.get_device_module(tensors[0].device).synchronize
    synchronize()
    start = time.perf_counter()
    copies = [tensor.to("cpu", non_blocking=True, copy=True) for tensor in tensors]
    synchronize()
    seconds = time.perf_counter() - start
    del copies  # only now, since a save doesn't free its copy either
    return seconds


class Clock(Callback):
    """Runs after the callback that saves, so the time between its two hooks is the hold-up."""

    def on_train_start(self, trainer, module) -> None:
        self.seconds = {"a plain copy": [], "a save": [], "its write, in the background": []}

    def on_train_batch_end(self, trainer, module, *_) -> None:
        state = tree_leaves([module.state_dict(), trainer.optimizers[0].state_dict()])
        tensors = [leaf for leaf in state if isinstance(leaf, torch.Tensor)]
        self.gigabytes = sum(tensor.nbytes for tensor in tensors) / 1e9
        # The first copy is slowed by fresh pages, which a save then reuses.
        self.seconds["a plain copy"].append(min(copy_seconds(tensors) for _ in range(2)))
        self.step_end = time.perf_counter()

    def on_train_batch_start(self, trainer, *_) -> None:
        if trainer.global_step:
            start = time.perf_counter()
            self.seconds["a save"].append(start - self.step_end)
            trainer.strategy.checkpoint_io.wait()
            self.seconds["its write, in the background"].append(time.perf_counter() - start)

    def on_train_end(self, *_) -> None:
        for name, each in self.seconds.items():
            spread = f"{min(each):.2f} to {max(each):.2f}"
            print(f"{self.gigabytes:.1f} GB, {name}: median {median(each):.2f} s ({spread})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(["train", *RECIPE, f"run_dir={scratch}", *sys.argv[1:]])
