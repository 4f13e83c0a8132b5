"""The settings that training and evaluation share. This imports no torch."""

from typing import Literal, Self

from pydantic import ConfigDict, PositiveInt, model_validator

from reanalogy.settings import OneOrMore, Settings, unknown_setting


class DeviceSettings(Settings):
    accelerator: Literal["auto", "cpu", "cuda", "gpu"]
    devices: PositiveInt | Literal["auto"]
    num_nodes: PositiveInt


class LoggerSettings(Settings):
    """W&B's settings. `_target_` names a Lightning logger, to which any further keys go."""

    model_config = ConfigDict(extra="allow")

    mode: Literal["auto", "offline", "disabled"]
    project: str
    entity: str | None
    name: str | None
    tags: OneOrMore[str]
    group: str | None = None
    log_model: bool = False
    log_samples: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model_extra and "_target_" not in self.model_extra:
            known = [f"logger.{name}" for name in type(self).model_fields]
            raise unknown_setting(f"logger.{min(self.model_extra)}", known)
        return self
