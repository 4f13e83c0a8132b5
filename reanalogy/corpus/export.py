"""Writing rules out in the format that a file's suffix names, so that they read back the same."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reanalogy.corpus.fields import Record
from reanalogy.corpus.misreadings import misreadings
from reanalogy.corpus.tables import DELIMITER_OF_SUFFIX
from reanalogy.errors import UserError
from reanalogy.rules import Dialect
from reanalogy.utils.files import write_text

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt")
_FORMULA = re.compile(r"\s*[=+@-]|\s*\Z")

Row = Mapping[str, Any]


def json_lines(rows: Iterable[Row]) -> str:
    """ASCII only, so that any pattern is safe in a file of any encoding and in a terminal."""
    return "".join(json.dumps(row) + "\n" for row in rows)


def check_suffix(path: Path) -> None:
    """Call it before the work, to fail early."""
    if path.suffix.lower() not in ("", *SUFFIXES):
        raise UserError(f"Can't write {path.suffix} files. Use one of {', '.join(SUFFIXES)}.")


def marked(rows: Sequence[Row], dialect: Dialect) -> list[Row]:
    """Gives a `dialect` to each row that could be misread, so that it is read literally."""
    signs = misreadings([Record(row["pattern"], "") for row in rows], strict=True)
    return [
        {**row, "dialect": dialect}
        if sign or dialect != "python" or "\n" in row["pattern"]
        else row
        for row, sign in zip(rows, signs, strict=True)
    ]


def write_records(path: Path, rows: Sequence[Row]) -> None:
    """As a table or a JSON list if the suffix names one, and otherwise as JSON Lines."""
    suffix = path.suffix.lower()
    if suffix in DELIMITER_OF_SUFFIX:
        write_text(path, _table([_safe(row) for row in rows], DELIMITER_OF_SUFFIX[suffix]))
    elif suffix == ".json":
        write_text(path, json.dumps(rows, indent=1) + "\n")
    else:
        write_text(path, json_lines(rows))


def _safe(row: Row) -> Row:
    """If a row holds a formula's start or a control character, its texts become JSON strings."""
    texts = {name: value for name, value in row.items() if isinstance(value, str)}
    if not any(_FORMULA.match(text) or not text.isprintable() for text in texts.values()):
        return row
    return {**row, **{name: json.dumps(text) for name, text in texts.items()}, "quoting": "json"}


def _table(rows: Sequence[Row], delimiter: str) -> str:
    names = dict.fromkeys(name for row in rows for name in row)
    text = io.StringIO()
    # All in quotes, since a spreadsheet may also split at the semicolon in `a;=b`.
    writer = csv.DictWriter(text, names, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
