"""One job of a command line: a lone run, or one point of a sweep."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    config: dict[str, Any]
    folder: Path  # for a job of a sweep, the sweep's
    number: int | None  # in a sweep
    swept: list[str]  # the keys that the sweep varies
    overrides: list[str]  # as typed, with a sweep's values for this job
    chosen: list[str]  # the keys that those, an experiment or the user's config files set

    @property
    def overridden(self) -> list[str]:
        return list(map(key_of, self.overrides))


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+")
