"""From Hydra's command line to jobs, under any of its launchers. Hydra stops here."""

import math
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from hydra.utils import get_class
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from reanalogy.cli.overrides import CONFIGS, explained, for_hydra, keys_set_in_files, swept_keys
from reanalogy.errors import Diverged, Interrupted, UserError
from reanalogy.runs.folder import ANOTHER_RUN_DIR, RUNS, default_folder, new_launch_name
from reanalogy.runs.jobs import Job, key_of
from reanalogy.utils.terminal import is_first_on_node, notice

_CONFIG_ERRORS = (HydraException, OmegaConfBaseException, YAMLError, ValueError)

OmegaConf.register_new_resolver(
    "sweep_dir", lambda run_dir: str(Path(str(run_dir or RUNS)).expanduser()), replace=True
)
OmegaConf.register_new_resolver(
    "gpus", lambda accelerator, devices: None if accelerator == "cpu" else devices, replace=True
)


def run_jobs(command: str, words: list[str], run: Callable[[Job], float | None]) -> None:
    """Call `run` for the one job that `words` describe, or for each job of a sweep."""
    words, launch_name, diverged = for_hydra(words), new_launch_name(), []

    @hydra.main(config_path=f"pkg://{CONFIGS}", config_name=command, version_base="1.3")
    def start(config: DictConfig) -> float | None:
        state = HydraConfig.get()
        job = _job(command, words, launch_name, config)
        launcher = state.launcher._target_
        is_here = launcher.endswith("BasicLauncher")
        if job.number is None and not is_here:  # Hydra would train here, on the login node
            raise _EndSweep(UserError("hydra/launcher needs --multirun, even for one job. Add -m."))
        try:
            return run(job)
        except Exception as error:
            direction = state.sweeper.get("direction")  # a search expects some trials to fail
            if isinstance(error, Diverged) and job.number is not None and (is_here or direction):
                if is_first_on_node():
                    notice(f"Job {job.number} diverged, and the sweep continues. {error}")
                diverged.extend([] if direction else [job.number])
                return -math.inf if "maximize" in str(direction) else math.inf
            if is_here:
                raise _EndSweep(error) from error
            if not isinstance(error, UserError):  # its traceback wouldn't survive the way back
                raise RuntimeError(traceback.format_exc()) from error
            if "submitit" in launcher:
                _leave_submitit(error)
            raise

    # `hydra.main` reads only `sys.argv`, and without this variable it prints errors and exits.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    argv, sys.argv = sys.argv, [sys.argv[0], *words]
    try:
        start()
    except _EndSweep as end:
        raise end.args[0] from end.args[0].__cause__
    except _CONFIG_ERRORS as error:
        raise explained(error, command) from None
    except Exception as error:
        if type(error).__module__.startswith(("submitit", "joblib")):
            raise UserError(f"The launcher failed: {' '.join(str(error).split())}") from None
        raise
    finally:
        sys.argv = argv
    if diverged:
        raise UserError(f"Jobs that diverged: {', '.join(map(str, diverged))}.")


def _job(command: str, words: list[str], launch_name: str, config: DictConfig) -> Job:
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    state = HydraConfig.get()
    number = state.job.num if state.mode == RunMode.MULTIRUN else None
    folder = default_folder(command, launch_name, values if number is None else words)
    if values["run_dir"]:
        folder = Path(str(values["run_dir"])).expanduser()
    overrides, chosen = list(state.overrides.task), []
    # Finding these reads every config file again, so it is done only where they matter.
    if values.get("init_from") or values.get("checkpoint"):
        chosen = [*map(key_of, overrides), *keys_set_in_files(state)]
    return Job(values, folder, number, swept_keys(words, state.sweeper), overrides, chosen)


def _leave_submitit(error: UserError) -> None:
    """Put the error in the job's log. An interrupted job leaves no result, as it may come back."""
    notice(f"reanalogy: {error}")
    if isinstance(error, Interrupted):
        if error.signal_number == signal.SIGUSR2:
            signal.raise_signal(signal.SIGUSR2)  # on rank 0, submitit's handler requeues the job
        sys.exit(0)  # with any other status, SLURM may kill rank 0 before it has


class CheckSweep(Callback):
    """Checks a sweep's folder, and every job's settings before any is sent to wait in a queue."""

    def __init__(self, settings: str) -> None:
        self._settings: Any = get_class(settings)

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        with suppress(*_CONFIG_ERRORS):
            record = Path(config.hydra.sweep.dir, "multirun.yaml")  # Hydra is about to write it
            if record.is_file() and CONFIGS.encode() not in record.read_bytes():
                raise _EndSweep(UserError(f"{record} isn't ours. {ANOTHER_RUN_DIR}"))
        if config.hydra.launcher._target_.endswith("BasicLauncher"):
            return
        overrides = OverridesParser.create().parse_overrides(list(config.hydra.overrides.task))
        try:
            with suppress(*_CONFIG_ERRORS):  # Hydra reports these, or only it can resolve them
                (jobs,) = BasicSweeper.split_arguments(overrides, max_batch_size=None)
                for job in jobs:
                    composed = hydra.compose(config.hydra.job.config_name, job)
                    self._settings.parse(OmegaConf.to_container(composed, resolve=True))
        except UserError as error:
            raise _EndSweep(error) from error


class _EndSweep(BaseException):
    """Carries an error past Hydra, which would run the rest of a sweep before reporting it."""
