"""Compare the default recipe with the paper's at the same size, given a tenth of the time.

    python benchmarks/time_to_quality.py [--minutes 25] [--tuned-steps 300]

Both run on one thread, and their CPU time includes starting up. The paper's learning rate is
constant, so its run simply stops after `--minutes` on the clock. Use a quiet machine.
"""

import argparse
import os
import tempfile

import pandas as pd
from common import cpu_seconds

from reanalogy.corpus import load_corpus

PAPER = ["backbone=gpt2_tiny", "optimizer=adam", "trainer.gradient_clip_val=null"]
TRAIN = ["train", "data=pypi", "logger=none", "trainer.val_rules=0", "trainer.accelerator=cpu"]
EVALUATE = ["evaluate", "logger=none", "methods=[direct]", "top_k=18", "n_facts=5", "n_rules=1000"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=25)
    parser.add_argument("--tuned-steps", type=int, default=300)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    load_corpus("pypi")  # so that neither run pays for building it
    by_clock = ["trainer.max_steps=100000000", f"trainer.max_time='0:0:{60 * args.minutes:.0f}'"]
    recipes = {"paper": [*PAPER, *by_clock], "default": [f"trainer.max_steps={args.tuned_steps}"]}
    for name, overrides in recipes.items():
        with tempfile.TemporaryDirectory() as run:
            seconds = cpu_seconds(*TRAIN, *overrides, f"run_dir={run}")
            cpu_seconds(*EVALUATE, f"checkpoint={run}", f"run_dir={run}/test")
            row = pd.read_csv(f"{run}/test/results.csv").set_index("method").loc["direct"]
        mean, low, high = (row[f"bits_per_byte{end}"] for end in ("", "_low", "_high"))
        print(f"{name}: {seconds:.0f} CPU s, bits_per_byte {mean:.2f} ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
