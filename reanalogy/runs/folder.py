"""A run's folder: its name, its lock, its record and its metrics. This imports no torch."""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reanalogy.errors import UserError
from reanalogy.reporting.result_files import RESULT_FILES
from reanalogy.settings import Settings
from reanalogy.utils.files import remove_scratch_files, write_text
from reanalogy.utils.outputs import refuse_existing
from reanalogy.utils.seeds import stable_seed

FORMAT_VERSION = 1

RUNS = Path("runs")
RECORD = "run.json"
CORPUS = "corpus.json"
METRICS = "metrics.jsonl"
LAST = Path("checkpoints/last.ckpt")
BEST = Path("checkpoints/best.ckpt")
KEPT = "checkpoints/step_*.ckpt"  # from `keep_every`
SAVED_STEP = "train/saved_step"  # the metric that shows that a checkpoint has been written

ANOTHER_RUN_DIR = "Choose another run_dir."

_LOCK_SECONDS = 10  # the loader workers of a killed launch hold the lock for a few


class DamagedRecord(UserError):
    """A `run.json` that can't be read."""


class RunDir:
    """The folder of one training run or evaluation. `run_dir / NAME` is a path in it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str | Path) -> Path:
        return self.path / name

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Create the folder if need be, and keep other launches out of it."""
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"{self} is a file. Give run_dir a folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        if (path := self / ".lock").exists() and path.stat().st_size:  # locking would empty it
            raise UserError(f"{path} isn't ours. {ANOTHER_RUN_DIR}")
        try:
            lock = FileLock(path).acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            raise UserError(f"Another launch is using {self}. {ANOTHER_RUN_DIR}") from None
        with lock:
            remove_scratch_files(self / LAST.parent)
            yield

    def refuse_to_overwrite(self) -> None:
        """Refuse a folder that holds results, a record or metrics."""
        refuse_existing(self.path, [*RESULT_FILES, RECORD, METRICS], ANOTHER_RUN_DIR)

    def write_record(self, command: str, run_id: str, settings: Settings, **metadata: Any) -> None:
        """Write `run.json`: what was run, with which settings and by which ReAnalogy."""
        record = {
            "format_version": FORMAT_VERSION,
            "command": command,
            "id": run_id,
            "config": settings.model_dump(mode="json"),
            **provenance(),
            **metadata,
        }
        write_text(self / RECORD, json.dumps(record, indent=2) + "\n")

    def read_record(self) -> dict[str, Any] | None:
        """Return the contents of `run.json`, or None if there is none."""
        if not (path := self / RECORD).exists():
            return None
        try:
            record = json.loads(path.read_bytes())
            if record["format_version"] <= FORMAT_VERSION:
                return record | {key: record[key] for key in ("command", "id", "config")}
        except (ValueError, KeyError, TypeError):
            raise DamagedRecord(f"{path} is damaged or isn't ours. {ANOTHER_RUN_DIR}") from None
        raise UserError(f"{path} was written by a newer ReAnalogy. Upgrade ReAnalogy.")

    def append_metrics(self, step: int, metrics: Mapping[str, float]) -> None:
        line = {"step": step, **metrics, "format_version": FORMAT_VERSION}
        with (self / METRICS).open("a") as file:
            print(json.dumps(line, default=float), file=file)

    def read_metrics(self) -> list[dict[str, Any]]:
        """Return the lines of `metrics.jsonl`, without any that a kill cut short."""
        lines, path = [], self / METRICS
        for text in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError, KeyError, TypeError):
                if (line := json.loads(text))["step"] >= 0:
                    lines.append(line)
        return lines

    def truncate_metrics(self, step: int) -> None:
        """Drop the lines after `step`, which a resumed run is about to log again."""
        if (self / METRICS).exists():
            kept = [line for line in self.read_metrics() if line["step"] <= step]
            write_text(self / METRICS, "".join(json.dumps(line) + "\n" for line in kept))


@cache
def provenance() -> dict[str, str | None]:
    """Return our version and commit. The commit is known in a checkout, and after a git install."""
    package, checkout = distribution("reanalogy"), Path(__file__).parents[2]
    source = json.loads(package.read_text("direct_url.json") or "{}")
    commit = source.get("vcs_info", {}).get("commit_id")
    if (checkout / ".git").exists():
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            found = subprocess.run(describe, cwd=checkout, capture_output=True, check=True)
            commit = found.stdout.decode().strip()
    return {"version": package.version, "commit": commit}


def new_run_id() -> str:
    return uuid.uuid4().hex[:12]


def new_launch_name() -> str:
    """Return a new name, which stays the same after a SLURM requeue or a torchrun restart."""
    # In an interactive allocation, many launches share a job id, and none is requeued.
    if os.environ.get("SLURM_JOB_NAME") not in (None, "bash", "interactive"):
        return f"slurm-{os.environ['SLURM_JOB_ID']}"
    if log := os.environ.get("TORCHELASTIC_ERROR_FILE"):  # LAUNCH/attempt_N/RANK/error.json
        return f"torchrun-{Path(log).parents[2].name[-8:]}"
    return f"{datetime.now():%Y%m%d-%H%M%S}-{new_run_id()[:4]}"


def default_folder(command: str, launch_name: str, settings: Any) -> Path:
    """Return a folder under runs/. `settings` tell apart the runs of one scheduler job."""
    digest = f"{stable_seed(json.dumps(settings)):016x}"[-6:]
    is_new = launch_name[0].isdigit()
    return RUNS / (f"{command}-{launch_name}" if is_new else f"{command}-{launch_name}-{digest}")
