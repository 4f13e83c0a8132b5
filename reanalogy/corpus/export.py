"""Format rules for a file, so that they read back unchanged."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

from reanalogy.corpus.fields import Record
from reanalogy.corpus.misreadings import misreadings
from reanalogy.rules import Dialect
from reanalogy.utils.tables import DELIMITER_OF_SUFFIX

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", "")
_FORMULA = re.compile(r"\s*[=+@-]|\s*\Z")


def format_rules(rows: Sequence[dict[str, Any]], dialect: Dialect, suffix: str = "") -> str:
    """Return the rows as a table or a JSON list if `suffix` names one, or else as JSON Lines.

    A row whose "pattern" could be misread gets a "dialect", so that it is read literally.
    """
    signs = misreadings([Record(row["pattern"], "") for row in rows], strict=True)
    rows = [dict(row) for row in rows]
    for row, sign in zip(rows, signs, strict=True):
        if sign or dialect != "python" or "\n" in row["pattern"]:
            row["dialect"] = dialect
    if suffix.lower() == ".json":
        return json.dumps(rows, indent=1) + "\n"
    if not (delimiter := DELIMITER_OF_SUFFIX.get(suffix.lower())):
        return "".join(json.dumps(row) + "\n" for row in rows)
    rows, text = list(map(_spreadsheet_safe, rows)), io.StringIO()
    names = dict.fromkeys(name for row in rows for name in row)
    # All in quotes, since a spreadsheet may also split at the semicolon in `a;=b`.
    writer = csv.DictWriter(text, names, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _spreadsheet_safe(row: dict[str, Any]) -> dict[str, Any]:
    """Write a row's texts as JSON strings if any starts a formula or has a control character."""
    texts = {name: value for name, value in row.items() if isinstance(value, str)}
    if not any(_FORMULA.match(text) or not text.isprintable() for text in texts.values()):
        return row
    return {**row, **{name: json.dumps(text) for name, text in texts.items()}, "quoting": "json"}
