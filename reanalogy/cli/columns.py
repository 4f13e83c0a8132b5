"""Read the values in one column of a table, without its heading and summary rows."""

import re
from collections import Counter
from collections.abc import Sequence

from reanalogy.errors import UserError
from reanalogy.induction.charsets import shape
from reanalogy.rules.errors import quoted
from reanalogy.utils.tables import Row, filled, header_candidates, is_spaced, read_rows
from reanalogy.utils.terminal import notice

_TOTAL = (
    r"(sub[- ]?)?tota(ls?|le|al|ux)|gesamt\w*|(zwischen)?summe|somme|suma"
    r"|итого|всего|[合总總小][计計]"
)
_STATISTIC = r"sum|average|avg|mean|median|min(imum)?|max(imum)?|count|overall|std|rows|records"
_SUMMARY_WORD = re.compile(rf"(?i)\b({_TOTAL}|{_STATISTIC})\b")
_TOTAL_LABEL = re.compile(rf"(?i)\W*(\w+ )?({_TOTAL})[\W\d]*")
_STATISTIC_LABEL = re.compile(rf"(?i)({_STATISTIC})\W*")
_WORDS = re.compile(r"[^\W\d]+([ -][^\W\d]+)*")
_COMMON_HEADING = re.compile(
    r"(?i)((\w+[ _-])?(name|id|code|type|status|category|label|value|title|group|description)"
    r"|(first|last|sur|user|file|host)name|word|text|tag|key|colou?r|size|gender|priority|language"
    r"|cit(y|ies)|state|region|countr(y|ies)|month|day|item|product|brand|company"
    r"|department|team|role|customer|employee|user|author|owner)(e?s)?"
)
_SAMPLE_ROWS = 200
_AS_LINES = "pipe the file in, to take every whole line as an example"


def column_values(text: str, name: str | None, source: str) -> list[str]:
    """Return the values under the heading `name`, or in the only column of the file `source`."""
    header, column = _find_column(text, name)
    rows = _padded_rows(text, header, column)
    top = rows.pop(header.line)
    body = {line: row for line, row in rows.items() if row != top}  # joined files repeat the header
    if summaries := _summary_lines(body):
        notice(f"{source}: summary rows skipped, from line {summaries[0]} on: {len(summaries):,}.")
    for line in summaries:
        del rows[line], body[line]
    cells = [top[column], *(row[column] for row in rows.values())]
    has_heading = name is not None or _is_heading(cells[0], cells[1:])
    if has_heading is None:
        raise UserError(
            f"line {header.line}: can't tell whether {quoted(cells[0])} is the heading. "
            f"Name the heading with --column; or {_AS_LINES}."
        )
    if has_heading:
        cells = [row[column] for row in body.values()]
        if name is None or header.line > 1:
            notice(f"{source}: took line {header.line} for the header.")
    values = [cell for cell in cells if cell.strip()]
    if not values:
        raise UserError(f"line {header.line}: nothing under {quoted(top[column])}. Choose another.")
    if empty := len(cells) - len(values):
        notice(f"{source}: empty cells skipped: {empty:,}.")
    return values


def _find_column(text: str, name: str | None) -> tuple[Row, int]:
    """Return the header and the column's index. The widest row wins over a title."""
    rows = [row for row, _ in header_candidates(text)]
    rows.sort(key=lambda row: (-filled(row.cells), row.line, -len(row.cells)))
    if not rows:
        raise UserError("line 1: there is no header, since it is empty. Give a CSV or TSV table.")
    if name is None:
        return _only_column(rows)
    for row in rows:
        headings = [(n, cell.strip()) for n, cell in enumerate(row.cells)]
        exact = [n for n, heading in headings if heading == name.strip()]
        found = exact or [n for n, each in headings if each.casefold() == name.strip().casefold()]
        if len(found) > 1:
            cause = f"several columns are headed {quoted(name)}"
            raise UserError(f"line {row.line}: {cause}. Rename all but one.")
        if found:
            return row, found[0]
    raise UserError(
        f"line {rows[0].line}: no column is headed {quoted(name)}. Choose from "
        f"{_choices(rows[0])}; or add a header."
    )


