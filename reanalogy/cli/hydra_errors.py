"""Hydra's errors, as one line that names the fix."""

import re
from typing import Any

import hydra
from hydra.errors import MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue
from yaml import YAMLError

from reanalogy.cli.overrides import CONFIGS
from reanalogy.errors import UserError
from reanalogy.settings import flattened, unknown_setting


def explained(error: Exception, command: str) -> UserError:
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
