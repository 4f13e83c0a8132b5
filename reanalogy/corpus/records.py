"""Patterns out of JSON, JSON Lines and CSV text, each with its line.

One bad record is marked and the rest are read. If the whole text could be read in two ways,
that is an error: nothing is guessed.
"""

import csv
import io
import json
import json.scanner
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from reanalogy.corpus.building import Entry
from reanalogy.errors import UserError

# Beside a "pattern", a "rule" is more likely its name, so that is only a second choice.
_FIELD_NAMES = (
    re.compile(r"(?i)(?:pattern|regexp?|regex[ _-]?pattern|regular[ _-]?expression)(?:e?s)?"),
    re.compile(r"(?i)(?:rule|expression)s?"),
)
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # how far down a CSV header may be
_SPACE = re.compile(r"\s*")


def _pattern_field(names: Sequence[str]) -> int | None:
    """Which of a record's keys, or a table's columns, holds the pattern."""
    for choice in _FIELD_NAMES:
        found = [index for index, name in enumerate(names) if choice.fullmatch(name.strip())]
        if len(found) > 1:
            both = " and ".join(repr(names[index]) for index in found[:2])
            raise UserError(f"both {both} could hold the patterns. Rename one of them.")
        if found:
            return found[0]
    return None


class _Located(str):
    """A JSON string that knows its line."""

    line: int


def json_entries(text: str, *, expect_lines: bool) -> list[Entry]:
    """Strings, or objects with a "pattern": one a line, in a list, or in a list in an object."""
    first_line = text.lstrip().partition("\n")[0]
    try:
        json.loads(first_line)
    except (ValueError, RecursionError):
        try:
            return [entry for value in _documents(text) for entry in _unpack(value, "the top")]
        except (ValueError, RecursionError) as error:
            # JSON Lines whose first line happens to be the bad one are still JSON Lines.
            if not expect_lines or first_line.strip() in ("[", "{"):
                line = f"line {error.lineno}: " if isinstance(error, json.JSONDecodeError) else ""
                raise UserError(f"{line}{_not_json(error)}.") from error
    return list(_json_lines(text))


def _json_lines(text: str) -> Iterator[Entry]:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            where = f"line {number}"
            try:
                yield from _unpack(json.loads(line), where)
            except (ValueError, RecursionError) as error:
                yield Entry("", where, _not_json(error))


def _documents(text: str) -> Iterator[Any]:
    """Each top-level value: one as a rule, but `jq` prints several in a row."""
    line_ends = [end.start() for end in re.finditer("\n", text)]
    decoder: Any = json.JSONDecoder()
    parse_string = decoder.parse_string

    def parse_located(source: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = parse_string(source, start, strict)
        located = _Located(value)
        located.line = bisect_left(line_ends, start) + 1
        return located, end

    decoder.parse_string = parse_located
    # The C scanner would ignore `parse_string`.
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = decoder.raw_decode(text, space.end())
        yield value


def _unpack(value: Any, where: str) -> Iterator[Entry]:
    if isinstance(value, str):
        yield Entry(str(value), f"line {value.line}" if isinstance(value, _Located) else where)
    elif isinstance(value, list):
        for number, item in enumerate(value, start=1):
            if isinstance(item, list):
                yield Entry("", f"{where}, item {number}", "a list where a pattern should be")
            else:
                yield from _unpack(item, f"{where}, item {number}")
    elif not isinstance(value, dict):
        yield Entry("", where, f"{json.dumps(value)} where a pattern should be")
    elif (index := _pattern_field(list(value))) is not None:
        yield from _unpack(list(value.values())[index], where)
    elif len(value) == 1 and isinstance(only := next(iter(value.values())), list):
        yield from _unpack(only, where)
    else:
        yield Entry("", where, f'no "pattern" among the keys {list(value)[:8]}')


def _not_json(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "not readable JSON: too deeply nested, or a number is too long"
    if "escape" in error.msg:
        hint = "; in JSON, every backslash is written twice"
    elif error.doc[: error.pos].rstrip().endswith(",") or error.doc[error.pos :].strip() == ",":
        hint = "; look for a stray comma"
    else:
        found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        hint = f"; found {found!r}" if found else ""
    return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}){hint}"


def csv_entries(text: str) -> list[Entry]:
    """The "pattern" column of a table. The header shows which delimiter is in use."""
    lines = text.split("\n", _TITLE_LINES)[:_TITLE_LINES]
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            header = [name.strip().strip('"') for name in line.split(delimiter)]
            if _pattern_field(header) is not None:
                return _column(text, number, delimiter)
    raise UserError(
        f"no column is headed 'pattern' or 'regex' (the first line is {lines[0][:80]!r}). Add "
        "such a header, or if each line is one pattern, rename the file to end in .txt."
    )


def _column(text: str, header_line: int, delimiter: str) -> list[Entry]:
    header_text = text.split("\n", header_line)[header_line - 1]
    if delimiter not in header_text:
        # One column has no delimiter, so the comma in an unquoted `a{2,3}` is the pattern's.
        delimiter = "\0"
    # In `id, pattern` the space is layout. Otherwise a space belongs to the pattern.
    spaced = all(cell.startswith(" ") for cell in header_text.split(delimiter)[1:] or [""])
    rows = list(_rows(text, header_line, delimiter, spaced))
    header = rows.pop(0)[1]
    column = None if isinstance(header, str) else _pattern_field(header)
    if column is None:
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
            entries.append(Entry(row[column], where))
    return entries


def _rows(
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
