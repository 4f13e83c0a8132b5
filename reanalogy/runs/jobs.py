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
    overridden: list[str]  # the keys that this job's overrides set
    chosen: list[str]  # with `init_from`: those, and what an experiment or the user's files set
