"""Read the records of a CSV or TSV rules file."""

import json
import re

from reanalogy.corpus.fields import (
    MENTIONS_PATTERN,
    USE_COLUMN,
    Record,
    is_known_field,
    pattern_fields,
)
from reanalogy.errors import UserError
from reanalogy.utils.tables import Row, header_candidates, is_spaced, read_rows

_REGEX_SYNTAX = re.compile(r"\\|\[.+\]|[\w.)][*+]|\{\d|\(.+\||\^|\$\Z")  # which headings lack
_REST_OF_REGEX = re.compile(
    r"[?*]\S+|(?=.*(?:\\[dsw]|[\].)][*+]|[\])]\{|\$$)) ?\S*|[^\s(\[]*[)\]]\S*"
)


def table_records(text: str, column: str | None) -> list[Record]:
    """Return the cells under the heading `column`, or by default under one such as "pattern"."""
    header, *rows = read_rows(text, _find_header(text, column))
    headings, lines = header.cells, text.split("\n")
    if not (found := pattern_fields(headings, column)):
        raise UserError(f"line {header.line}: can't read the header. Check its quotes.")
    index, *others = found
    if others:
        both = f"{headings[index]!r} and {headings[others[0]]!r}"
        raise UserError(f"both {both} could hold the patterns. {USE_COLUMN}, or rename one.")
    width = len(headings)
    if all(len(row.cells) > width and not row.cells[-1] for row in rows):
        width += 1  # some exporters end every row but the header with a delimiter
    known = [n for n, name in enumerate(headings) if n != index and is_known_field(name)]
    next_holds_regexes = column or MENTIONS_PATTERN.search("".join(headings[index + 1 : index + 2]))
    is_aligned = is_spaced(text, header) and headings[index].endswith(" ")
    use_quotes = f"Quote any cell that holds {header.delimiter!r}"

    def record(row: Row) -> Record:
        where, cells = f"line {row.line}", row.cells
        if len(cells) > width:
            return Record("", where, f"{len(cells)} cells under {width} headings. {use_quotes}")
        if index >= len(cells) or not cells[index]:
            return Record("", where, row.error or f"nothing under {headings[index]!r}")
        is_quoted = '"{}"'.format(cells[index].replace('"', '""')) in lines[row.line - 1]
        if ("quoting", "json") in zip(headings, cells, strict=False):
            cells = list(map(_from_json, cells))
        pattern = cells[index].strip() if is_aligned else cells[index]
        next_cell, ambiguity = "".join(cells[index + 1 : index + 2])[:1000], ""
        if not is_quoted and not next_holds_regexes and _REST_OF_REGEX.fullmatch(next_cell):
            ambiguity = f"it seems to continue in the next cell. {use_quotes}"
        elif not is_quoted and pattern != pattern.strip(" \t"):
            ambiguity = "it has a space at an end. Remove that, or put the cell in quotes"
        fields = {headings[n]: cells[n] for n in known if n < len(cells)}
        return Record(pattern, where, "", ambiguity, fields, len(headings) == 1 and not is_quoted)

    return [record(row) for row in rows if row.cells != headings]  # joined files repeat the header


def _find_header(text: str, column: str | None) -> Row:
    """Return the header. A title may also say "patterns", so the regexes below it decide."""
    ranked: list[tuple[tuple[int, int], Row]] = []  # by regexes below, and then the later line
    for row, below in sorted(header_candidates(text), key=lambda pair: pair[0].line):
        is_data = _REGEX_SYNTAX.search(row.delimiter.join(row.cells)[:3000])
        if ranked and is_data and row.line > ranked[-1][1].line:
            break
        if found := pattern_fields(row.cells, column):
            cells = (other.cells[found[0]][:3000] for other in below if len(other.cells) > found[0])
            regexes = len(list(filter(_REGEX_SYNTAX.search, cells)))
            ranked.append(((regexes, row.line if regexes else 0), row))
    if not ranked:
        wanted = repr(column) if column else "'pattern' or 'regex'"
        first_line = text[:200].partition("\n")[0]
        raise UserError(
            f"no column is headed {wanted} (the first line is {first_line!r}). {USE_COLUMN}, "
            "add a header, or if each line is one pattern, rename the file to end in .txt."
        )
    return max(ranked, key=lambda pair: pair[0])[1]


def _from_json(cell: str) -> str:
    try:
        return json.loads(cell) if cell.startswith('"') else cell
    except ValueError:
        return cell
