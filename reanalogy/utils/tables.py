"""Read CSV and TSV text as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reanalogy.errors import UserError

DELIMITER_OF_SUFFIX = {".csv": ",", ".tsv": "\t"}
_TITLE_ROWS = 20  # how far down a header may be
_USE_QUOTES = 'put the cell in quotes, and write each " inside it twice'


class Row(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    error: str = ""  # why it is not valid CSV


def filled(cells: list[str]) -> int:
    """Return how many of the cells aren't blank."""
    return sum(bool(cell.strip()) for cell in cells)


def header_candidates(text: str) -> Iterator[tuple[Row, list[Row]]]:
    """Yield each row that could be the header, with some rows below it, for each delimiter."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    start = re.sub(r"\Asep=.\n", "\n", text[:1_000_000])  # Excel's hint is no row
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
        rows, line = [], 1
        for cells in islice(reader, 2 * _TITLE_ROWS):
            rows.append(Row(line, delimiter, cells))
            line = reader.line_num + 1
        for n, row in enumerate(rows[:_TITLE_ROWS]):
            if filled(row.cells):
                yield row, rows[n + 1 :]


def is_spaced(text: str, header: Row) -> bool:
    """Return whether the space after a delimiter is only layout, as in `id, date`."""
    _, *later = text.split("\n", header.line)[header.line - 1].split(header.delimiter)
    return bool(later) and all(heading.startswith(" ") for heading in later)


def read_rows(text: str, header: Row) -> Iterator[Row]:
    """Yield the header, and then each row below it that isn't blank."""
    # One column has no delimiter, so the comma in an unquoted `1,200` belongs to the value.
    delimiter = header.delimiter if len(header.cells) > 1 else "\0"
    lines, spaced = islice(io.StringIO(text), header.line - 1, None), is_spaced(text, header)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    while True:
        line = header.line + reader.line_num
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if header.line + reader.line_num > line + 1:  # it has swallowed later rows
                raise UserError(f"line {line}: a quote is never closed; {_USE_QUOTES}.") from error
            yield Row(line, delimiter, [], f"not valid CSV; {_USE_QUOTES}")
        else:
            if "".join(cells).strip():
                yield Row(line, delimiter, cells)
