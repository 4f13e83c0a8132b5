"""How fast `reanalogy infer` is: its first answer, a batch, and a column of 100,000 values.

    python benchmarks/infer_speed.py [SETS.jsonl]

Each figure is the median of three whole commands, start-up included. The batch is a file for
`--batch`, or else everyday_sets.jsonl. Run it on a quiet machine, or go by the CPU time.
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

from reanalogy.terminal import table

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
    if sys.argv[1:]:
        return Path(sys.argv[1]).read_text("utf-8").strip().split("\n")
    lines = Path(__file__).with_name("everyday_sets.jsonl").read_text("utf-8").splitlines()
    return [json.dumps({"facts": json.loads(line)["examples"]}) for line in lines]


def orders() -> str:
    """A table whose times all differ, with one stray among them."""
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
