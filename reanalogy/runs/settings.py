"""The settings that training and evaluation share. This imports no torch."""

from typing import Literal

from pydantic import PositiveInt

from reanalogy.settings import OneOrMore, OpenSettings, Settings


class DeviceSettings(Settings):
    accelerator: Literal["auto", "cpu", "cuda", "gpu"]
    devices: PositiveInt | Literal["auto"]
    num_nodes: PositiveInt


class LoggerSettings(OpenSettings):
    """W&B's settings. `_target_` names a Lightning logger, to which any added keys go."""

    mode: Literal["auto", "offline", "disabled"]
    project: str
    entity: str | None
    name: str | None
    tags: OneOrMore[str]
    group: str | None = None
    log_model: bool = False
    log_samples: bool = False
