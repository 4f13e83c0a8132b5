"""Terminal output. Results go to stdout; notices and progress bars go to stderr."""

import os
import re
import shlex
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")


def visible(text: str) -> str:
    """Return the text with control characters escaped, so that it can't drive a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def notice(message: str) -> None:
    """Print a message to stderr without breaking a progress bar."""
    tqdm.write("\n".join(map(visible, message.split("\n"))), file=sys.stderr)


def is_first_on_node() -> bool:
    """Return whether this process is local rank 0, which prints for its node."""
    return os.environ.get("LOCAL_RANK", os.environ.get("SLURM_LOCALID", "0")) == "0"


def override(key: str, value: object) -> str:
    """Return `key=value`, quoted for Hydra and then for a shell, ready to paste."""
    text = str(value)
    if re.search(r"""[\[\],'"\\${(]|^\s|\s$""", text):
        # In quotes, backslashes need doubling only before a quote or an interpolation.
        text = re.sub(r"(\\*)('|\$\{)", r"\1\1\\\2", text)
        text = "'" + re.sub(r"(\\+)\Z", r"\1\1", text) + "'"
    return shlex.quote(f"{key}={text}")


class _LogFile:
    """Turns each drawing of a bar into a line, since srun holds back text that has no line end."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


def progress(
    description: str, total: int | None, unit: str, *, show: bool = True, initial: int = 0
) -> tqdm:
    """Return a progress bar. Where stderr is no terminal, it prints a line every half minute."""
    is_terminal = sys.stderr.isatty()
    interval = 0.2 if is_terminal else 30
    return tqdm(
        desc=description,
        total=total,
        initial=initial,
        unit=f" {unit}",
        disable=not show,
        mininterval=interval,
        maxinterval=2 * interval,
        file=None if is_terminal else _LogFile(),
        ncols=None if is_terminal else 0,
        dynamic_ncols=is_terminal,
    )


def track(items: Collection[_Item], description: str, unit: str) -> Iterator[_Item]:
    """Yield the items while showing a progress bar."""
    with progress(description, len(items), unit) as bar:
        for item in items:
            yield item
            bar.update()


def table(rows: Sequence[Sequence[str]]) -> str:
    """Format rows as aligned columns. The first row is the header."""
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
