"""How fast `reanalogy infer` is: its first answer, a batch, and a column of 100,000 values.

    python benchmarks/infer_speed.py [TASKS.jsonl ...]

Each figure is the median of three whole commands, start-up included. The batch comes from the
files given, or else everyday_sets.jsonl. Run it on a quiet machine, or go by the CPU time.
"""

import json
import os
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median

from infer_tasks import read

from reanalogy.utils.terminal import table

ROWS = 100_000


def timed(arguments: list[str], piped: str = "") -> tuple[float, float]:
    """The seconds that the command takes, on the clock and of CPU time."""
    command, runs = [sys.executable, "-m", "reanalogy", "infer", *arguments], []
    for _ in range(3):
        start, before = time.perf_counter(), os.times()
        subprocess.run(command, input=piped.encode(), stdout=subprocess.DEVNULL, check=True)
        runs.append((time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])))
    clock, cpu = map(median, zip(*runs, strict=True))
    return clock, cpu


def batch_lines() -> list[str]:
    paths = [*map(Path, sys.argv[1:])] or [Path(__file__).with_name("everyday_sets.jsonl")]
    tasks = [task for path in paths for task in read(path)]
    return [json.dumps({"facts": task["facts"], "not": task["not"]}) for task in tasks]


def orders() -> str:
    """A table whose times all differ, with one outlier among them."""
    seconds = Random(0).sample(range(10**9), ROWS - 1)
    times = [*(datetime(1995, 1, 1) + timedelta(seconds=each) for each in seconds), "N/A"]
    return "id,time\n" + "".join(f"{row},{value}\n" for row, value in enumerate(times))


def main() -> None:
    sets = batch_lines()
    batch = timed(["--batch", "-"], "\n".join(sets))
    figures = {
        "first answer, seconds": timed(["2024-01-05", "1999-12-31", "2007-06-18"]),
        f"--batch of {len(sets)}, sets a second": [len(sets) / seconds for seconds in batch],
        f"--column of {ROWS:,}, seconds": timed(["--column", "time"], orders()),
    }
    rows = [[name, *(f"{value:.2f}" for value in values)] for name, values in figures.items()]
    print(table([["", "by the clock", "by CPU time"], *rows]))


if __name__ == "__main__":
    main()
