"""Requests to stop. The handler only takes note; the run stops between steps, all ranks at once."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Self

from reanalogy.errors import UserError

# SLURM can be told to send SIGUSR1 ahead of a time limit. Windows has no such signal.
_SIGNALS = [getattr(signal, n) for n in ("SIGTERM", "SIGINT", "SIGUSR1") if hasattr(signal, n)]


class Interrupted(UserError):
    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.exit_code = 128 + number


class StopRequests:
    def __init__(self) -> None:
        self.received = 0

    @contextmanager
    def listening(self) -> Iterator[Self]:
        before = {number: signal.signal(number, self._note) for number in _SIGNALS}
        try:
            yield self
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.received = number


def ignore_in_worker(worker_id: int) -> None:
    """A scheduler signals every process, and a loader worker that died would fail the run."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
