"""The scanner that all the parsers use to step through a pattern."""

import re


class Scanner:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.position = 0

    def peek(self) -> str:
        """Return the next character, or "" at the end."""
        return self.pattern[self.position : self.position + 1]

    def skip(self, text: str) -> bool:
        """Step over `text` if it comes next."""
        found = self.pattern.startswith(text, self.position)
        if found:
            self.position += len(text)
        return found

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        """Step over `token` if it comes next."""
        found = token.match(self.pattern, self.position)
        if found:
            self.position = found.end()
        return found


_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def bounds(quantifier: str) -> tuple[int, int | None]:
    """Return the lowest and highest count that a quantifier such as `*` or `{,5}` allows."""
    if quantifier in _SIGNS:
        return _SIGNS[quantifier]
    low, comma, high = quantifier[1:-1].partition(",")
    if not comma:
        return int(low), int(low)
    return int(low or 0), int(high) if high else None
