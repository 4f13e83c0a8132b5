"""The data files of an evaluation."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reanalogy.utils.terminal import visible

Record = dict[str, Any]

FORMAT_VERSION = 1  # of them all; raise it when a column or key changes its meaning or goes

SAMPLES = "samples.jsonl"
MODELS = "evaluation.json"
REPORT = "report.html"
RESULT_FILES = ("results.csv", SAMPLES, REPORT, "summary.csv", "differences.csv", MODELS)
_EMPTY_DIFFERENCES = ("model", "other_model", "metric", "difference", "low", "high")  # its header


def as_csv(rows: Sequence[Record], about: Mapping[str, Mapping[str, str]]) -> bytes:
    """Return the file. Each row also gets its model's metadata, which replaces no column."""
    rows = with_all_columns([{**row, **about[row["model"]], **row} for row in rows])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_safe(value) if isinstance(value, str) else value for value in line]
        for line in [rows[0] if rows else _EMPTY_DIFFERENCES, *(row.values() for row in rows)]
    )
    return text.getvalue().encode()


def with_all_columns(rows: Sequence[Record]) -> list[Record]:
    """Give every row the same keys in the same order, with None for any that it lacked."""
    blank = dict.fromkeys(column for row in rows for column in row)
    return [blank | row for row in rows]


def as_json_lines(records: Iterable[Record]) -> bytes:
    # JSON's escapes keep a line printable ASCII, so the text is exact, and safe to `cat`.
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def spreadsheet_safe(text: str) -> str:
    """Return the text in a form that a spreadsheet shows, and doesn't run as a formula."""
    text = visible(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
