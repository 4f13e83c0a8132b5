"""What several benchmarks share: reading tasks, and measuring or limiting CPU time."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, run

REANALOGY = [sys.executable, "-m", "reanalogy"]
EVERYDAY_SETS = Path(__file__).with_name("everyday_sets.jsonl")


def read_tasks(path: str | Path) -> list[dict]:
    """Return tasks for `infer`: `facts` and `not` to show, `accept` and `reject` to score on."""
    tasks = map(json.loads, Path(path).read_text("utf-8").splitlines())
    return [{"facts": task.get("examples"), "not": [], **task} for task in tasks]


def cpu_seconds(*arguments: str, stdin: str = "") -> float:
    """Run a `reanalogy` command, and return its CPU time."""
    before = sum(os.times()[2:4])
    run([*REANALOGY, *arguments], input=stdin, text=True, stdout=DEVNULL, check=True)
    return sum(os.times()[2:4]) - before


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise TimeoutError after this much CPU time. `re` and other samplers can run for ever."""

    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
