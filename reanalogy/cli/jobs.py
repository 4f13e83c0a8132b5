"""From Hydra's command line to typed settings, and on to every rank. Hydra stops here."""

import json
import logging
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from reanalogy.errors import OutOfMemory, UserError
from reanalogy.settings import flattened, unknown_setting
from reanalogy.training.run_folder import RUNS, choose_folder
from reanalogy.training.settings import DeviceSettings

if TYPE_CHECKING:
    from reanalogy.training.ranks import Ranks

# Lightning starts further ranks by running our command line again, which in a sweep would run
# every job again. So they get their one job through this variable, and never see Hydra.
_JOB_VARIABLE = "_REANALOGY_JOB"

_CONFIGS = "reanalogy.conf"

OmegaConf.register_new_resolver("sweep_dir", lambda run_dir: str(run_dir or RUNS), replace=True)


@dataclass(frozen=True)
class Job:
    command: str
    config: dict[str, Any]
    started: str  # when the command was, in ISO format
    number: int | None  # in a sweep

    def folder(self) -> Path:
        return choose_folder(self.command, self.config, self.started, self.number)

    @contextmanager
    def launched(self, devices: DeviceSettings) -> Iterator[tuple[Path, "Ranks"]]:
        """The job's folder and this process's rank, once all ranks have started."""
        from reanalogy.training.ranks import joined

        _quieten_lightning()
        spawned = _JOB_VARIABLE in os.environ
        ranks = None
        try:
            with (
                patch.dict(os.environ, {_JOB_VARIABLE: json.dumps(asdict(self))}),
                joined(devices) as ranks,
            ):
                yield ranks.on_leader(self.folder), ranks
        except UserError as error:
            if ranks and not ranks.leads:
                if not isinstance(error, OutOfMemory):
                    # The leader reports it. If it spawned this rank, it sets the exit status too.
                    sys.exit(0 if spawned else error.exit_code)
                time.sleep(5)  # if the leader ran out too, it says so first and this rank is ended
            raise


def run_jobs(command: str, overrides: list[str], run: Callable[[Job], None]) -> None:
    """Call `run` for the one job that `overrides` describe, or for each job of a sweep."""
    if _JOB_VARIABLE in os.environ:
        return run(Job(**json.loads(os.environ[_JOB_VARIABLE])))
    command_line, started = sys.argv, datetime.now().isoformat()
    # Hydra refuses overrides that a flag has split in two.
    overrides = sorted(overrides, key=lambda word: word not in ("-m", "--multirun"))

    @hydra.main(config_path=f"pkg://{_CONFIGS}", config_name=command, version_base="1.3")
    def start(config: DictConfig) -> None:
        sweeping = HydraConfig.get().mode == RunMode.MULTIRUN
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        try:
            with patch.object(sys, "argv", command_line):
                run(Job(command, values, started, HydraConfig.get().job.num if sweeping else None))
        except Exception as error:
            raise _JobFailed from error

    try:
        with (
            patch.object(sys, "argv", [command_line[0], *overrides]),
            patch.dict(os.environ, HYDRA_FULL_ERROR="1"),  # raise, rather than print and exit
        ):
            return start()
    except _JobFailed as failure:
        error = failure.__cause__
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as problem:
        error = _explained(problem, command)
    assert error
    raise error


class _JobFailed(BaseException):
    """Passes through Hydra, which would otherwise run the rest of a sweep before reporting it."""


def _explained(error: Exception, command: str) -> UserError:
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        return UserError(f"There is no {group}={choice}. Choose from {', '.join(error.options)}.")
    if isinstance(error, MissingMandatoryValue):
        return UserError(f"{error.full_key} has no default. Give it as {error.full_key}=VALUE.")
    if key := re.match(r"Could not override '(.+?)'", str(error)):
        with hydra.initialize_config_module(_CONFIGS, version_base="1.3"):
            defaults: Any = OmegaConf.to_container(hydra.compose(command))
        return unknown_setting(key[1], [*dict(flattened(defaults)), *defaults, "experiment"])
    reason = str(error).strip().splitlines()[0]
    return UserError(
        f"Can't read the settings: {reason}. Write overrides as key=value or key=[a,b], put "
        "a value with odd characters as key=\"'value'\", and sweep key=a,b with --multirun."
    )


def _quieten_lightning() -> None:
    """Its banners and hints are about features that we replace."""
    from lightning.fabric.utilities.warnings import PossibleUserWarning

    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", message=".*LeafSpec.*")
