"""Generalising strings that vary into repeated character classes, such as `[A-Z]{2}\\d+`."""

import math
import string
from collections.abc import Iterator
from dataclasses import dataclass

from reanalogy.rules.syntax.plain import literal
from reanalogy.scoring.alignment import Column, is_free_text

WORD = string.ascii_letters + string.digits + "_"
# Narrowest first; what none of them holds, such as letters beyond ASCII, falls to `\w`.
WORD_CLASSES = {
    "": "",
    r"\d": string.digits,
    r"\da-f": string.digits + "abcdef",
    r"\dA-F": string.digits + "ABCDEF",
    r"\da-fA-F": string.hexdigits,
    "a-z": string.ascii_lowercase,
    "A-Z": string.ascii_uppercase,
    "a-z_": string.ascii_lowercase + "_",
    "A-Z_": string.ascii_uppercase + "_",
    r"a-z\d": string.ascii_lowercase + string.digits,
    r"A-Z\d": string.ascii_uppercase + string.digits,
    "A-Za-z": string.ascii_letters,
}
# A column may be cut where a leading or trailing stretch of one of these ends.
CUTS = (string.whitespace, string.digits, string.ascii_letters, "+-", WORD)
RUN_BITS = 12  # the price of one more run: a cut must explain the facts better by this much


@dataclass(frozen=True)
class Run:
    """A repeated class that matches every string of a column."""

    column: Column
    pattern: str
    bits: float  # what it takes to pick the column's strings out of all that it matches


def generalise(column: Column, cuts_left: int = 3) -> list[Run]:
    """Return one run for the column, or several if they describe it in fewer bits."""
    uncut = run(column)
    options = [(run(left), run(right)) for left, right in _cuts(column)] if cuts_left else []
    best = min(options, key=lambda pair: pair[0].bits + pair[1].bits, default=None)
    if best is None or best[0].bits + best[1].bits + RUN_BITS >= uncut.bits:
        return [uncut]
    return [piece for half in best for piece in generalise(half.column, cuts_left - 1)]


def run(column: Column) -> Run:
    """Return the narrowest repeated class that matches every string of the column."""
    members, size = _class(column)
    repeat, n_lengths = _repeat({len(piece) for piece in column})
    bits = sum(map(len, column)) * math.log2(size) + len(column) * math.log2(n_lengths)
    return Run(column, members + repeat, bits)


def class_members(chars: set[str]) -> str:
    """Return the characters as they are written between `[` and `]`."""
    return "".join("\\-" if char == "-" else literal(char) for char in sorted(chars))


def _cuts(column: Column) -> Iterator[tuple[Column, Column]]:
    for members in CUTS:
        for places in (
            [len(piece) - len(piece.lstrip(members)) for piece in column],
            [len(piece.rstrip(members)) for piece in column],
        ):
            left = tuple(piece[:at] for piece, at in zip(column, places, strict=True))
            right = tuple(piece[at:] for piece, at in zip(column, places, strict=True))
            if any(left) and any(right):
                yield left, right


def _class(column: Column) -> tuple[str, int]:
    """Return the narrowest common class that holds the column's characters, and its rough size."""
    chars = set("".join(column))
    if len(chars) == 1:
        return literal(chars.pop()), 1
    if is_free_text(column):
        return (r"[\s\S]", 100) if "\n" in chars else (".", 95)
    letters = {char for char in chars if char.isalnum() or char == "_"}
    name = next((name for name, held in WORD_CLASSES.items() if letters.issubset(held)), r"\w")
    size = len(WORD_CLASSES.get(name, WORD))
    others = chars - letters
    if (spaces := set(filter(str.isspace, chars))) - {" "}:
        name, size, others = name + r"\s", size + len(string.whitespace), others - spaces
    name += class_members(others)
    return name if name in (r"\d", r"\w", r"\s") else f"[{name}]", size + len(others)


def _repeat(lengths: set[int]) -> tuple[str, int]:
    """Return the quantifier for these lengths, and roughly how many lengths it allows."""
    shortest, longest = min(lengths), max(lengths)
    if shortest == longest:
        return ("" if longest == 1 else f"{{{longest}}}"), 1
    if longest == 1:
        return "?", 2
    return ("+" if shortest else "*"), 10
