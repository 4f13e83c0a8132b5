"""Which subfolder of a sweep a job belongs in, so that a sweep can be resumed and extended."""

from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.runs.folder import RECORD, read_record
from reanalogy.training.settings import TrainSettings, defines_run


def job_folder(
    sweep: Path,
    number: int,
    settings: TrainSettings,
    swept: Collection[str],
    overridden: Collection[str],
) -> Path:
    """That of the same run, if the sweep has it. Otherwise `number`, or the next that is free.

    Two jobs are the same run if they agree in all that defines one, and in the keys `swept`.
    """
    groups = tuple("" if key == "experiment" else f"{key}." for key in swept)
    same = []
    for folder in sorted(path.parent for path in sweep.glob(f"[0-9]*/{RECORD}")):
        with suppress(UserError):
            record = read_record(folder)
            if record and record["command"] == "train":
                stored = record["config"]
                differences = settings.as_begun(stored, overridden).differences(stored)
                keys = differences.keys() - {"run_dir", "logger.group"}
                if not any(defines_run(key) or f"{key}.".startswith(groups) for key in keys):
                    same.append((len(keys), folder.name != str(number), folder))
    if same:
        return min(same)[2]
    if not (sweep / str(number) / RECORD).exists():
        return sweep / str(number)
    for later in count(number + 1):
        with suppress(FileExistsError):  # jobs may be choosing side by side
            (sweep / str(later)).mkdir()
            break
    return sweep / str(later)
