"""Translate a typed command line for Hydra, and Hydra's errors for the user."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.utils import get_args_parser
from hydra.conf import HydraConf
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import MissingConfigException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue
from yaml import YAMLError

from reanalogy.errors import UserError
from reanalogy.settings import flattened, unknown_setting

CONFIGS = "reanalogy.conf"

# Their values are text, even where they look like numbers.
_TEXT = {"run_dir", "data.path", "checkpoint", "init_from", "export", "predictions", "llm.model"}
_TEXT |= {"logger.name", "logger.group", "logger.project", "logger.entity", "llm.system_prompt"}
_TEXT |= {"data.column"}
_HYDRAS_OWN = re.compile(r"""['"\\${]|^\w+\(.*\)$""")  # quotes, escapes, interpolations, functions


def for_hydra(words: list[str]) -> list[str]:
    """Quote text values, and put overrides before flags, which Hydra refuses between them."""
    parsed, unknown = get_args_parser().parse_known_intermixed_args(words)
    for word in unknown:
        if word.startswith("-") and "=" not in word:
            raise UserError(f"There is no flag {word}. Write a setting as {word.strip('-')}=VALUE.")
    settings = parsed.overrides + unknown  # W&B's agents write a setting as --key=value
    overrides = [_quoted(word.removeprefix("--")) for word in words if word in settings]
    flags = [word for word in words if word not in settings]
    if parsed.config_path:
        # Hydra would look beside our own source, and then no longer find our presets.
        flags.append(f"--config-path={Path(parsed.config_path).expanduser().absolute()}")
        if not any("hydra.searchpath" in word for word in words):
            overrides.append(f"hydra.searchpath=[pkg://{CONFIGS}]")
    return overrides + flags


def swept_keys(words: list[str], sweeper: Any) -> list[str]:
    given = OverridesParser.create().parse_overrides(list(takewhile(lambda w: w[:1] != "-", words)))
    keys = [override.key_or_group for override in given if override.is_sweep_override()]
    return keys + [key.lstrip("+") for key in sweeper.get("params") or ()]


def keys_set_in_files(state: HydraConf) -> Iterator[str]:
    """Yield the keys and groups that a job's experiment or the user's config files set."""
    search_path = ConfigSearchPathImpl()
    for each in state.runtime.config_sources:
        search_path.append(each.provider, f"{each.schema}://{each.path}")
    loader, overrides = ConfigLoaderImpl(search_path), list(state.overrides.task)
    composed = loader.compute_defaults_list(state.job.config_name, overrides, RunMode.RUN)
    for used in composed.defaults:
        path = str(used.config_path)
        source = next(each for each in loader.get_sources() if each.is_config(path))
        if path.startswith("experiment/") or source.path not in (CONFIGS, "hydra.conf"):
            config: Any = OmegaConf.to_container(source.load_config(path).config)
            for choice in config.pop("defaults", ()):
                if isinstance(choice, dict):
                    yield from (group.removeprefix("override ").lstrip("/") for group in choice)
            keys = {key for key, _ in flattened({used.package: config} if used.package else config)}
            is_for_new_weights = "init_from" in config and not config["init_from"]
            yield from keys - {"optimizer.lr"} if is_for_new_weights else keys


def _quoted(override: str) -> str:
    key, equals, value = override.partition("=")
    if _HYDRAS_OWN.search(value):
        return override

    def quote(item: re.Match[str]) -> str:
        text = item[0].strip()
        needed = key.lstrip("+") in _TEXT or not text.isascii()
        return f"'{text}'" if needed and text and text.lower() != "null" else item[0]

    return key + equals + re.sub(r"[^\[\],]+", quote, value)


def explained(error: Exception, command: str) -> UserError:
    """Return an error of Hydra's as one line that names the fix."""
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
