"""Tables as text for a terminal, as Markdown and as LaTeX. A model's name stays text in each."""

import re
from collections.abc import Callable, Sequence

from reanalogy.reporting.intervals import Score
from reanalogy.reporting.tables import Table
from reanalogy.utils import terminal

_LATEX = {char: f"\\{char}" for char in "#$%&_{}"} | {char: f"{{{char}}}" for char in "[]*"}
_LATEX |= {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
}


def with_interval(score: Score, signed: bool) -> tuple[str, str]:
    """The value, and its interval if it has one, with the decimals that keep its ends apart."""
    if score.low is None or score.high is None:
        return format(score.value, "+z.2f" if signed else ".3f" if score.is_quoted else "z.2f"), ""
    digits = 2
    while score.low < score.high and round(score.low, digits) == round(score.high, digits):
        digits += 1
    spec = f"+z.{digits}f" if signed else f"z.{digits}f"
    return f"{score.value:{spec}}", f"{score.low:{spec}} to {score.high:{spec}}"


def precision(unit: str, scores: Sequence[Score]) -> str:
    """A footnote: how many of `unit` the scores rest on, and how wide their intervals get."""
    fewest, most = min(score.n for score in scores), max(score.n for score in scores)
    counts = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    note = f"{unit} in each cell: {counts}."
    if margin := max(max(score.margins) for score in scores):
        note += f" The widest 95% interval reaches {margin:.2g} to a side."
    return note


def as_text(tables: Sequence[Table], show: Callable[[Score], str]) -> str:
    """Several tables of one shape share a grid, with a slash between their scores."""
    rows = [[*tables[0].header, *tables[0].columns]]
    for same in zip(*(table.rows() for table in tables), strict=True):
        columns = zip(*(scores for _, _, scores, _ in same), strict=True)
        rows.append([*same[0][1], *(" / ".join(map(show, filter(None, c))) for c in columns)])
    title = " / ".join(table.title for table in tables)
    return f"{terminal.visible(title)}\n{terminal.table(rows)}"


def in_brackets(score: Score, signed: bool = True) -> str:
    value, interval = with_interval(score, signed)
    return f"{value} ({interval})" if interval else value


def as_markdown(table: Table) -> str:
    header = list(map(_markdown, [*table.header, *table.columns]))
    rows = [header, ["---"] * len(header)]
    for _, labels, scores, _ in table.rows():
        shown = [in_brackets(score, table.is_difference) if score else "" for score in scores]
        rows.append([*map(_markdown, labels), *shown])
    footnote = f"\n{_markdown(table.footnote)}\n" if table.footnote else ""
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + footnote


def as_latex(table: Table) -> str:
    """A `tabular` to `\\input`. It needs no package."""

    def number(score: Score | None) -> str:
        value, interval = with_interval(score, table.is_difference) if score else ("", "")
        bounds = interval.replace(" to ", "$, $")
        return f"${value}$ {{\\scriptsize [${bounds}$]}}" if interval else value and f"${value}$"

    lines = [
        f"\\begin{{tabular}}{{{'l' * len(table.header)}{'c' * len(table.columns)}}}",
        r"\hline",
    ]
    lines.append(" & ".join(map(_latex, [*table.header, *table.columns])) + r" \\")
    for starts, labels, scores, _ in table.rows():
        lines += [r"\hline"] if starts else []
        lines.append(" & ".join([*map(_latex, labels), *map(number, scores)]) + r" \\")
    footnote = [f"% {terminal.visible(table.footnote)}"] if table.footnote else []
    return "\n".join([*lines, r"\hline", r"\end{tabular}", *footnote, ""])


def _markdown(text: str) -> str:
    special = r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return re.sub(special, r"\\\g<0>", terminal.visible(text))


def _latex(text: str) -> str:
    """pdfLaTeX stops at a character that its font lacks, so all but ASCII is spelt out."""
    text = terminal.visible(text).encode("ascii", "backslashreplace").decode()
    return "".join(_LATEX.get(char, char) for char in text)
