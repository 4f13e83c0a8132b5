"""Callbacks that let a test step in while a job runs."""

import os
import signal
import time
from pathlib import Path

from lightning.pytorch import Callback


class Hold(Callback):
    """At step 5 it makes the file `held-SEED`, and waits until the test has deleted that."""

    def on_train_start(self, trainer, module):
        print(f"STARTS AT STEP {trainer.global_step}", flush=True)

    def on_train_batch_end(self, trainer, module, *_):
        if trainer.global_step == 5 and trainer.is_global_zero:
            (held := Path(f"held-{module.seed}")).write_text(os.environ.get("SLURM_JOB_ID", ""))
            while held.exists():
                time.sleep(0.1)


class DieOnce(Callback):
    """Kills the last rank, once a checkpoint has been written."""

    def on_train_start(self, trainer, module):
        print(f"STARTS AT STEP {trainer.global_step}", flush=True)

    def on_train_batch_end(self, trainer, *_):
        is_last = trainer.global_rank == trainer.world_size - 1
        if trainer.global_step == 12 and is_last and not Path("died").exists():
            while not list(Path().glob("runs/*/checkpoints/last.ckpt")):
                time.sleep(0.1)
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
