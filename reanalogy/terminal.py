"""Showing things to a person. Results go to stdout; notices and progress go to stderr."""

import re
import shlex
import sys
from collections.abc import Sequence

from tqdm import tqdm


def visible(text: str) -> str:
    """The text with control characters spelt out, so that it can't drive a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def notice(message: str) -> None:
    """Say something without tearing a progress bar."""
    tqdm.write("\n".join(map(visible, message.split("\n"))), file=sys.stderr)


def override(key: str, value: object) -> str:
    """`key=value`, quoted for Hydra and then for a shell, so that it can be pasted into one."""
    text = str(value)
    if re.search(r"""[\[\],'"\\${(]|^\s|\s$""", text):
        # In quotes, backslashes need doubling only before a quote or an interpolation.
        text = "'" + re.sub(r"(\\*)('|\$\{|\Z)", _escaped, text) + "'"
    return shlex.quote(f"{key}={text}")


def _escaped(match: re.Match[str]) -> str:
    return match[1] * 2 + ("\\" + match[2] if match[2] else "")


def progress(
    description: str, total: int | None, unit: str, *, show: bool = True, initial: int = 0
) -> tqdm:
    """A progress bar that goes easy on log files."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=description,
        total=total,
        initial=initial,
        unit=f" {unit}",
        disable=not show,
        mininterval=interval,
        maxinterval=2 * interval,
        dynamic_ncols=True,
    )


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns; the first row is the header."""
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
