"""A run's folder: its name, its files, its lock and its record."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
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
EARLIER_CORPORA = "earlier_corpora"  # those of `init_from`, in runs that keep no hashes of them
METRICS = "metrics.jsonl"
LAST = Path("checkpoints/last.ckpt")
BEST = Path("checkpoints/best.ckpt")
KEPT = "checkpoints/step_*.ckpt"  # those of `keep_every`
ORIGIN = "reanalogy.json"  # in an exported folder
SAVED_STEP = "train/saved_step"  # the metric that shows that a checkpoint has been written

ANOTHER_RUN_DIR = "Choose another run_dir."

_LOCK_SECONDS = 10  # the loader workers of a killed launch hold the lock for a few


class DamagedRecord(UserError):
    """A `run.json` that can't be read."""


def new_launch_name() -> str:
    """A name that is the same after a SLURM requeue or a torchrun restart, and else is new."""
    # In an interactive allocation, many launches share a job id, and none is requeued.
    if os.environ.get("SLURM_JOB_NAME") not in (None, "bash", "interactive"):
        return f"slurm-{os.environ['SLURM_JOB_ID']}"
    if log := os.environ.get("TORCHELASTIC_ERROR_FILE"):  # LAUNCH/attempt_N/RANK/error.json
        return f"torchrun-{Path(log).parents[2].name[-8:]}"
    return f"{datetime.now():%Y%m%d-%H%M%S}-{new_run_id()[:4]}"


def default_folder(command: str, launch_name: str, settings: Any) -> Path:
    """One script may make several runs under one launch, so their `settings` tell those apart."""
    digest = f"{stable_seed(json.dumps(settings)):016x}"[-6:]
    is_new = launch_name[0].isdigit()
    return RUNS / (f"{command}-{launch_name}" if is_new else f"{command}-{launch_name}-{digest}")


@contextmanager
def lock_run_dir(folder: Path) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give run_dir a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if (path := folder / ".lock").exists() and path.stat().st_size:  # locking would empty it
        raise UserError(f"{path} isn't ours. {ANOTHER_RUN_DIR}")
    lock = FileLock(path)
    try:
        lock.acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        raise UserError(f"Another launch is using {folder}. Choose another run_dir.") from None
    try:
        remove_scratch_files(folder / "checkpoints")
        yield
    finally:
        lock.release()


def write_record(folder: Path, command: str, run_id: str, settings: Settings, **facts: Any) -> None:
    document = {
        "format_version": FORMAT_VERSION,
        "command": command,
        "id": run_id,
        "config": settings.model_dump(mode="json"),
        **facts,
    }
    write_text(folder / RECORD, json.dumps(document, indent=2) + "\n")


def new_run_id() -> str:
    return uuid.uuid4().hex[:12]


def refuse_to_overwrite(folder: Path) -> None:
    refuse_existing(folder, [*RESULT_FILES, RECORD, METRICS], ANOTHER_RUN_DIR)


def read_record(folder: Path) -> dict[str, Any] | None:
    path = folder / RECORD
    if not path.exists():
        return None
    try:
        document = json.loads(path.read_bytes())
        if document["format_version"] <= FORMAT_VERSION:
            return document | {key: document[key] for key in ("command", "id", "config")}
    except (ValueError, KeyError, TypeError):
        raise DamagedRecord(f"{path} is damaged or isn't ours. Choose another run_dir.") from None
    raise UserError(f"{path} was written by a newer ReAnalogy. Upgrade ReAnalogy.")
