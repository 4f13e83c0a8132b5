"""The errors that a rule can raise."""

from reanalogy.errors import UserError


class RuleError(UserError, ValueError):
    """A rule could not be read, sampled or matched."""


class InvalidRule(RuleError):
    """The pattern doesn't parse, or is beyond the limits on size and nesting."""


class NoMatch(RuleError):
    """The pattern is valid, but it is proven that no string matches it."""


class OnlyLongerMatches(RuleError):
    """It is proven that no string within the length limit matches."""


class GaveUp(RuleError):
    """The sampler found neither a match nor a proof that there is none."""


class MatchTimeout(RuleError):
    """Matching a string, or computing its likelihood, took too long."""


def quoted(pattern: str) -> str:
    """Quote and shorten a pattern for an error message."""
    pattern = pattern.encode(errors="backslashreplace").decode()  # a surrogate can't be printed
    return f"'{pattern}'" if len(pattern) <= 80 else f"'{pattern[:77]}...'"
