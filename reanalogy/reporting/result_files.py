"""The data files of an evaluation."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from reanalogy.utils.terminal import visible

Row = dict[str, Any]

FORMAT_VERSION = 1  # of them all; raise it when a column or key changes its meaning or goes

SAMPLES = "samples.jsonl"
MODELS = "evaluation.json"
REPORT = "report.html"
RESULT_FILES = ("results.csv", SAMPLES, REPORT, "summary.csv", "differences.csv", MODELS)


def as_csv(rows: Sequence[Row], columns: Sequence[str] = ()) -> bytes:
    """`columns` head a file that has no rows."""
    rows, text = with_all_columns(rows), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_safe(value) if isinstance(value, str) else value for value in line]
        for line in [rows[0] if rows else columns, *(row.values() for row in rows)]
    )
    return text.getvalue().encode()


def with_all_columns(rows: Sequence[Row]) -> list[Row]:
    """Each row with the same keys in the same order, and None for those that it lacked."""
    blank = dict.fromkeys(column for row in rows for column in row)
    return [blank | row for row in rows]


def as_json_lines(records: Iterable[Row]) -> bytes:
    # JSON's escapes keep a line printable ASCII, so the text is exact, and safe to `cat`.
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def spreadsheet_safe(text: str) -> str:
    """The text in a form that a spreadsheet shows, and doesn't run as a formula."""
    text = visible(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
