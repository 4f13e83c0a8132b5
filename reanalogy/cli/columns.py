"""The cells under one heading of a CSV or TSV table, as people and spreadsheets save it."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reanalogy.corpus.tables import DELIMITERS, TITLE_LINES, long_cells, table_rows
from reanalogy.errors import UserError
from reanalogy.rules.errors import quoted
from reanalogy.terminal import notice

_HEADINGS_SHOWN = 30


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    is_first: bool  # of the rows that aren't blank

    @property
    def headings(self) -> list[str]:
        return [cell.strip() for cell in self.cells]

    @property
    def width(self) -> int:
        return sum(map(bool, self.headings))

    def columns_named(self, name: str) -> list[int]:
        """Case matters only where it tells two apart."""
        headings, name = list(enumerate(self.headings)), name.strip()
        exact = [index for index, heading in headings if heading == name]
        return exact or [i for i, heading in headings if heading.casefold() == name.casefold()]


def column_cells(text: str, name: str, source: str) -> list[str]:
    """The cells under the heading `name`, less the empty ones. `source` is for messages."""
    try:
        with long_cells(text):
            header = _find_header(text, name)
            cells = list(_cells(text, header, name, source))
    except UserError as error:
        raise UserError(f"{source}, {error}") from None
    filled = [cell for cell in cells if cell.strip()]
    if not filled:
        raise UserError(f"{source} has nothing under {quoted(name)}. Choose another column.")
    if not header.is_first:
        notice(f"{source}: took line {header.line} for the header, and skipped what is above it.")
    if empty := len(cells) - len(filled):
        notice(f"{source}: empty cells under {quoted(name)}, which are skipped: {empty:,}.")
    return filled


def _find_header(text: str, name: str) -> _Header:
    """The widest of the first rows that has the heading. A title may have it too."""
    rows = [row for delimiter in DELIMITERS for row in _first_rows(text, delimiter)]
    rows.sort(key=lambda row: (-row.width, row.line))
    if not rows:
        raise UserError("line 1: there is no header, since it is empty. Give a CSV or TSV table.")
    header = next((row for row in rows if row.columns_named(name)), None)
    if not header:
        shown = ", ".join(map(quoted, rows[0].headings[:_HEADINGS_SHOWN]))
        raise UserError(
            f"line {rows[0].line}: no column is headed {quoted(name)}. Choose from "
            f"{shown}{', ...' * (len(rows[0].cells) > _HEADINGS_SHOWN)}; or add a header."
        )
    if len(header.columns_named(name)) > 1:
        raise UserError(
            f"line {header.line}: several columns are headed {quoted(name)}. Rename all but one."
        )
    return header


def _first_rows(text: str, delimiter: str) -> Iterator[_Header]:
    reader = csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True)
    line, is_first = 1, True
    for cells in islice(reader, TITLE_LINES):
        if "".join(cells).strip():
            yield _Header(line, delimiter, cells, is_first)
            is_first = False
        line = reader.line_num + 1


def _cells(text: str, header: _Header, name: str, source: str) -> Iterator[str]:
    (column,), width = header.columns_named(name), len(header.cells)
    # One column has no delimiter, so the comma in an unquoted `1,200` is the value's.
    delimiter = header.delimiter if width > 1 else "\0"
    # In `id, date` and in aligned columns, spaces are layout. Otherwise they belong to the value.
    _, *later = text.split("\n", header.line)[header.line - 1].split(delimiter)
    spaced = bool(later) and all(cell.startswith(" ") for cell in later)
    aligned = spaced or header.cells[column].endswith(" ")
    rows = table_rows(text, header.line, delimiter, spaced)
    _, headings = next(rows)
    short = []
    for line, row in rows:
        if isinstance(row, str):
            raise UserError(f"line {line}: {row}.")
        if "".join(row[width:]).strip():
            raise UserError(
                f"line {line}: {len(row)} cells under {width} headings. "
                f"Quote any that hold {delimiter!r}."
            )
        if len(row) < width and any(header.headings[len(row) :]):
            short.append(line)
        if row != headings:  # joined files repeat them
            cell = row[column] if column < len(row) else ""
            yield cell.strip() if aligned else cell
    if short:
        notice(f"{source}: rows with too few cells, from line {short[0]} on: {len(short):,}.")
