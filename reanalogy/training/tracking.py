"""Where metrics go: always to a local file, and to W&B whenever that works."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from reanalogy.errors import UserError
from reanalogy.files import write_text
from reanalogy.scoring import spreadsheet_safe
from reanalogy.terminal import notice
from reanalogy.training.settings import LoggerSettings

METRICS = "metrics.jsonl"
FORMAT_VERSION = 1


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
        if self._run:
            self._run.log({"step": step, **metrics})

    def log_table(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if self._run and rows:
            import wandb

            cells = [[_cell(value) for value in row.values()] for row in rows]
            self._run.log({name: wandb.Table(columns=list(rows[0]), data=cells)})

    def log_figures(self, figures: Mapping[str, Any]) -> None:
        if self._run:
            import wandb

            self._run.log({name: wandb.Image(figure) for name, figure in figures.items()})

    def forget_after(self, step: int) -> None:
        """A killed launch logged steps beyond its last checkpoint, which will now be run again."""
        if self._folder and (path := self._folder / METRICS).exists():
            kept = ""
            for line in path.read_text(errors="replace").splitlines():
                with suppress(ValueError, KeyError, TypeError):  # the kill may have torn a line
                    kept += f"{line}\n" if json.loads(line)["step"] <= step else ""
            write_text(path, kept)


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

            run.finish(exit_code=exit_code)
            wandb.teardown()


def _start_wandb(settings: LoggerSettings, **details: Any) -> Any:
    mode = os.environ.get("WANDB_MODE", "auto") if settings.mode == "auto" else settings.mode
    if mode == "disabled":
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
            resume="allow" if mode == "online" else None,
            settings=wandb.Settings(console="off", init_timeout=30),
            **details,
        )
        # Against our own step, since W&B's can't go back to a checkpoint.
        run.define_metric("*", step_metric="step")
        return run

    reason = "W&B is offline"
    if mode != "offline":
        try:
            if wandb.login(prompt=False, verify=False):
                run = start("online")
                notice(f"W&B: {run.url}")
                return run
            reason = "No W&B login, so it is offline"
        except Exception as error:  # whatever is wrong with W&B, it mustn't cost the run
            wandb.teardown()
            reason = f"W&B failed to start ({type(error).__name__}), so it is offline"
    try:
        run = start("offline")
    except wandb.errors.UsageError as error:
        raise UserError(f"W&B refuses the logger settings: {error}") from error
    notice(f"{reason}; `wandb sync {Path(run.dir).parent}` uploads this run later.")
    return run


def _cell(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return "\n".join(map(spreadsheet_safe, value))
    return spreadsheet_safe(value) if isinstance(value, str) else value
