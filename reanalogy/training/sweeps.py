"""Which folder a job belongs in, so that a sweep can be resumed and extended."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from reanalogy.errors import UserError
from reanalogy.runs.folder import RECORD, RUNS, new_run_id, read_record, write_record
from reanalogy.training.settings import TrainSettings, defines_run


def job_folder(
    sweep: Path,
    number: int,
    settings: TrainSettings,
    swept: Collection[str],
    overridden: Collection[str],
) -> Path:
    """That of the same run, if the sweep has it. Otherwise `number`, or the next that is free."""
    if same := list(_same_runs(sweep.glob("[0-9]*"), settings, swept, overridden)):
        return min(same, key=lambda run: (run[0], run[1].name != str(number)))[1]
    numbered = (sweep / str(each) for each in count(number))
    return next(folder for folder in numbered if _claim(folder, settings))


def _claim(folder: Path, settings: TrainSettings) -> bool:
    """Take the folder, unless another job has. Jobs may be choosing side by side."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".claim.lock"):
        if (folder / RECORD).exists():
            return False
        if not any(folder.glob("[!.]*")):  # a record would make the user's files pass for ours
            write_record(folder, "train", new_run_id(), settings)
        return True


def folder_before_upgrade(
    settings: TrainSettings, swept: Collection[str], overridden: Collection[str]
) -> Path | None:
    """Where this SLURM job began the run, if other presets then gave its folder another name."""
    folders = RUNS.glob(f"train-slurm-{os.environ.get('SLURM_JOB_ID')}-*")
    for _, folder in sorted(_same_runs(folders, settings, swept, overridden)):
        record = read_record(folder)
        if record and record["config"].get("presets_version") != settings.presets_version:
            return folder
    return None


def _same_runs(
    folders: Iterable[Path],
    settings: TrainSettings,
    swept: Collection[str],
    overridden: Collection[str],
) -> Iterator[tuple[int, Path]]:
    """Each folder whose run agrees in all that defines one and in the keys `swept`.

    It comes with the number of other settings that differ.
    """
    groups = tuple("" if key == "experiment" else f"{key}." for key in swept)
    for folder in sorted(folders):
        with suppress(UserError):
            record = read_record(folder)
            if record and record["command"] == "train":
                stored = record["config"]
                differences = settings.as_begun(stored, overridden).differences(stored)
                keys = differences.keys() - {"run_dir", "logger.group"}
                if not any(defines_run(key) or f"{key}.".startswith(groups) for key in keys):
                    yield len(keys), folder
