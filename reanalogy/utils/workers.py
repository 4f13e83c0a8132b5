"""Worker processes that leave signals to their parent, and never outlast it."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.pool import AsyncResult
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import TypeVar

from reanalogy.errors import UserError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_WORKERS = 8

# Schedulers warn with SIGUSR1 or SIGUSR2 ahead of a time limit. Windows has only the first two.
_STOP_NAMES = ("SIGTERM", "SIGINT", "SIGUSR1", "SIGUSR2", "SIGHUP")
STOP_SIGNALS = [number for number in signal.Signals if number.name in _STOP_NAMES]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_pool(workers: int) -> ProcessPoolExecutor:
    """Its workers are spawned, since a process with CUDA or threads isn't safe to fork."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)


@contextmanager
def parallel_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Iterator[Iterator[_Result]]:
    """`map` on several cores, if there are enough items to repay starting a process on each."""
    workers = min(usable_cores(), len(items) // 2, _MOST_WORKERS)
    if workers < 2:
        yield map(function, items)
        return
    # Unlike an executor, a Pool can drop its work in hand. Its workers ignore Ctrl-C from their
    # very start, or each would print a traceback.
    others = set(multiprocessing.active_children())
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        pool = multiprocessing.get_context("spawn").Pool(workers, _watch_parent)
    finally:
        signal.signal(signal.SIGINT, handler)
    with pool:
        started = set(multiprocessing.active_children()) - others
        pending = [pool.apply_async(function, (item,)) for item in items]
        yield (_awaited(result, started) for result in pending)


def _awaited(result: AsyncResult[_Result], workers: set[BaseProcess]) -> _Result:
    """A Pool replaces a worker that dies, and would wait for that one's result for ever."""
    while not result.ready():
        if not all(worker.is_alive() for worker in workers):
            raise UserError("A worker was killed, perhaps for lack of memory. Give less at a time.")
        result.wait(1)
    return result.get()


def ignore_signals(worker_id: int = 0) -> None:
    """A scheduler signals every process, and a worker that died would fail the run."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def handling_stop_signals(handler: Callable[[int], object]) -> Iterator[None]:
    """A hang-up that is ignored, as under nohup, stays so."""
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
    _watch_parent()


def _watch_parent() -> None:
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
