"""Giving up threads on a busy machine.

Decoding is many small operations, after each of which torch's threads spin until all are done. If
other processes hold the cores, most of the time goes on spinning for a thread that isn't running.
Making them sleep instead would halve the speed of a quiet machine.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

_WINDOW = 0.1  # seconds between measurements
_CALM = 2.0  # seconds after a shortage, before more threads are tried
_ENOUGH = 0.8  # of a core for each thread


class ThreadBudget:
    """Keeps torch to as many threads as this process has lately been given cores."""

    def __init__(self) -> None:
        self._limit = math.inf
        self._last_shortage = -math.inf

    @contextmanager
    def applied(self) -> Iterator[Callable[[], None]]:
        """Yields a function to call between steps. The threads are restored afterwards."""
        most = torch.get_num_threads()
        start, used = time.perf_counter(), time.process_time()

        def adjust() -> None:
            nonlocal start, used
            now, threads = time.perf_counter(), torch.get_num_threads()
            if now - start > _WINDOW:
                cores = (time.process_time() - used) / (now - start)
                start, used = now, time.process_time()
                if cores < _ENOUGH * threads:
                    self._limit, self._last_shortage = max(int(cores), 1), now
                elif now - self._last_shortage > _CALM:
                    self._limit = 2 * threads
            _use(int(min(self._limit, most)))

        try:
            adjust()
            yield adjust
        finally:
            _use(most)


def _use(threads: int) -> None:
    if threads != torch.get_num_threads():
        torch.set_num_threads(threads)
