"""Worker processes that leave signals to their parent, and never outlive it."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread
from typing import Any

from reanalogy.errors import UserError

_MAX_WORKERS = 8

# Schedulers warn with SIGUSR1 or SIGUSR2 ahead of a time limit. Windows has only the first two.
_STOP_NAMES = ("SIGTERM", "SIGINT", "SIGUSR1", "SIGUSR2", "SIGHUP")
STOP_SIGNALS = [number for number in signal.Signals if number.name in _STOP_NAMES]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_pool(workers: int) -> ProcessPoolExecutor:
    """Return a pool of spawned workers, since a process with CUDA or threads isn't safe to fork."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)


def parallel_map(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """Yield the results in order, using several cores if there are enough items to repay that."""
    workers = min(usable_cores(), len(items) // 2, _MAX_WORKERS)
    if workers < 2:
        yield from map(function, items)
        return
    others = set(multiprocessing.active_children())
    with process_pool(workers) as pool:
        try:
            # Each of these starts a worker, which inherits SIG_IGN and so prints no traceback.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            futures = [pool.submit(function, item) for item in items[:workers]]
            signal.signal(signal.SIGINT, handler)
            futures += [pool.submit(function, item) for item in items[workers:]]
            yield from (future.result() for future in futures)
        except BrokenExecutor:
            raise UserError("A worker was killed. If memory ran out, split the input.") from None
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()  # or the pool would finish all its work before an error is shown


def ignore_signals(worker_id: int = 0) -> None:
    """Ignore stop signals in a worker. A scheduler signals every process of a job."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def handling_stop_signals(handler: Callable[[int], object]) -> Iterator[None]:
    """Call `handler` with each stop signal. An ignored SIGHUP, as under nohup, stays ignored."""
    with ExitStack() as restore:
        for number in STOP_SIGNALS:
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:
                previous = signal.signal(number, lambda number, _: handler(number))
                restore.callback(signal.signal, number, previous)
        yield


@contextmanager
def forwarding_signals(pids: Sequence[int]) -> Iterator[list[int]]:
    """Pass each stop signal on to these processes, and add it to the list that this yields."""
    received: list[int] = []

    def forward(number: int) -> None:
        received.append(number)
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    with handling_stop_signals(forward):
        yield received


def _start_worker() -> None:
    ignore_signals()
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
