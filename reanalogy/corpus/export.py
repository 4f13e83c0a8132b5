"""Writing rules out as JSON Lines, without harming what is already there."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from reanalogy.errors import UserError


def json_lines(records: Iterable[Mapping[str, object]]) -> str:
    """ASCII only, so that any pattern is safe in a file of any encoding and in a terminal."""
    return "".join(json.dumps(record) + "\n" for record in records)


def destination(path: Path, inputs: Iterable[str]) -> Path:
    """Where to write `path`, with links followed. Call it before the work, to fail early."""
    target = path.expanduser().resolve()
    if path.exists() and not target.is_file():
        raise UserError(f"{path} is not a regular file. Name a file to write to.")
    if target.suffix == ".py" or any(Path(name).resolve() == target for name in inputs):
        raise UserError(f"Writing to {path} could overwrite an input. Name another file.")
    return target
