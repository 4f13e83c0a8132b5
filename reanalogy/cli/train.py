"""Train GPT or ReGPT."""

import inspect
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.errors import InstantiationException
from hydra.utils import get_class, instantiate

from reanalogy.cli.jobs import Job, run_jobs
from reanalogy.errors import UserError
from reanalogy.training.settings import TrainSettings
from reanalogy.training.sweeps import folder_before_upgrade, job_folder
from reanalogy.utils.seeds import stable_seed

if TYPE_CHECKING:
    from reanalogy.runs.ranks import Ranks


def main(overrides: list[str]) -> None:
    run_jobs("train", overrides, _run)


def _run(job: Job) -> float:
    settings = TrainSettings.parse(job.config).inheriting(job.chosen)
    # torch is slow to import, so the settings are checked first.
    from reanalogy.runs.launch import launch
    from reanalogy.training.trainer import check_arguments

    check_arguments(settings.trainer)
    return launch(settings.trainer, partial(_run_rank, job, settings))


def _run_rank(job: Job, settings: TrainSettings, ranks: "Ranks") -> float:
    from lightning.pytorch import Callback
    from lightning.pytorch.loggers import Logger

    from reanalogy.training.train import Extensions, train
    from reanalogy.training.trainer import quieten_lightning

    quieten_lightning()
    given = {name: config for name, config in settings.callbacks.items() if config is not None}
    callbacks = [_built(f"callbacks.{name}", config, Callback) for name, config in given.items()]
    arguments = _built("trainer", settings.trainer.model_extra or {}, dict)
    folder = ranks.on_rank_zero(lambda: _folder(job, settings))
    if job.number is not None and not settings.logger.group:
        settings = settings.with_values({"logger.group": _group(job.folder)})
    config = _logger_config(settings, folder)
    loggers = [_built("logger", config, Logger)] if config else []
    return train(settings, job.overridden, folder, ranks, Extensions(callbacks, loggers, arguments))


def _folder(job: Job, settings: TrainSettings) -> Path:
    if not settings.run_dir and (
        begun := folder_before_upgrade(settings, job.swept, job.overridden)
    ):
        return begun
    if job.number is None:
        return job.folder
    return job_folder(job.folder, job.number, settings, job.swept, job.overridden)


def _group(sweep: Path) -> str:
    """The same whenever the sweep is launched, and unlike that of another of the same name."""
    place = sweep.resolve()
    return f"{place.name[:100]}-{stable_seed(str(place)) % 16**6:06x}"


def _logger_config(settings: TrainSettings, folder: Path) -> dict[str, Any]:
    """A logger that takes a `save_dir` or a `name` gets the run's, unless it is given its own."""
    if not (config := settings.logger.model_extra):
        return {}
    _allow_imports_from_here()
    try:
        takes = inspect.signature(get_class(config["_target_"])).parameters
    except (ImportError, ValueError):
        return config  # building it gives the message
    defaults = {"save_dir": str(folder), "name": settings.logger.name}
    return {key: value for key, value in defaults.items() if value and key in takes} | config


def _built(key: str, config: dict[str, Any], kind: type) -> Any:
    """The object that `config` describes, by Hydra's `instantiate`."""
    if "_target_" in str(config):
        _allow_imports_from_here()
    try:
        made = instantiate(config, _convert_="all") if config else config
    except InstantiationException as error:
        reason = str(error.__cause__ or error).strip().splitlines()[0]
        raise UserError(
            f"Can't build {key}: {reason}\nCheck its _target_ and its arguments."
        ) from error
    if not isinstance(made, kind):
        raise UserError(f"{key} isn't a Lightning {kind.__name__}. Name one in {key}._target_.")
    return made


def _allow_imports_from_here() -> None:
    """As `python train.py` does, so that a `_target_` may be in a file of the user's own."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
