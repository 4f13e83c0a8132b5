"""The records in CSV and TSV text, each with its line."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from reanalogy.corpus.fields import (
    MENTIONS_PATTERN,
    USE_COLUMN,
    Record,
    is_known_field,
    pattern_fields,
)
from reanalogy.errors import UserError

DELIMITER_OF_SUFFIX = {".csv": ",", ".tsv": "\t"}
DELIMITERS = ",;\t|"
TITLE_LINES = 20  # how far down a header may be

_REGEX_SYNTAX = re.compile(r"\\|\[.+\]|[\w.)][*+]|\{\d|\(.+\||\^|\$\Z")  # which headings lack
_REST_OF_REGEX = re.compile(
    r"[?*]\S+|(?=.*(?:\\[dsw]|[\].)][*+]|[\])]\{|\$$)) ?\S*|[^\s(\[]*[)\]]\S*"
)


def starts_like_table(text: str) -> bool:
    headings = re.split("[,;\t]", text.lstrip()[:1000].partition("\n")[0].replace('"', ""))
    return len(headings) > 1 and bool(pattern_fields(headings, None))


def table_records(text: str, column: str | None) -> list[Record]:
    """The cells under `column`, by default "pattern". The header shows the delimiter."""
    lines = text.split("\n")
    first, delimiter = _find_header(lines, column)
    headings = lines[first - 1].split(delimiter)
    if len(headings) == 1:  # so the comma in an unquoted `a{2,3}` is the pattern's
        delimiter = "\0"
    # In `id, pattern` the space is layout. Otherwise a space belongs to the pattern.
    spaced = all(heading.startswith(" ") for heading in headings[1:] or [""])
    with long_cells(text):
        (_, header), *rows = table_rows(text, first, delimiter, spaced)
    if isinstance(header, str) or not (found := pattern_fields(header, column)):
        raise UserError(f"line {first}: can't read the header. Check its quotes.")
    index, *others = found
    if others:
        both = f"{header[index]!r} and {header[others[0]]!r}"
        raise UserError(f"both {both} could hold the patterns. {USE_COLUMN}, or rename one.")
    # Some exporters end every row but the header with a delimiter.
    width = len(header) + all(len(row) > len(header) and not row[-1] for _, row in rows)
    known = [n for n, name in enumerate(header) if n != index and is_known_field(name)]
    next_holds_regexes = column or MENTIONS_PATTERN.search("".join(header[index + 1 : index + 2]))
    use_quotes = f"Quote any cell that holds {delimiter!r}"

    def record(line: int, row: list[str] | str) -> Record:
        where = f"line {line}"
        if isinstance(row, str):
            return Record("", where, row)
        if len(row) > width:
            return Record("", where, f"{len(row)} cells under {width} headings. {use_quotes}")
        if index >= len(row) or not row[index]:
            return Record("", where, f"nothing under {header[index]!r}")
        is_quoted = '"{}"'.format(row[index].replace('"', '""')) in lines[line - 1]
        if ("quoting", "json") in zip(header, row, strict=False):
            row = list(map(_from_json, row))
        cell = row[index].strip() if header[index].endswith(" ") and spaced else row[index]
        fields = {header[n]: row[n] for n in known if n < len(row)}
        ambiguity = ""
        if not is_quoted:
            next_cell = "".join(row[index + 1 : index + 2])[:1000]
            if not next_holds_regexes and _REST_OF_REGEX.fullmatch(next_cell):
                ambiguity = f"it seems to continue in the next cell. {use_quotes}"
            elif cell != cell.strip(" \t"):
                ambiguity = "it has a space at an end. Remove that, or put the cell in quotes"
        return Record(cell, where, "", ambiguity, fields, len(header) == 1 and not is_quoted)

    return [record(line, row) for line, row in rows if row != header]  # joined files repeat it


def _find_header(lines: list[str], column: str | None) -> tuple[int, str]:
    """Its line and delimiter. A title may name patterns too, so the regexes below it decide."""
    lines = [line[:3000] for line in lines[: 2 * TITLE_LINES]]
    ranks: dict[tuple[int, str], tuple[int, int]] = {}
    for number, line in enumerate(lines[:TITLE_LINES], start=1):
        if ranks and _REGEX_SYNTAX.search(line):
            break
        for delimiter in DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if found := pattern_fields(names, column):
                rows = csv.reader(lines[number:], delimiter=delimiter, skipinitialspace=True)
                cells = [row[found[0]] for row in rows if len(row) > found[0]]
                regexes = len(list(filter(_REGEX_SYNTAX.search, cells)))
                ranks[number, delimiter] = regexes, number if regexes else 0
    if not ranks:
        wanted = repr(column) if column else "'pattern' or 'regex'"
        raise UserError(
            f"no column is headed {wanted} (the first line is {lines[0][:200]!r}). {USE_COLUMN}, "
            "add a header, or if each line is one pattern, rename the file to end in .txt."
        )
    return max(ranks, key=lambda header: ranks[header])


@contextmanager
def long_cells(text: str) -> Iterator[None]:
    """Lets `csv` read a cell as long as the whole text."""
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def table_rows(
    text: str, first_line: int, delimiter: str, spaced: bool
) -> Iterator[tuple[int, list[str] | str]]:
    """Each row that isn't blank, with its line: the cells, or what is wrong with it."""
    lines = islice(io.StringIO(text), first_line - 1, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    while True:
        line = first_line + reader.line_num
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            fix = 'put the cell in quotes, and write each " inside it twice'
            if first_line + reader.line_num > line + 1:  # it has swallowed later rows
                raise UserError(f"line {line}: a quote is never closed; {fix}.") from error
            yield line, f"not valid CSV; {fix}"
        else:
            if any(cell.strip() for cell in row):
                yield line, row


def _from_json(cell: str) -> str:
    if cell.startswith('"'):
        with suppress(ValueError):
            return json.loads(cell)
    return cell
