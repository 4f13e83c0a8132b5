"""A run's folder: naming it, keeping other launches out, and deciding whether it may be resumed."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.errors import UserError
from reanalogy.files import remove_scratch_files, write_text
from reanalogy.scoring.result_files import RESULT_FILES
from reanalogy.seeds import stable_seed
from reanalogy.settings import Settings, flattened
from reanalogy.training.settings import EvaluateSettings, TrainSettings

FORMAT_VERSION = 1

RUNS = Path("runs")
RECORD = "run.json"
CORPUS = "corpus.json"
METRICS = "metrics.jsonl"

_LOCK_SECONDS = 10  # the loader workers of a killed launch hold the lock for a few

# These decide what a run computes. The others only decide how fast, and for how long.
_DEFINING = ("seed", "data.", "model.", "backbone.", "optimizer.", "trainer.gradient_clip_val")
_INCIDENTAL = ("data.workers", "data.path", "data.dialect")  # the corpus itself is compared
_SUITE_PACE = (
    "llm.concurrency",
    "llm.retries",
    "llm.timeout",
    "llm.batch_size",
    "logger.",
    "run_dir",
)


@dataclass(frozen=True)
class Run:
    folder: Path
    id: str
    corpus: Corpus


def choose_folder(command: str, config: dict[str, Any], started: str, job: int | None) -> Path:
    """`job` numbers the jobs of a sweep, which were `started` together and share a folder."""
    if config["run_dir"]:
        folder = Path(str(config["run_dir"])).expanduser()
    elif command == "train" and _in_slurm_batch():
        # The same after a requeue, so that it resumes; different for each run that a script makes.
        settings = f"{stable_seed(json.dumps(config)):016x}"[-6:]
        return RUNS / f"train-slurm-{os.environ['SLURM_JOB_ID']}-{settings}"
    else:
        folder = _new_folder(command, started)
    return folder if job is None else folder / str(job)


def _in_slurm_batch() -> bool:
    """In an interactive allocation, many launches share a job id, and none is requeued."""
    interactive = os.environ.get("SLURM_JOB_NAME") in (None, "bash", "interactive")
    return "SLURM_JOB_ID" in os.environ and not interactive


@cache
def _new_folder(command: str, started: str) -> Path:
    name = f"{command}-{datetime.fromisoformat(started):%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = RUNS / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            if not RUNS.is_dir():
                raise
        else:
            break
    return folder


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give run_dir a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        raise UserError(f"Another launch is using {folder}. Choose another run_dir.") from None
    try:
        remove_scratch_files(folder / "checkpoints")
        yield
    finally:
        lock.release()


def record(folder: Path, command: str, run_id: str, settings: Settings) -> None:
    document = {
        "format_version": FORMAT_VERSION,
        "command": command,
        "id": run_id,
        "config": settings.model_dump(mode="json"),
    }
    write_text(folder / RECORD, json.dumps(document, indent=2) + "\n")


def new_run_id() -> str:
    return uuid.uuid4().hex[:12]


def refuse_to_overwrite(folder: Path) -> None:
    for name in (*RESULT_FILES, RECORD):
        if (folder / name).exists():
            raise UserError(f"{folder} already holds {name}. Choose another run_dir.")


def suite_run_id(folder: Path, settings: EvaluateSettings) -> str:
    """The very same evaluation may be launched again in its folder, to fill in failed requests."""

    def defining(config: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in flattened(config) if not key.startswith(_SUITE_PACE)}

    earlier = read_record(folder)
    if earlier and defining(earlier["config"]) == defining(settings.model_dump(mode="json")):
        return earlier["id"]
    refuse_to_overwrite(folder)
    return new_run_id()


def refuse_differences(folder: Path, before: dict[str, Any], settings: TrainSettings) -> None:
    now = dict(flattened(settings.model_dump(mode="json")))
    differences = [
        f"{key} was {value}, and is now {now.get(key)}"
        for key, value in flattened(before)
        if key.startswith(_DEFINING) and key not in _INCIDENTAL and now.get(key) != value
    ]
    if differences:
        raise UserError(
            f"Can't resume {folder}: {'; '.join(differences)}. "
            "Launch with the run's own settings, or with a new run_dir."
        )


def open_run(folder: Path, settings: TrainSettings) -> Run:
    """The run in `folder` if `settings` describe it, or a new one if there is none."""
    earlier = read_record(folder)
    if earlier and earlier["command"] != "train":
        raise UserError(f"{folder} holds an evaluation. Choose another run_dir.")
    if not any(folder.glob("checkpoints/*.ckpt")) and not (folder / METRICS).exists():
        earlier = None  # it failed before its first step, so there is nothing to keep
    if earlier:
        refuse_differences(folder, earlier["config"], settings)
    data = settings.data
    if earlier and (folder / CORPUS).exists():
        # Named corpora change with the installed packages, so a run goes on with its own copy.
        corpus = Corpus.read(folder / CORPUS)
        dialect_changed = data.dialect != earlier["config"]["data"]["dialect"]
        if data.name == "file" or dialect_changed:
            asked = load_corpus(data.name, path=data.path, dialect=data.dialect)
            refuse_other_corpus(folder, corpus.fingerprint, asked)
    else:
        corpus = load_corpus(data.name, path=data.path, dialect=data.dialect)
    agents_id = os.environ.get("WANDB_RUN_ID") if "WANDB_SWEEP_ID" in os.environ else None
    return Run(folder, earlier["id"] if earlier else agents_id or new_run_id(), corpus)


def refuse_other_corpus(folder: Path, fingerprint: str, corpus: Corpus) -> None:
    if corpus.fingerprint != fingerprint:
        raise UserError(
            f"Can't resume {folder}: its corpus had the fingerprint {fingerprint}, and this one "
            f"has {corpus.fingerprint}. Restore the rules and dialect, or use a new run_dir."
        )


def read_record(folder: Path) -> dict[str, Any] | None:
    path = folder / RECORD
    if not path.exists():
        return None
    try:
        document = json.loads(path.read_bytes())
        if document["format_version"] <= FORMAT_VERSION:
            return {key: document[key] for key in ("command", "id", "config")}
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged or isn't ours. Choose another run_dir.") from None
    raise UserError(f"{path} was written by a newer ReAnalogy. Upgrade ReAnalogy.")
