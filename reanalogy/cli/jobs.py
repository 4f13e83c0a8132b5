"""From Hydra's command line to typed settings, and on to every rank. Hydra stops here."""

import json
import logging
import math
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from reanalogy.cli.overrides import CONFIGS, for_hydra, keys_set_in_files
from reanalogy.errors import Diverged, RankFailure, UserError
from reanalogy.runs.folder import RUNS, choose_folder
from reanalogy.runs.settings import DeviceSettings
from reanalogy.settings import flattened, unknown_setting
from reanalogy.terminal import notice

if TYPE_CHECKING:
    from reanalogy.runs.ranks import Ranks

# The ranks that we start get their one job through this variable, and never see Hydra.
_JOB_VARIABLE = "_REANALOGY_JOB"

OmegaConf.register_new_resolver("sweep_dir", lambda run_dir: str(run_dir or RUNS), replace=True)


@dataclass(frozen=True)
class Job:
    command: str
    config: dict[str, Any]
    started: str  # when the command was, in ISO format
    number: int | None  # in a sweep
    swept: list[str]  # the keys that the sweep varies
    overridden: list[str]  # the keys that this job's overrides set
    chosen: list[str]  # those, and the keys and groups that an experiment or the user's files set

    def folder(self) -> Path:
        return choose_folder(self.command, self.config, self.started, self.number)

    @contextmanager
    def launched(self, devices: DeviceSettings) -> Iterator["Ranks"]:
        """This process's rank, once all ranks have started."""
        from reanalogy.runs.launch import launch

        _quieten_lightning()
        ranks = None
        try:
            with launch(devices, self.command, {_JOB_VARIABLE: json.dumps(asdict(self))}) as ranks:
                yield ranks
        except UserError as error:
            if not ranks or ranks.leads:
                raise
            if isinstance(error, RankFailure):
                time.sleep(5)  # if it struck the leader too, that says so first and ends this rank
                raise
            if _JOB_VARIABLE in os.environ:
                sys.exit(0)  # the leader reports it, and sets the exit status
            if isinstance(error, Diverged) and self.number is not None:
                raise Diverged("") from error  # this rank goes on to the next job too
            sys.exit(error.exit_code)


def run_jobs(command: str, words: list[str], run: Callable[[Job], float | None]) -> None:
    """Call `run` for the one job that `words` describe, or for each job of a sweep."""
    if _JOB_VARIABLE in os.environ:
        run(Job(**json.loads(os.environ[_JOB_VARIABLE])))
        return
    words, started, diverged = for_hydra(words), datetime.now().isoformat(), []

    @hydra.main(config_path=f"pkg://{CONFIGS}", config_name=command, version_base="1.3")
    def start(config: DictConfig) -> float | None:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        state = HydraConfig.get()
        number = state.job.num if state.mode == RunMode.MULTIRUN else None
        overridden = [override.partition("=")[0].lstrip("+") for override in state.overrides.task]
        try:
            swept = _swept(words, state.sweeper)
            chosen = [*overridden, *keys_set_in_files(state.job.config_name, state.overrides.task)]
            return run(Job(command, values, started, number, swept, overridden, chosen))
        except Diverged as error:
            if number is None:
                raise _JobFailed from error
            if str(error):
                notice(f"Job {number} diverged, and the sweep goes on. {error}")
            direction = state.sweeper.get("direction")
            if direction is None:  # a search expects some of its trials to fail
                diverged.append(number)
            return -math.inf if "maximize" in str(direction) else math.inf
        except Exception as error:
            raise _JobFailed from error

    try:
        with _as_command_line(words):
            start()
    except _JobFailed as failure:
        error = failure.__cause__
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as problem:
        error = _explained(problem, command)
    else:
        error = UserError(f"Jobs that diverged: {str(diverged)[1:-1]}.") if diverged else None
    if error:
        raise error


@contextmanager
def _as_command_line(words: list[str]) -> Iterator[None]:
    """`hydra.main` reads only `sys.argv`, and without that variable it prints errors and exits."""
    argv, environment = sys.argv, os.environ.copy()
    sys.argv, os.environ["HYDRA_FULL_ERROR"] = [argv[0], *words], "1"
    try:
        yield
    finally:
        sys.argv = argv
        if "HYDRA_FULL_ERROR" not in environment:
            del os.environ["HYDRA_FULL_ERROR"]


def _swept(words: list[str], sweeper: Any) -> list[str]:
    given = OverridesParser.create().parse_overrides(list(takewhile(lambda w: w[:1] != "-", words)))
    keys = [override.key_or_group for override in given if override.is_sweep_override()]
    return keys + [key.lstrip("+") for key in sweeper.get("params") or ()]


class _JobFailed(BaseException):
    """Passes through Hydra, which would otherwise run the rest of a sweep before reporting it."""


def _explained(error: Exception, command: str) -> UserError:
    if isinstance(error, MissingConfigException) and error.options:
        group, _, choice = str(error.missing_cfg_file).rpartition("/")
        return UserError(f"There is no {group}={choice}. Choose from {', '.join(error.options)}.")
    if isinstance(error, MissingConfigException):
        reason = str(error).strip().splitlines()[0].rstrip(".")
        return UserError(f"{reason}. Check --config-path, --config-dir and --config-name.")
    if isinstance(error, MissingMandatoryValue):
        return UserError(f"{error.full_key} has no default. Give it as {error.full_key}=VALUE.")
    if key := re.match(r"Could not override '(.+?)'", str(error)):
        with hydra.initialize_config_module(CONFIGS, version_base="1.3"):
            defaults: Any = OmegaConf.to_container(hydra.compose(command))
        return unknown_setting(key[1], [*dict(flattened(defaults)), *defaults, "experiment"])
    if key := re.match(r"Could not append to config. An item is already at '(.+?)'", str(error)):
        return UserError(f"{key[1]} is a setting already, so leave out the + before it.")
    if isinstance(error, YAMLError):
        return UserError(f"A config file isn't valid YAML: {' '.join(str(error).split())}")
    reason = str(error).strip().splitlines()[0]
    return UserError(
        f"Can't read the settings: {reason}. Write overrides as key=value or key=[a,b], put "
        "a value with odd characters as key=\"'value'\", and sweep key=a,b with --multirun."
    )


def _quieten_lightning() -> None:
    """Its banners and hints are about choices that we have made for the user."""
    from lightning.fabric.utilities.warnings import PossibleUserWarning

    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("lightning.pytorch.profilers").setLevel(logging.INFO)  # their reports
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    warnings.filterwarnings("ignore", message=".*LeafSpec.*")