def _only_column(rows: list[Row]) -> tuple[Row, int]:
    """Return the first row and its only column, or refuse a table that has several."""
    first_lines = {row.delimiter: row.line for row in sorted(rows, key=lambda row: -row.line)}
    for row in rows:
        # Below the first row, `1,200` is a value, but `id,code` is the header under a title.
        is_worded = all(re.search(r"[^\W\d]", cell) for cell in row.cells if cell.strip())
        if filled(row.cells) > 1 and (row.line == first_lines[row.delimiter] or is_worded):
            raise UserError(
                f"line {row.line}: there are several columns. Add --column with one of "
                f"{_choices(row)}; or {_AS_LINES}."
            )
    first = min(rows, key=lambda row: row.line)
    return first, first.cells.index(max(first.cells, key=str.strip))


def _choices(header: Row) -> str:
    shown = ", ".join(quoted(cell.strip()) for cell in header.cells[:30])
    return f"{shown}, ..." if len(header.cells) > 30 else shown


def _padded_rows(text: str, header: Row, column: int) -> dict[int, list[str]]:
    """Return the header and the rows below it by line, each with the header's number of cells."""
    rows, width = {}, len(header.cells)
    is_aligned = is_spaced(text, header) or header.cells[column].endswith(" ")
    for line, delimiter, cells, error in read_rows(text, header):
        if "".join(cells[width:]).strip():
            error = f"{len(cells)} cells under {width} headings. Quote any that hold {delimiter!r}"
        if error:
            raise UserError(f"line {line}: {error}.")
        cells = cells[:width] + [""] * (width - len(cells))  # spreadsheets omit empty last cells
        rows[line] = [cell.strip() for cell in cells] if is_aligned else cells
    return rows


def _is_heading(first: str, below: Sequence[str]) -> bool | None:
    """Return whether the first cell of a one-column table is its heading, or None if unclear."""
    if first.startswith(("# ", "```")) or (not below and _WORDS.fullmatch(first)):
        return None  # a comment, or a heading with no rows
    others = [cell for cell in below[:_SAMPLE_ROWS] if cell != first]
    if not others or not any(map(str.isalpha, first)):
        return False
    if _is_unlike(first, others):
        is_title = any(map(str.isalpha, others[0])) and _is_unlike(others[0], others[1:])
        return None if is_title or "0" in shape(first) else True
    if first in below or not _WORDS.fullmatch(first):
        return False
    # A word above similar words could be either, so a heading needs further evidence.
    is_common = _COMMON_HEADING.fullmatch(first) and not any(map(_COMMON_HEADING.fullmatch, others))
    all_values_recur = len(below) >= 20 and min(Counter(below).values()) > 1
    return True if is_common or all_values_recur else None


def _summary_lines(rows: dict[int, list[str]]) -> list[int]:
    """Return the lines of totals, statistics and footers. All rows have equally many cells."""
    labels = [next(filter(str.strip, row)) for row in rows.values()]
    counts = Counter(labels)
    suspects = set(filter(_SUMMARY_WORD.search, counts))
    top = zip(rows.values(), labels[:-1][:_SAMPLE_ROWS], strict=False)  # the last may be a footer
    sample = [row for row, label in top if label not in suspects]
    if not sample:
        return []
    columns = list(zip(*sample, strict=True))
    [(usual_width, _)] = Counter(map(filled, sample)).most_common(1)
    found, is_at_end = [], True
    for (line, row), label in zip(reversed(rows.items()), reversed(labels), strict=True):
        is_summary = is_at_end and filled(row) < usual_width and _is_unlike(row[0], columns[0])
        if label in suspects and not is_summary:
            # These are everyday words too: `Total Recall` is a title, and `Average` a rating.
            is_summary = bool(
                (_TOTAL_LABEL.fullmatch(label) and counts[label] <= max(1, len(rows) / 4))
                or (_STATISTIC_LABEL.fullmatch(label) and is_at_end and counts[label] == 1)
                or _is_unlike(label, columns[row.index(label)])
            )
        if is_summary:
            found.append(line)
        is_at_end = is_at_end and is_summary
    return found[::-1]


def _is_unlike(cell: str, others: Sequence[str]) -> bool:
    """Return whether `cell` lacks a usual kind of character, or alone has letters or digits."""
    holders = Counter(kind for other in others for kind in set(shape(other.strip())))
    usual = {kind for kind, n in holders.items() if n >= 0.75 * len(others)}
    kinds = set(shape(cell.strip()))
    return bool(others and (usual - kinds or kinds.intersection("0aA") - holders.keys()))
