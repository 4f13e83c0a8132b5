"""The strings that `infer` is given in files and pipes: lines, a table's column, or a batch."""

import json
import sys
from pathlib import Path
from typing import Any

from reanalogy.cli.columns import column_cells
from reanalogy.corpus.tables import DELIMITER_OF_SUFFIX, DELIMITERS
from reanalogy.errors import UserError
from reanalogy.files import read_user_text
from reanalogy.inference import Examples, checked
from reanalogy.terminal import notice

PIPE = "-"

_COUNTEREXAMPLE_KEYS = ("not", "counterexamples")
_BATCH_LINE = '{"facts": ["a1", "b2"]}'


def read_examples(source: str, column: str | None) -> list[str]:
    """A file's lines, or the cells of one of its columns, less the blank ones."""
    name, text = _read(source)
    if column is not None:
        values = column_cells(text, column, name)
    else:
        values = [line for line in text.split("\n") if line.strip()]
        is_table = Path(source).suffix.lower() in DELIMITER_OF_SUFFIX
        if is_table and values and any(delimiter in values[0] for delimiter in DELIMITERS):
            notice(f"{name}: each whole line is an example. For one column, add --column NAME.")
    if padded := sum(value != value.strip() for value in values):
        notice(f"{name}: examples with spaces at an end, which count as part of them: {padded:,}.")
    return values


def read_batch(source: str) -> list[Examples]:
    """The sets in a JSON Lines file, all of them checked."""
    name, text = _read(source)
    sets = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                sets.append(_examples_in(line))
        except UserError as error:
            raise UserError(f"{name}, line {number}: {error}") from None
    if not sets:
        raise UserError(f"{name} is empty. Write a line such as {_BATCH_LINE}.")
    return sets


def _examples_in(line: str) -> Examples:
    try:
        entry = json.loads(line, object_pairs_hook=_without_repeated_keys)
        facts = entry["facts"]
    except json.JSONDecodeError as error:
        raise UserError(
            f"Not valid JSON at column {error.colno}. Write each set on one line, as {_BATCH_LINE}."
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UserError(f"Each line must be a JSON object such as {_BATCH_LINE}.") from None
    counterexamples = []
    for key in _COUNTEREXAMPLE_KEYS:
        if not isinstance(strings := entry.get(key), list | None):
            raise UserError(f'"{key}" must be a list of strings, such as ["x"].')
        counterexamples += strings or []
    return checked(facts, counterexamples)


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would keep the last, and silently drop the strings under the others."""
    keys = [key for key, _ in pairs]
    for key in ("facts", *_COUNTEREXAMPLE_KEYS):
        if keys.count(key) > 1:
            raise UserError(f'"{key}" is there twice. Put all its strings in one list.')
    return dict(pairs)


def _read(source: str) -> tuple[str, str]:
    """What messages call the source, and its text."""
    if source == PIPE and not sys.stdin:
        raise UserError("There is no pipe to read. Name a file instead.")
    name, pipe = ("the pipe", sys.stdin.buffer) if source == PIPE else (source, None)
    return name, read_user_text(Path(name), "Save it as UTF-8 text.", pipe)
