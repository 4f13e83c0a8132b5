"""A training run's resident memory, minute by minute.

    python benchmarks/memory.py [OVERRIDE...]

By default it is the default model on `pypi`, for 30 minutes.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from launching import command

from reanalogy.terminal import table

LONG_RUN = ["data=pypi", "trainer.max_steps=1000000", "trainer.max_time=00:30:00"]


def main() -> None:
    peaks: dict[int, int] = {}
    with tempfile.TemporaryDirectory() as scratch:
        run = psutil.Popen(command("train", Path(scratch), *LONG_RUN, *sys.argv[1:]))
        start = time.monotonic()
        while run.poll() is None:
            minute = int(time.monotonic() - start) // 60 + 1
            with suppress(psutil.NoSuchProcess):
                resident = sum(p.memory_info().rss for p in [run, *run.children(recursive=True)])
                peaks[minute] = max(peaks.get(minute, 0), resident)
            time.sleep(0.5)
    print(table([["minute", "peak MB"], *([str(m), f"{b / 1e6:.0f}"] for m, b in peaks.items())]))
    sys.exit(run.returncode)


if __name__ == "__main__":
    main()
