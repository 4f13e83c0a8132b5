"""Worker processes that outlast a scheduler's signals, but never their parent."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from threading import Thread


def process_pool(workers: int) -> ProcessPoolExecutor:
    """Its workers are spawned, since a process with CUDA or threads isn't safe to fork."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)


def ignore_signals(worker_id: int = 0) -> None:
    """A scheduler signals every process, and a worker that died would fail the run."""
    for name in ("SIGTERM", "SIGINT", "SIGUSR1", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)


def _start_worker() -> None:
    ignore_signals()
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
