"""What several benchmarks share: running commands, and measuring or limiting CPU time."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import DEVNULL, run

REANALOGY = [sys.executable, "-m", "reanalogy"]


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
