"""The usual regex for a column of amounts, whose widths say little about the next one's."""

import re
from collections.abc import Sequence

from reanalogy.rules.syntax.plain import literal

_AMOUNT = re.compile(r"([-+]?)([$€£¥]?)(0|[1-9][0-9]*)(?:([.,])([0-9]+))?([eE][-+]?[0-9]+)?(%?)")


def amount_pattern(column: Sequence[str]) -> str | None:
    """None unless the values are amounts. Codes, such as years, have one width of four or more."""
    matches = list(filter(None, map(_AMOUNT.fullmatch, column)))
    if len(matches) < len(column):
        return None
    signs, currency, wholes, points, fractions, exponents, percent = (
        set(part) for part in zip(*(match.groups("") for match in matches), strict=True)
    )
    widths, places = set(map(len, wholes)), set(map(len, fractions - {""}))
    is_code = not places and (any(exponents) or (len(widths) == 1 and max(widths) > 3))
    if is_code or max(len(currency), len(percent), len(points - {""})) > 1:
        return None
    sign = {"": "", "-": "-?"}.get("".join(signs), "[+-]?")
    fraction = ""
    if places:
        # A zero at the end is padding, which shows that the number of places is fixed.
        padded = len(places) == 1 and any(digits.endswith("0") for digits in fractions)
        fraction = literal(max(points)) + (rf"\d{{{max(places)}}}" if padded else r"\d+")
        fraction = f"({fraction})?" if "" in points else fraction
    exponent = r"([Ee][+-]?\d+)?" if any(exponents) else ""
    return rf"{sign}{literal(*currency)}\d+{fraction}{exponent}{literal(*percent)}"
