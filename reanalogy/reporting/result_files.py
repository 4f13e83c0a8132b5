"""The three files that every evaluation writes."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reanalogy.files import replacing, write_text
from reanalogy.terminal import visible

Row = dict[str, Any]

RESULT_FILES = ("results.csv", "samples.jsonl", "report.html")


def write_result_files(
    folder: Path, rows: Sequence[Row], samples: Iterable[Row], page: str, about: Mapping[str, str]
) -> None:
    """`about` says what was run, and is recorded beside every score."""
    write_json_lines(folder / "samples.jsonl", samples)
    write_text(folder / "results.csv", _csv([{**row, **about, **row} for row in rows]))
    write_text(folder / "report.html", page)


def write_json_lines(path: Path, records: Iterable[Row]) -> None:
    # JSON's escapes keep a line printable ASCII, so the text is exact, and safe to `cat`.
    with replacing(path) as scratch, scratch.open("w", newline="") as lines:
        lines.writelines(json.dumps(record) + "\n" for record in records)


def spreadsheet_safe(text: str) -> str:
    """The text in a form that a spreadsheet shows, and doesn't run as a formula."""
    text = visible(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _csv(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_safe(value) if isinstance(value, str) else value for value in line]
        for line in [list(rows[0]), *(row.values() for row in rows)]
    )
    return text.getvalue()
