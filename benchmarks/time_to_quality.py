"""Compare the default recipe with the paper's at the same size, given a tenth of the time.

    python benchmarks/time_to_quality.py

Both run on one thread, and their CPU time includes starting up. The paper's learning rate is
constant, so its run simply stops after 25 minutes on the clock. Use a quiet machine.
"""

import os
import tempfile

import pandas as pd
from common import cpu_seconds

from reanalogy.corpus import load_corpus

PAPER = ["backbone=gpt2_tiny", "optimizer=adam", "trainer.gradient_clip_val=null"]
RECIPES = {
    "paper": [*PAPER, "trainer.max_steps=100000000", "trainer.max_time='0:25:0'"],
    "default": ["trainer.max_steps=300"],
}
TRAIN = ["train", "data=pypi", "logger=none", "trainer.val_rules=0", "trainer.accelerator=cpu"]
EVALUATE = ["evaluate", "logger=none", "methods=[direct]", "top_k=18", "n_facts=5", "n_rules=1000"]


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    load_corpus("pypi")  # so that neither run pays for building it
    for name, overrides in RECIPES.items():
        with tempfile.TemporaryDirectory() as run:
            seconds = cpu_seconds(*TRAIN, *overrides, f"run_dir={run}")
            cpu_seconds(*EVALUATE, f"checkpoint={run}", f"run_dir={run}/test")
            row = pd.read_csv(f"{run}/test/results.csv").set_index("method").loc["direct"]
        mean, low, high = (row[f"bits_per_byte{end}"] for end in ("", "_low", "_high"))
        print(f"{name}: {seconds:.0f} CPU s, bits_per_byte {mean:.2f} ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
