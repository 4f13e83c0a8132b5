"""Stopping between steps, on all ranks at once, with nothing lost."""

import errno
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

from lightning.pytorch import LightningModule, Trainer

from reanalogy.errors import Interrupted
from reanalogy.models.lightning_internals import disable_signal_handlers
from reanalogy.runs.ranks import Ranks
from reanalogy.training.callbacks.steps import StepCallback, may_poll_ranks
from reanalogy.utils.workers import handling_stop_signals

_SIGPIPE = 13


class CoordinatedStop(StepCallback):
    """On a signal or a closed output, on any rank, saves to `path` and raises `Interrupted`.

    After `max_seconds`, or at the last step, it ends the fit with a validation and a log line.
    """

    def __init__(
        self, path: str | Path, max_seconds: float = math.inf, resume_with: str | None = None
    ) -> None:
        self._path = path
        self._max_seconds = max_seconds
        self._resume_with = resume_with or "that as ckpt_path"
        self._restore = ExitStack()
        self.ran_out_of_time = False

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        if stage != "fit":
            return
        self._received = self._agreed = 0
        self._deadline = time.monotonic() + self._max_seconds
        disable_signal_handlers(trainer)
        self._restore.enter_context(handling_stop_signals(self._on_signal))
        for redirect, stream in ((redirect_stdout, sys.stdout), (redirect_stderr, sys.stderr)):
            self._restore.enter_context(redirect(_Output(stream, self._on_signal)))

    def on_step_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.should_stop |= trainer.global_step == trainer.max_steps
        if may_poll_ranks(trainer):
            local = self._received, time.monotonic() > self._deadline
            signals, late = zip(*Ranks.of(trainer).all_gather([local]), strict=True)
            self._agreed = max(signals)
            self.ran_out_of_time = any(late) and not trainer.should_stop
            trainer.should_stop |= any(late)

    def on_step_start(self, trainer: Trainer, module: LightningModule) -> None:
        """Stop here and not sooner, so that the last step's validation and log line are done."""
        if self._agreed:
            trainer.save_checkpoint(self._path, weights_only=False)
            raise Interrupted(
                f"Interrupted; step {trainer.global_step} is saved in {self._path}. "
                f"To resume, launch again with {self._resume_with}",
                self._agreed,
            )

    def teardown(self, *_: Any, **__: Any) -> None:
        self._restore.close()

    on_exception = teardown

    def _on_signal(self, number: int) -> None:
        self._received = self._received or number


class _Output:
    """A stream that reports that nobody is reading it any more, instead of raising."""

    def __init__(self, stream: TextIO, on_closed: Callable[[int], None]) -> None:
        self._stream, self._on_closed = stream, on_closed

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):
                raise
            self._on_closed(_SIGPIPE)
            with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)
