"""What a pattern means. This package doesn't import torch.

rule.py has `Rule`, which is built on syntax/, matching/ and sampling/. Three subclasses draw in
other ways: dfa.py faster from brics rules, authors.py as the paper's authors did, and natural.py
like people's values. dialects/ translates to and from JavaScript and PCRE.
"""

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
