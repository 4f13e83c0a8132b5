"""Patterns out of CSV and TSV text, each with its line; and rules written as such text."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from reanalogy.corpus.building import Entry
from reanalogy.corpus.records import PATTERN_NAME, RULE_NAME, pattern_field, unapplied_flags
from reanalogy.errors import UserError

DELIMITER_OF_SUFFIX = {".csv": ",", ".tsv": "\t"}
DELIMITERS = ",;\t|"
TITLE_LINES = 20  # how far down a header may be

_REGEX_SYNTAX = re.compile(r"\\|\[.+\]|[\w.)][*+]|\{\d|\(.+\||\^|\$\Z")  # which headings lack
_OPEN_BRACKET = re.compile(r"(?<!\\)(?:\{\d*|[\[(][^\])]{0,64})\Z")
_FORMULA = re.compile(r"\s*[=+@-]|\s*\Z")


def table_entries(text: str) -> list[Entry]:
    """The "pattern" column of a table. The header shows which delimiter is in use."""
    with long_cells(text):
        return _column(text, *_find_header(text))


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


def _find_header(text: str) -> tuple[int, str]:
    """Its line and delimiter. A title may name patterns too, but it heads a poorer table."""
    lines = [line[:10_000] for line in text.split("\n", 2 * TITLE_LINES)[: 2 * TITLE_LINES]]
    best = None
    for number, line in enumerate(lines[:TITLE_LINES], start=1):
        if best and _REGEX_SYNTAX.search(line):
            break
        if (found := _as_header(lines, number)) and (
            not best or found.regexes > best.regexes or (found.regexes and found.rank > best.rank)
        ):
            best = found
    if not best:
        raise UserError(
            f"no column is headed 'pattern' or 'regex' (the first line is {lines[0][:80]!r}). Add "
            "such a header, or if each line is one pattern, rename the file to end in .txt."
        )
    return best.line, best.delimiter


def _as_header(lines: list[str], number: int) -> _Header | None:
    for delimiter in DELIMITERS:
        names = [cell.strip().strip('"') for cell in lines[number - 1].split(delimiter)]
        for choice in (PATTERN_NAME, RULE_NAME):
            if columns := [n for n, name in enumerate(names) if choice.fullmatch(name)]:
                rows = csv.reader(lines[number:], delimiter=delimiter, skipinitialspace=True)
                cells = ("".join(row[columns[0] :][:1]) for row in rows)
                regexes = sum(bool(_REGEX_SYNTAX.search(cell)) for cell in cells)
                width = 0 if columns[1:] else sum(map(bool, names))
                return _Header(number, delimiter, (width, choice is PATTERN_NAME), regexes)
    return None


def _column(text: str, header_line: int, delimiter: str) -> list[Entry]:
    header_text = text.split("\n", header_line)[header_line - 1]
    if delimiter not in header_text:
        # One column has no delimiter, so the comma in an unquoted `a{2,3}` is the pattern's.
        delimiter = "\0"
    # In `id, pattern` the space is layout. Otherwise a space belongs to the pattern.
    spaced = all(cell.startswith(" ") for cell in header_text.split(delimiter)[1:] or [""])
    rows = list(table_rows(text, header_line, delimiter, spaced))
    header = rows.pop(0)[1]
    if isinstance(header, str) or (column := pattern_field(header)) is None:
        raise UserError(f"line {header_line}: can't read the header. Check its quotes.")
    # Some exporters end every row but the header with a delimiter.
    width = len(header) + all(len(row) > len(header) and not row[-1] for _, row in rows)
    entries = []
    for line, row in rows:
        where = f"line {line}"
        if isinstance(row, str):
            entries.append(Entry("", where, row))
        elif len(row) > width:
            problem = f"{len(row)} cells under {width} headings; quote any that hold {delimiter!r}"
            entries.append(Entry("", where, problem))
        elif column >= len(row) or not row[column]:
            entries.append(Entry("", where, f"nothing under {header[column]!r}"))
        elif row != header:  # joined files repeat it
            fields = dict(zip(header, row, strict=False))
            doubt = _split_cell(row, column, delimiter) or unapplied_flags(fields.items())
            entries.append(Entry(_unquoted(row[column], fields), where, doubt=doubt))
    return entries


def _split_cell(row: list[str], column: int, delimiter: str) -> str:
    """A doubt, if the pattern seems to go on in the next cell."""
    pattern, rest = row[column][-1000:], "".join(row[column + 1 : column + 2])[:1000]
    continues = re.match(r"[^\[({]*[\])}]", delimiter.join(row[column + 1 :])[:1000])
    is_regex = re.fullmatch(r"[?*+{ ]?\S*", rest) and re.search(r"\\[dsw]|\][*+{]|^[?*]\S", rest)
    if (_OPEN_BRACKET.search(pattern) and continues) or is_regex:
        return f"the pattern seems to go on in the next cell. Quote any that hold {delimiter!r}"
    return ""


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


def _unquoted(cell: str, fields: Mapping[str, str]) -> str:
    if fields.get("quoting") == "json" and cell.startswith('"'):
        with suppress(ValueError):
            return json.loads(cell)
    return cell
