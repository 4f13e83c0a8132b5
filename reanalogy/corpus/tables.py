"""Patterns out of CSV and TSV text, each with its line; and rules written as such text."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from reanalogy.corpus.fields import (
    MENTIONS_PATTERN,
    PATTERN_NAME,
    USE_COLUMN,
    Record,
    is_known_field,
    pattern_field,
    pattern_fields,
)
from reanalogy.errors import UserError

DELIMITER_OF_SUFFIX = {".csv": ",", ".tsv": "\t"}
DELIMITERS = ",;\t|"
TITLE_LINES = 20  # how far down a header may be

_REGEX_SYNTAX = re.compile(r"\\|\[.+\]|[\w.)][*+]|\{\d|\(.+\||\^|\$\Z")  # which headings lack
_OPEN_BRACKET = re.compile(r"(?<!\\)(?:\{\d*|[\[(][^\])]{0,64})\Z")
_REST_OF_REGEX = re.compile(r"[?*]\S+|(?=.*(?:\\[dsw]|[\].)][*+]|[\])]\{|\$$)) ?\S*")
_FORMULA = re.compile(r"\s*[=+@-]|\s*\Z")


def table_records(text: str, column: str | None) -> list[Record]:
    """The cells under `column`, by default "pattern". The header shows the delimiter."""
    with long_cells(text):
        return list(_read_column(text, column))


@contextmanager
def long_cells(text: str) -> Iterator[None]:
    """Lets `csv` read a cell as long as the whole text."""
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(limit)


class _Header(NamedTuple):
    line: int
    delimiter: str
    rank: tuple[int, bool]  # its headings, or 0 if it is ambiguous; whether one is "pattern"
    regexes: int  # how many of the next cells under it look like one


def _find_header(lines: list[str], column: str | None) -> _Header:
    """A title may name patterns too, but it heads a poorer table."""
    lines = [line[:10_000] for line in lines[: 2 * TITLE_LINES]]
    best = None
    for number, line in enumerate(lines[:TITLE_LINES], start=1):
        if best and _REGEX_SYNTAX.search(line):
            break
        if (found := _as_header(lines, number, column)) and (
            not best or found.regexes > best.regexes or (found.regexes and found.rank > best.rank)
        ):
            best = found
    if not best:
        wanted = repr(column) if column else "'pattern' or 'regex'"
        raise UserError(
            f"no column is headed {wanted} (the first line is {lines[0][:200]!r}). {USE_COLUMN}, "
            "add a header, or if each line is one pattern, rename the file to end in .txt."
        )
    return best


def _as_header(lines: list[str], number: int, column: str | None) -> _Header | None:
    for delimiter in DELIMITERS:
        names = next(csv.reader([lines[number - 1]], delimiter=delimiter, skipinitialspace=True))
        if found := pattern_fields(names, column):
            rows = csv.reader(lines[number:], delimiter=delimiter, skipinitialspace=True)
            cells = ("".join(row[found[0] :][:1]) for row in rows)
            regexes = sum(bool(_REGEX_SYNTAX.search(cell)) for cell in cells)
            width = 0 if found[1:] else sum(bool(name.strip()) for name in names)
            is_pattern = bool(PATTERN_NAME.fullmatch(names[found[0]]))
            return _Header(number, delimiter, (width, is_pattern), regexes)
    return None


def _read_column(text: str, column: str | None) -> Iterator[Record]:
    lines = text.split("\n")
    first, delimiter, *_ = _find_header(lines, column)
    headings = lines[first - 1].split(delimiter)
    if len(headings) == 1:  # so the comma in an unquoted `a{2,3}` is the pattern's
        delimiter = "\0"
    # In `id, pattern` the space is layout. Otherwise a space belongs to the pattern.
    spaced = all(heading.startswith(" ") for heading in headings[1:] or [""])
    (_, header), *rows = table_rows(text, first, delimiter, spaced)
    if isinstance(header, str) or (index := pattern_field(header, column)) is None:
        raise UserError(f"line {first}: can't read the header. Check its quotes.")
    # Some exporters end every row but the header with a delimiter.
    width = len(header) + all(len(row) > len(header) and not row[-1] for _, row in rows)
    known = [n for n, name in enumerate(header) if n != index and is_known_field(name)]
    next_holds_regexes = column or MENTIONS_PATTERN.search("".join(header[index + 1 : index + 2]))
    for line, row in rows:
        where = f"line {line}"
        if isinstance(row, str):
            yield Record("", where, row)
        elif len(row) > width:
            problem = f"{len(row)} cells under {width} headings; quote any that hold {delimiter!r}"
            yield Record("", where, problem)
        elif index >= len(row) or not row[index]:
            yield Record("", where, f"nothing under {header[index]!r}")
        elif row != header:  # joined files repeat it
            cell = row[index].strip() if header[index].endswith(" ") and spaced else row[index]
            is_quoted = '"{}"'.format(cell.replace('"', '""')) in lines[line - 1]
            ambiguity = ""
            if not is_quoted and _is_cut(row[index:], delimiter, bool(next_holds_regexes)):
                ambiguity = (
                    f"it seems to continue in the next cell. Quote any that hold {delimiter!r}"
                )
            elif not is_quoted and cell != cell.strip(" \t"):
                ambiguity = "it has a space at an end. Remove that, or put the cell in quotes"
            if ("quoting", "json") in zip(header, row, strict=False):
                row = list(map(_unquoted, row))
                cell = row[index]
            fields = {header[n]: row[n] for n in known if n < len(row)}
            is_line = len(header) == 1 and not is_quoted
            yield Record(cell, where, "", ambiguity, fields, is_line)


def _is_cut(cells: list[str], delimiter: str, next_holds_regexes: bool) -> bool:
    """Whether the pattern in the first cell seems to continue in the next ones."""
    pattern, rest = cells[0][-1000:], delimiter.join(cells[1:])[:1000]
    if _OPEN_BRACKET.search(pattern) and re.match(r"[^\[({]*[\])}]", rest):
        return True
    return not next_holds_regexes and bool(_REST_OF_REGEX.fullmatch("".join(cells[1:2])[:1000]))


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


def table_text(records: Sequence[Mapping[str, object]], delimiter: str) -> str:
    """If a row holds a formula's start or a control character, its texts are JSON strings."""
    rows = []
    for record in records:
        texts = {name: value for name, value in record.items() if isinstance(value, str)}
        if any(_FORMULA.match(text) or not text.isprintable() for text in texts.values()):
            record = {**record, **{n: json.dumps(t) for n, t in texts.items()}, "quoting": "json"}
        rows.append(record)
    names = dict.fromkeys(["pattern", *(name for row in rows for name in row)])
    text = io.StringIO()
    # All in quotes, since a spreadsheet may also split at the semicolon in `a;=b`.
    writer = csv.DictWriter(text, names, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _unquoted(cell: str) -> str:
    if cell.startswith('"'):
        with suppress(ValueError):
            return json.loads(cell)
    return cell
