"""Logging to W&B, for as long as that works. No failure of W&B stops a run."""

import os
import shlex
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial, wraps
from pathlib import Path
from typing import Any

from reanalogy.reporting.result_files import spreadsheet_safe
from reanalogy.runs.folder import METRICS
from reanalogy.runs.settings import LoggerSettings
from reanalogy.utils.terminal import notice

_UNFLUSHED_ROWS = 200  # several times what W&B's process keeps in its buffer
_LONGEST_NAME = 128


def _tolerant(method: Callable[..., None]) -> Callable[..., None]:
    """Skip a `Tracker`'s method if it has no run. Any error in the method turns the tracker off."""

    @wraps(method)
    def tolerant(tracker: "Tracker", *arguments: Any) -> None:
        try:
            if tracker.run:
                method(tracker, *arguments)
        except Exception as error:
            notice(f"W&B failed ({type(error).__name__}); the local files are still written.")
            tracker.run = None

    return tolerant


class Tracker:
    """Logs to a W&B run. Without one, as on every rank but rank 0, it discards everything."""

    def __init__(self, run: Any = None) -> None:
        self.run = run
        self.latest_rows: deque[dict[str, float]] = deque(maxlen=_UNFLUSHED_ROWS)

    def log(self, step: int, metrics: Mapping[str, float]) -> None:
        self.latest_rows.append(row := {"step": step, **metrics})
        self.log_rows([row])

    @_tolerant
    def log_rows(self, rows: Iterable[Mapping[str, float]]) -> None:
        for row in rows:
            self.run.log(dict(row))

    @_tolerant
    def log_summary(self, scalars: Mapping[str, float]) -> None:
        """Log values by which runs can be sorted and filtered."""
        self.run.summary.update(dict(scalars))

    @_tolerant
    def log_table(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        import wandb

        if cells := [list(map(_cell, row.values())) for row in rows]:
            self.run.log({name: wandb.Table(columns=list(rows[0]), data=cells)})

    @_tolerant
    def log_lines(
        self, name: str, x: str, y: str, points: Sequence[tuple[str, float, float]]
    ) -> None:
        """Log an interactive chart. Each point is the name of its line, its x and its y."""
        import wandb

        table = wandb.Table(columns=["line", x, y], data=[list(map(_cell, p)) for p in points])
        self.run.log({name: wandb.plot.line(table, x, y, stroke="line", title=f"{y} by {x}")})

    @_tolerant
    def log_figures(self, draw: Callable[[], Mapping[str, Any]]) -> None:
        import matplotlib.pyplot  # noqa: F401 (W&B uses it without importing it)
        import wandb

        self.run.log({name: wandb.Image(figure) for name, figure in draw().items()})

    @_tolerant
    def log_checkpoints(self, run_id: str, paths: Sequence[Path]) -> None:
        """Upload checkpoints as versions of one artifact, with the aliases `last` and `best`."""
        for path in filter(Path.exists, paths):
            artifact = self.run.log_artifact(path, f"model-{run_id}", "model", [path.stem])
            if not self.run.offline:
                notice(f"Uploading {path} to W&B.")
                artifact.wait()  # `finish` has a time limit, and would drop the rest


@contextmanager
def tracked(settings: LoggerSettings, folder: Path, **details: Any) -> Iterator[Tracker]:
    """Start a W&B run and finish it after the block. It is marked as failed if the block raises.

    `details` go to `wandb.init`. The user's `name` and `group` replace those given.
    """
    details["name"] = settings.name or details["name"][:_LONGEST_NAME]
    details["group"] = settings.group or details["group"]
    start = partial(_start_wandb, settings, dir=folder, **details)
    tracker, exit_code = Tracker(run := start()), 1
    try:
        yield tracker
        exit_code = 0
    finally:
        # A scheduler's signal to every process ends W&B's own, with the rows that it still held.
        if run and not _finish(run, exit_code) and (run := start()):
            Tracker(run).log_rows(tracker.latest_rows)
            if not _finish(run, exit_code):
                notice(f"W&B lacks the end of this run, which {folder / METRICS} has.")


def _finish(run: Any, exit_code: int) -> bool:
    """Finish the run. Return False if W&B's process has gone."""
    import wandb

    sync = _sync_command(run)
    try:
        run.finish(exit_code=exit_code)
    except TimeoutError:
        notice(f"W&B didn't get all of this run in time; {sync} uploads the rest.")
    except Exception:
        return False
    finally:
        with suppress(Exception):
            wandb.teardown()
    return True


def _sync_command(run: Any) -> str:
    return f"`wandb sync {shlex.quote(str(Path(run.dir).parent))}`"


def _start_wandb(settings: LoggerSettings, **details: Any) -> Any:
    """Start a run online if possible, or else offline. Return None if both fail."""
    wanted = os.environ.get("WANDB_MODE") if settings.mode == "auto" else settings.mode
    if wanted == "disabled":
        return None
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb

    def start(mode: Any) -> Any:
        run = wandb.init(
            mode=mode,
            project=settings.project,
            entity=settings.entity,
            tags=settings.tags,
            resume="allow",  # offline too, or syncing a resumed run would replace its history
            settings=wandb.Settings(
                console="off", init_timeout=30, finish_timeout=120, finish_timeout_raises=True
            ),
            **details,
        )
        # Against our own step, since W&B's can't go back to a checkpoint.
        run.define_metric("*", step_metric="step")
        return run

    reason = "W&B is offline"
    if wanted not in ("offline", "dryrun"):
        try:
            if wandb.login(prompt=False, verify=False):
                run = start("online")
                notice(f"W&B: {run.url}")
                return run
            reason = "No W&B login, so it is offline"
        except Exception as error:
            reason = f"W&B failed to start ({type(error).__name__}), so it is offline"
    try:
        wandb.teardown()  # forgets the attempt to go online
        run = start("offline")
    except Exception as error:
        notice(f"W&B can't start, so there will be local files only: {error}")
        return None
    notice(f"{reason}; {_sync_command(run)} uploads this run later.")
    return run


def _cell(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return "\n".join(map(spreadsheet_safe, value))
    return spreadsheet_safe(value) if isinstance(value, str) else value
