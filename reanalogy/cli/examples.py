"""Read the examples for `infer` from files and pipes: lines, a table's column, or a batch."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from reanalogy.cli.columns import column_values
from reanalogy.errors import UserError
from reanalogy.inference import Examples, checked
from reanalogy.rules.errors import quoted
from reanalogy.utils.files import read_user_text
from reanalogy.utils.tables import DELIMITER_OF_SUFFIX
from reanalogy.utils.terminal import notice

PIPE = "-"

_COUNTEREXAMPLE_KEYS = ("not", "counterexamples")
_KEYS = ("facts", *_COUNTEREXAMPLE_KEYS)
_BATCH_LINE = '{"facts": ["a1", "b2"]}'


def read_examples(source: str, column: str | None) -> list[str]:
    """Return a file's lines, or the values in one column of a table, without blank ones."""
    name, text = _read(source)
    if column is not None or Path(source).suffix.lower() in DELIMITER_OF_SUFFIX:
        try:
            values = column_values(text, column, name)
        except UserError as error:
            raise UserError(f"{name}, {error}") from None
    else:
        values = [line for line in text.split("\n") if line.strip()]
    if padded := sum(value != value.strip() for value in values):
        notice(f"{name}: examples with spaces at an end, which count as part of them: {padded:,}.")
    return values


def read_batch(source: str) -> list[Examples]:
    """Return the sets of examples in a JSON Lines file, after checking all of them."""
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
    if unknown := [k for k, v in entry.items() if k not in _KEYS and isinstance(v, list | dict)]:
        raise UserError(
            f'Unknown key {quoted(unknown[0])}. Put strings to match under "facts" and those to '
            'reject under "not", and remove any other list.'
        )
    counterexamples = []
    for key in _COUNTEREXAMPLE_KEYS:
        if not isinstance(strings := entry.get(key), list | None):
            raise UserError(f'"{key}" must be a list of strings, such as ["x"].')
        counterexamples += strings or []
    return checked(facts, counterexamples)


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key, since `json` would silently keep only its last value."""
    for key, n in Counter(key for key, _ in pairs).items():
        if n > 1:
            raise UserError(f"The key {quoted(key)} is there twice. Put its strings in one list.")
    return dict(pairs)


def _read(source: str) -> tuple[str, str]:
    """Return the source's name for messages, and its text."""
    if source == PIPE and not sys.stdin:
        raise UserError("There is no pipe to read. Name a file instead.")
    name, pipe = ("the pipe", sys.stdin.buffer) if source == PIPE else (source, None)
    return name, read_user_text(Path(name), "Save it as UTF-8 text.", pipe)
