"""Telling a table's heading and summary rows from its values."""

import re
from collections import Counter
from collections.abc import Sequence

from reanalogy.induction.charsets import shape

_TOTAL = (
    r"(sub[- ]?)?tota(ls?|le|al|ux)|gesamt\w*|(zwischen)?summe|somme|suma"
    r"|итого|всего|[合总總小][计計]"
)
_STATISTIC = r"sum|average|avg|mean|median|min(imum)?|max(imum)?|count|overall|std|rows|records"
_SUMMARY_WORD = re.compile(rf"(?i)\b({_TOTAL}|{_STATISTIC})\b")
_TOTAL_LABEL = re.compile(rf"(?i)\W*(\w+ )?({_TOTAL})[\W\d]*")
_STATISTIC_LABEL = re.compile(rf"(?i)({_STATISTIC})\W*")
_WORDS = re.compile(r"[^\W\d]+([ -][^\W\d]+)*")
_SAMPLE_ROWS = 200


def is_heading(first: str, below: Sequence[str]) -> bool | None:
    """Whether the first cell of a one-column table is its heading, or None if that is unclear."""
    if first.startswith(("# ", "```")) or (not below and _WORDS.fullmatch(first)):
        return None  # a comment, or a heading with no rows
    others = [cell for cell in below[:_SAMPLE_ROWS] if cell != first]
    if not others or not _has_letters(first):
        return False
    if _is_unlike(first, others):
        follows_a_title = _has_letters(others[0]) and _is_unlike(others[0], others[1:])
        return None if follows_a_title or "0" in shape(first) else True
    if first in below or not _WORDS.fullmatch(first):
        return False
    # A word above words is a heading by convention. If it is a value, others have its shape.
    kinds = set(shape(first)) - {"_"}
    return any(kinds <= set(shape(cell)) for cell in others) or None


def summary_rows(rows: Sequence[Sequence[str]]) -> list[int]:
    """The indexes of totals, statistics and footers. All rows have the same number of cells."""
    labels = [next(filter(str.strip, row)) for row in rows]
    counts = Counter(labels)
    worded = set(filter(_SUMMARY_WORD.search, counts))
    top = zip(rows[:_SAMPLE_ROWS], labels[:-1], strict=False)  # the last may be a footer
    sample = [row for row, label in top if label not in worded]
    if not sample:
        return []
    columns = list(zip(*sample, strict=True))
    [(usual_width, _)] = Counter(map(_width, sample)).most_common(1)
    found: list[int] = []
    for at in reversed(range(len(rows))):
        row, label = rows[at], labels[at]
        is_at_end = at + len(found) == len(rows) - 1
        is_summary = is_at_end and _width(row) < usual_width and _is_unlike(row[0], columns[0])
        if label in worded and not is_summary:
            # These are everyday words too: `Total Recall` is a title, and `Average` a rating.
            is_summary = bool(
                (_TOTAL_LABEL.fullmatch(label) and counts[label] <= max(1, len(rows) / 4))
                or (_STATISTIC_LABEL.fullmatch(label) and is_at_end and counts[label] == 1)
                or _is_unlike(label, columns[row.index(label)])
            )
        if is_summary:
            found.append(at)
    return found[::-1]


def _is_unlike(cell: str, others: Sequence[str]) -> bool:
    """Whether it lacks a kind of character that most have, or has letters or digits as none do."""
    holders = Counter(kind for other in others for kind in set(shape(other.strip())))
    usual = {kind for kind, n in holders.items() if n >= 0.75 * len(others)}
    kinds = set(shape(cell.strip()))
    return bool(others and (usual - kinds or kinds.intersection("0aA") - holders.keys()))


def _has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
