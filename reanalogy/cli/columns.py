"""The cells under one heading of a CSV or TSV table, as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reanalogy.cli.labels import is_heading, summary_rows
from reanalogy.corpus.tables import DELIMITERS, TITLE_LINES, long_cells, table_rows
from reanalogy.errors import UserError
from reanalogy.rules.errors import quoted
from reanalogy.utils.terminal import notice

_HEADINGS_SHOWN = 30
_AS_LINES = "or pipe the file in, to take every whole line as an example"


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

    @property
    def choices(self) -> str:
        shown = ", ".join(map(quoted, self.headings[:_HEADINGS_SHOWN]))
        return f"{shown}, ..." if len(self.cells) > _HEADINGS_SHOWN else shown

    def columns_named(self, name: str) -> list[int]:
        """Case matters only where it tells two apart."""
        headings, name = list(enumerate(self.headings)), name.strip()
        exact = [index for index, heading in headings if heading == name]
        return exact or [i for i, heading in headings if heading.casefold() == name.casefold()]


def column_cells(text: str, name: str | None, source: str) -> list[str]:
    """The values under the heading `name`, or in the only column. `source` is for messages."""
    text = re.sub(r"\Asep=.\n", "\n", text)  # Excel's hint
    try:
        with long_cells(text):
            header, column = _find_column(text, name)
            rows = dict(_rows(text, header, column))
        first = rows.pop(header.line)
        body = {line: row for line, row in rows.items() if row != first}  # joined files repeat it
        lines = list(body)
        summaries = [lines[at] for at in summary_rows(list(body.values()))]
        for line in summaries:
            del rows[line], body[line]
        cells = [row[column] for row in rows.values()]
        if name is not None or _has_heading(header, first[column], cells):
            cells = [row[column] for row in body.values()]
            if name is None or not header.is_first:
                notice(f"{source}: took line {header.line} for the header.")
        else:
            cells.insert(0, first[column])
    except UserError as error:
        raise UserError(f"{source}, {error}") from None
    filled = [cell for cell in cells if cell.strip()]
    if not filled:
        raise UserError(f"{source} has nothing under {quoted(first[column])}. Choose another.")
    if summaries:
        notice(f"{source}: summary rows skipped, from line {summaries[0]} on: {len(summaries):,}.")
    if empty := len(cells) - len(filled):
        notice(f"{source}: empty cells skipped: {empty:,}.")
    return filled


def _find_column(text: str, name: str | None) -> tuple[_Header, int]:
    """The widest of the first rows that has the heading, and its place. A title may have it too."""
    rows = [row for delimiter in DELIMITERS for row in _first_rows(text, delimiter)]
    rows.sort(key=lambda row: (-row.width, row.line, -len(row.cells)))
    if not rows:
        raise UserError("line 1: there is no header, since it is empty. Give a CSV or TSV table.")
    if name is None:
        return _only_column(rows)
    header = next((row for row in rows if row.columns_named(name)), None)
    if not header:
        raise UserError(
            f"line {rows[0].line}: no column is headed {quoted(name)}. Choose from "
            f"{rows[0].choices}; or add a header."
        )
    column, *others = header.columns_named(name)
    if others:
        raise UserError(
            f"line {header.line}: several columns are headed {quoted(name)}. Rename all but one."
        )
    return header, column


def _only_column(rows: list[_Header]) -> tuple[_Header, int]:
    for row in rows:
        # Below the first row, `1,200` is a value, but `id,code` is the header under a title.
        is_worded = all(re.search(r"[^\W\d]", cell) for cell in row.headings if cell)
        if row.width > 1 and (row.is_first or is_worded):
            raise UserError(
                f"line {row.line}: there are several columns. Add --column with one of "
                f"{row.choices}; {_AS_LINES}."
            )
    first = next(row for row in rows if row.is_first and row.width == 1)
    return first, first.headings.index(max(first.headings))


def _has_heading(header: _Header, first: str, below: list[str]) -> bool:
    if (found := is_heading(first, below)) is None:
        raise UserError(
            f"line {header.line}: can't tell whether {quoted(first)} is the heading. "
            f"Name the heading with --column; {_AS_LINES}."
        )
    return found


def _first_rows(text: str, delimiter: str) -> Iterator[_Header]:
    reader = csv.reader(io.StringIO(text[:1_000_000]), delimiter=delimiter, skipinitialspace=True)
    line, is_first = 1, True
    for cells in islice(reader, TITLE_LINES):
        if "".join(cells).strip():
            yield _Header(line, delimiter, cells, is_first)
            is_first = False
        line = reader.line_num + 1


def _rows(text: str, header: _Header, column: int) -> Iterator[tuple[int, list[str]]]:
    """The header and each row below it, with its line. All have the header's number of cells."""
    width = len(header.cells)
    # One column has no delimiter, so the comma in an unquoted `1,200` is the value's.
    delimiter = header.delimiter if width > 1 else "\0"
    # In `id, date` and in aligned columns, spaces are layout. Otherwise they belong to the value.
    _, *later = text.split("\n", header.line)[header.line - 1].split(delimiter)
    spaced = bool(later) and all(cell.startswith(" ") for cell in later)
    aligned = spaced or header.cells[column].endswith(" ")
    for line, row in table_rows(text, header.line, delimiter, spaced):
        if isinstance(row, str):
            raise UserError(f"line {line}: {row}.")
        if "".join(row[width:]).strip():
            raise UserError(
                f"line {line}: {len(row)} cells under {width} headings. "
                f"Quote any that hold {delimiter!r}."
            )
        cells = row[:width] + [""] * (width - len(row))  # spreadsheets omit empty cells at the end
        yield line, [cell.strip() for cell in cells] if aligned else cells
