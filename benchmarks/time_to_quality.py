"""Does the default reach, in a tenth of the CPU time, what the paper's recipe reaches at its size?

    python benchmarks/time_to_quality.py [--minutes 25] [--tuned-steps 300]

Both run on one thread through the same fast stream, and their CPU time includes starting up. The
paper's rate is constant, so its run is simply stopped when the time is up.
"""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from launching import command

from reanalogy.corpus import load_corpus
from reanalogy.utils.terminal import table

PAPER = ["backbone=gpt2_tiny", "optimizer=adam", "trainer.gradient_clip_val=null"]
COMMON = ["data=pypi", "trainer.val_rules=0", "trainer.accelerator=cpu"]


def cpu_seconds_to_train(folder: Path, overrides: list[str], limit: float) -> float:
    before = sum(os.times()[2:4])
    process = psutil.Popen(command("train", folder, *COMMON, *overrides))
    while process.poll() is None:
        if sum(process.cpu_times()[:2]) >= limit:
            process.terminate()  # it saves, and exits
            process.wait()
        time.sleep(0.5)
    return sum(os.times()[2:4]) - before


def bits_per_byte(folder: Path) -> str:
    grid = ["methods=[direct]", "top_k=18", "n_facts=5", "n_rules=1000"]
    subprocess.run(command("evaluate", folder / "test", f"checkpoint={folder}", *grid), check=True)
    with (folder / "test/results.csv").open(newline="") as file:
        row = next(row for row in csv.DictReader(file) if row["method"] == "direct")
    mean, low, high = (float(row[f"bits_per_byte{end}"]) for end in ("", "_low", "_high"))
    return f"{mean:.2f} ({low:.2f} to {high:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=25)
    parser.add_argument("--tuned-steps", type=int, default=300)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    load_corpus("pypi")  # so that neither run pays for building it
    recipes = {
        "paper": ([*PAPER, "trainer.max_steps=100000000"], 60 * args.minutes),
        "default": ([f"trainer.max_steps={args.tuned_steps}"], 6 * args.minutes),
    }
    rows = [["recipe", "CPU seconds", "bits_per_byte"]]
    with tempfile.TemporaryDirectory() as scratch:
        for name, (overrides, limit) in recipes.items():
            seconds = cpu_seconds_to_train(Path(scratch, name), overrides, limit)
            rows.append([name, f"{seconds:.0f}", bits_per_byte(Path(scratch, name))])
    print(table(rows))


if __name__ == "__main__":
    main()
