"""Where metrics go: always to a local file, and to W&B for as long as that works."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from reanalogy.files import write_text
from reanalogy.scoring import spreadsheet_safe
from reanalogy.terminal import notice
from reanalogy.training.run_folder import FORMAT_VERSION, METRICS
from reanalogy.training.settings import LoggerSettings


class Tracker:
    """With no folder it discards everything, as every rank but the first should."""

    def __init__(self, folder: Path | None = None, run: Any = None) -> None:
        self._folder = folder
        self._run = run

    def log(self, step: int, metrics: Mapping[str, float]) -> None:
        if self._folder:
            line = {"step": step, **metrics, "format_version": FORMAT_VERSION}
            with (self._folder / METRICS).open("a") as file:
                print(json.dumps(line), file=file)
        self._send(lambda wandb: {"step": step, **metrics})

    def log_table(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            cells = [[_cell(value) for value in row.values()] for row in rows]
            self._send(lambda wandb: {name: wandb.Table(columns=list(rows[0]), data=cells)})

    def log_figures(self, draw: Callable[[], Mapping[str, Any]]) -> None:
        self._send(lambda wandb: {name: wandb.Image(figure) for name, figure in draw().items()})

    def _send(self, message: Callable[[Any], dict[str, Any]]) -> None:
        if self._run:
            import wandb

            try:
                self._run.log(message(wandb))
            except Exception as error:  # whatever is wrong with W&B, it mustn't cost the run
                notice(f"W&B failed ({type(error).__name__}); the local files are still written.")
                self._run = None


def forget_after(folder: Path, step: int) -> None:
    """A killed launch logged steps beyond its last checkpoint, which will now be run again."""
    if (path := folder / METRICS).exists():
        kept = []
        for line in path.read_text(errors="replace").splitlines():
            with suppress(ValueError, KeyError, TypeError):  # the kill may have torn a line
                if json.loads(line)["step"] <= step:
                    kept.append(f"{line}\n")
        write_text(path, "".join(kept))


@contextmanager
def tracked(
    settings: LoggerSettings, folder: Path, *, job_type: str, run_id: str, group: str, config: Any
) -> Iterator[Tracker]:
    """One W&B run, which is always finished, and is marked as failed if the block raises."""
    run = _start_wandb(
        settings, dir=folder, id=run_id, group=group, job_type=job_type, config=config
    )
    exit_code = 1
    try:
        yield Tracker(folder, run)
        exit_code = 0
    finally:
        if run:
            import wandb

            with suppress(Exception):
                run.finish(exit_code=exit_code)
                wandb.teardown()


def _start_wandb(settings: LoggerSettings, **details: Any) -> Any:
    """Online if it can be, else offline, else not at all."""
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
            name=settings.name or "/".join(details["dir"].absolute().parts[-2:]),
            tags=settings.tags,
            resume="allow",  # offline too, or syncing a resumed run would replace its history
            settings=wandb.Settings(console="off", init_timeout=30, finish_timeout=120),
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
    notice(f"{reason}; `wandb sync {Path(run.dir).parent}` uploads this run later.")
    return run


def _cell(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return "\n".join(map(spreadsheet_safe, value))
    return spreadsheet_safe(value) if isinstance(value, str) else value
