"""Time `reanalogy infer`: its first answer, a batch, and a column of 100,000 values.

    python benchmarks/infer_speed.py [TASKS.jsonl ...]

Each figure is the median CPU time of three commands, start-up included. The batch comes from the
files given, or else everyday_sets.jsonl.
"""

import json
import sys
from datetime import datetime, timedelta
from random import Random
from statistics import median

from common import EVERYDAY_SETS, cpu_seconds, read_tasks


def timed(*arguments: str, stdin: str = "") -> float:
    return median(cpu_seconds("infer", *arguments, stdin=stdin) for _ in range(3))


def main() -> None:
    print(f"First answer: {timed('2024-01-05', '1999-12-31', '2007-06-18'):.2f} s")

    tasks = [task for path in sys.argv[1:] or [EVERYDAY_SETS] for task in read_tasks(path)]
    batch = "\n".join(json.dumps({"facts": task["facts"], "not": task["not"]}) for task in tasks)
    print(f"--batch of {len(tasks)}: {len(tasks) / timed('--batch', '-', stdin=batch):.1f} sets/s")

    seconds = Random(0).sample(range(10**9), 99_999)
    times = [*(datetime(1995, 1, 1) + timedelta(seconds=each) for each in seconds), "N/A"]
    table = "id,time\n" + "".join(f"{row},{value}\n" for row, value in enumerate(times))
    print(f"--column of {len(times):,}: {timed('--column', 'time', stdin=table):.2f} s")


if __name__ == "__main__":
    main()
