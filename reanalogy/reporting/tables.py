"""Tables and charts as data, and tables as Markdown and LaTeX, with all text escaped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from reanalogy.reporting.intervals import Score
from reanalogy.utils.terminal import visible

ChartKind = Literal["lines", "log", "dots", "bars"]

POINT = ["panel", "x", "series", "color", "score", "marker"]  # the columns that a chart needs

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


class Chart(NamedTuple):
    """Points with the same `color` text share a colour, and "" is grey. `marker` counts from 0."""

    points: pd.DataFrame
    kind: ChartKind
    name: str
    title: str
    x_label: str = ""
    y_label: str = ""
    is_difference: bool = False
    kinds: Sequence[str] = ()  # along the x axis, if not in the order of `points`


@dataclass
class Table:
    """A pivot of the `score`s in `entries`, with the columns of `header` down the side."""

    title: str
    entries: pd.DataFrame
    header: Sequence[str]
    names: Mapping[Any, str]  # the heading for each value of the column `across`, in order
    note: str = ""
    footnote: str = ""
    is_main: bool = True  # the others are folded away in the report, and get no files
    is_difference: bool = False
    across: str = "setting"

    def __post_init__(self) -> None:
        self.headings = [{"label": "model", "top_k": "top-k"}.get(key, key) for key in self.header]
        entries = self.entries.assign(
            line=self.entries.groupby([*self.header], sort=False).ngroup()
        )
        entries = entries.drop_duplicates(["line", self.across])
        grid = entries.pivot(index="line", columns=self.across, values="score")
        used = [key for key in self.names if key in grid or self.across != "setting"]
        self.columns = [self.names[key] for key in used]
        self._scores = grid.reindex(columns=used).to_numpy(dtype=object, na_value=None)
        self._firsts = list(entries.drop_duplicates("line").itertuples())

    def lines(self, columns: slice = slice(None)) -> Iterator[tuple[list[str], list[Any], bool]]:
        """Yield the labels, scores and `is_baseline` of each line with a score in these columns.

        The first label is blank unless it starts a block. An empty cell is None.
        """
        block = None
        for entry, scores in zip(self._firsts, self._scores[:, columns].tolist(), strict=True):
            if any(scores):
                first, *labels = (getattr(entry, key) for key in self.header)
                labels.insert(0, "" if first == block else first)
                texts = ["-" if label == 0 else str(label) for label in labels]
                yield texts, scores, getattr(entry, "is_baseline", False)
                block = first


def with_interval(score: Score, signed: bool = False) -> tuple[str, str]:
    """Format the value and any interval, with enough decimals to keep its ends apart."""
    if score.low is None or score.high is None:
        return format(score.value, "+z.2f" if signed else ".3f" if score.is_quoted else "z.2f"), ""
    digits = 2
    while score.low < score.high and round(score.low, digits) == round(score.high, digits):
        digits += 1
    spec = f"+z.{digits}f" if signed else f"z.{digits}f"
    return f"{score.value:{spec}}", f"{score.low:{spec}} to {score.high:{spec}}"


def in_brackets(score: Score, signed: bool = True) -> str:
    value, interval = with_interval(score, signed)
    return f"{value} ({interval})" if interval else value


def as_markdown(table: Table) -> str:
    header = list(map(_markdown, [*table.headings, *table.columns]))
    rows = [header, ["---"] * len(header)]
    for labels, scores, _ in table.lines():
        shown = [in_brackets(score, table.is_difference) if score else "" for score in scores]
        rows.append([*map(_markdown, labels), *shown])
    footnote = f"\n{_markdown(table.footnote)}\n" if table.footnote else ""
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + footnote


def as_latex(table: Table) -> str:
    """Return a `tabular` to `\\input`, which needs no package."""

    def number(score: Score | None) -> str:
        value, interval = with_interval(score, table.is_difference) if score else ("", "")
        bounds = interval.replace(" to ", "$, $")
        return f"${value}$ {{\\scriptsize [${bounds}$]}}" if interval else value and f"${value}$"

    alignment = "l" * len(table.header) + "c" * len(table.columns)
    header = " & ".join(map(_latex, [*table.headings, *table.columns]))
    lines = [f"\\begin{{tabular}}{{{alignment}}}", r"\hline", header + r" \\"]
    for labels, scores, _ in table.lines():
        lines += [r"\hline"] if labels[0] else []
        lines.append(" & ".join([*map(_latex, labels), *map(number, scores)]) + r" \\")
    footnote = [f"% {visible(table.footnote)}"] if table.footnote else []
    return "\n".join([*lines, r"\hline", r"\end{tabular}", *footnote, ""])


def _markdown(text: str) -> str:
    special = r"[\\`*\[\]<>|&~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return re.sub(special, r"\\\g<0>", visible(text))


def _latex(text: str) -> str:
    """Escape all but ASCII too, since pdfLaTeX stops at a character that its font lacks."""
    text = visible(text).encode("ascii", "backslashreplace").decode()
    return "".join(_LATEX.get(char, char) for char in text)
