"""A job's folder, so that a sweep can be resumed and extended, and its names in W&B."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from reanalogy.errors import UserError
from reanalogy.migrations import PRESETS_VERSION, presets_version
from reanalogy.runs.folder import RECORD, RUNS, RunDir, new_run_id
from reanalogy.runs.jobs import Job, key_of
from reanalogy.training.settings import TrainSettings, defines_run
from reanalogy.utils.seeds import stable_seed


def choose_run_dir(job: Job, settings: TrainSettings) -> RunDir:
    """Return the folder that holds this run already, or else a free one."""
    if not settings.run_dir:
        # A default folder is named by its settings, which an upgrade may change before a requeue.
        requeued = RUNS.glob(f"train-slurm-{os.environ.get('SLURM_JOB_ID')}-*")
        for _, folder, version in sorted(_same_runs(requeued, job, settings)):
            if version != PRESETS_VERSION:
                return RunDir(folder)
    if job.number is None:
        return RunDir(job.folder)
    if same := list(_same_runs(job.folder.glob("[0-9]*"), job, settings)):
        return RunDir(min(same, key=lambda run: (run[0], run[1].name != str(job.number)))[1])
    numbered = (RunDir(job.folder / str(number)) for number in count(job.number))
    return next(run_dir for run_dir in numbered if _claim(run_dir, settings))


def wandb_group(sweep: Path) -> str:
    """Return a name that is the same at every launch, and differs between folders of one name."""
    place = sweep.resolve()
    return f"{place.name[:100]}-{stable_seed(str(place)) % 16**6:06x}"


def wandb_name(job: Job, model: str) -> str:
    """Return a name such as `regpt seed=1`. What is swept comes first, as a long name is cut."""
    words = [model]
    for override in sorted(job.overrides, key=lambda each: key_of(each) not in job.swept):
        key, value = key_of(override), override.partition("=")[2].strip("'")
        if key == "model":
            words[0] = value
        elif key.split(".")[0] not in ("run_dir", "logger"):
            words.append(f"{key}={value}")
    return " ".join(words)


def _claim(run_dir: RunDir, settings: TrainSettings) -> bool:
    """Take the folder, unless another job has. Jobs may be choosing side by side."""
    run_dir.path.mkdir(parents=True, exist_ok=True)
    with FileLock(run_dir / ".claim.lock"):
        if (run_dir / RECORD).exists():
            return False
        if not any(run_dir.path.glob("[!.]*")):  # a record would pass the user's files off as ours
            run_dir.write_record("train", new_run_id(), settings)
        return True


def _same_runs(
    folders: Iterable[Path], job: Job, settings: TrainSettings
) -> Iterator[tuple[int, Path, int]]:
    """Find the runs that agree with the job in all that defines a run, and in the swept keys.

    Yield the number of other settings that differ, the folder, and its `presets_version`.
    """
    groups = tuple("" if key == "experiment" else f"{key}." for key in job.swept)
    for folder in sorted(folders):
        with suppress(UserError):
            record = RunDir(folder).read_record()
            if record and record["command"] == "train":
                stored = record["config"]
                differences = settings.as_begun(stored, job.overridden).differences(stored)
                keys = differences.keys() - {"run_dir", "logger.group"}
                if not any(defines_run(key) or f"{key}.".startswith(groups) for key in keys):
                    yield len(keys), folder, presets_version(stored)
