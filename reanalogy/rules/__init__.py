"""What a pattern means: parsing, normal form, sampling and matching. Knows nothing of torch."""

from reanalogy.rules.errors import (
    GaveUp,
    InvalidRule,
    MatchTimeout,
    NoMatch,
    OnlyLongerMatches,
    RuleError,
)
from reanalogy.rules.rule import MAX_LENGTH, Dialect, Rule, distinct_facts
from reanalogy.rules.sampling.sampler import SAMPLER_VERSION

__all__ = [
    "MAX_LENGTH",
    "SAMPLER_VERSION",
    "Dialect",
    "GaveUp",
    "InvalidRule",
    "MatchTimeout",
    "NoMatch",
    "OnlyLongerMatches",
    "Rule",
    "RuleError",
    "distinct_facts",
]
