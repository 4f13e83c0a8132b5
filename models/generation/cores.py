"""Use fewer threads while decoding on a busy machine, where that is up to twice as fast.

After each small operation, torch's threads spin until all are done. If other processes hold the
cores, most of that wait is for a thread that isn't running.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

_WINDOW = 0.1  # seconds between measurements
_COOLDOWN = 2.0  # seconds after a shortage, before more threads are tried
_MIN_SHARE = 0.8  # of a core for each thread


class ThreadBudget:
    """Limits torch's threads to the number of cores that this process has recently had."""

    _limit = math.inf
    _last_shortage = -math.inf

    @contextmanager
    def applied(self) -> Iterator[Callable[[], None]]:
        """Yield a function to call between steps. The thread count is restored afterwards."""
        most = torch.get_num_threads()
        start, used = time.perf_counter(), time.process_time()

        def adjust() -> None:
            nonlocal start, used
            now, threads = time.perf_counter(), torch.get_num_threads()
            if now - start > _WINDOW:
                cores = (time.process_time() - used) / (now - start)
                start, used = now, time.process_time()
                if cores < _MIN_SHARE * threads:
                    self._limit, self._last_shortage = max(int(cores), 1), now
                elif now - self._last_shortage > _COOLDOWN:
                    self._limit = 2 * threads
            _set_threads(int(min(self._limit, most)))

        try:
            adjust()
            yield adjust
        finally:
            _set_threads(most)


def _set_threads(threads: int) -> None:
    if threads != torch.get_num_threads():
        torch.set_num_threads(threads)
