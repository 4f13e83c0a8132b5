import re

import pytest

from reanalogy import Rule
from reanalogy.induction.prefixes import PrefixMatcher

RULES = [
    r"[A-Z]{2}-\d+",
    r"(cat|dogs?)( [^]x]\.){1,3}",
    r"é+\x01?[\]\\(]*\(\w{2,}\)",
    r"((a|b*){2}c|\))+\{\d\}",
    r"<\w+( \w+=\S*)?>",
]


def partial_rule(pattern, facts):
    partial = PrefixMatcher(tuple(facts)).empty_rule()
    for byte in pattern.encode():
        partial = partial and partial.extended(byte)
    return partial


@pytest.mark.parametrize("pattern", RULES)
def test_a_partial_rule_fits_just_where_re_matches(pattern):
    own = Rule(pattern).sample(4, seed=0)
    assert partial_rule(pattern, own).fits()
    for text in [fact[:cut] + fact[cut + 1 :] for fact in own for cut in range(len(fact))]:
        partial = partial_rule(pattern, [own[0], text])
        assert bool(partial and partial.fits()) == bool(re.fullmatch(pattern, text))


def test_a_partial_rule_is_dropped_as_soon_as_no_quantifier_could_save_it():
    facts = ["12-a", "3-b"]
    assert partial_rule(r"\d+x", facts)
    assert partial_rule(r"\d+x?-", facts)
    assert not partial_rule(r"\d+x-", facts)
    assert not partial_rule(r"\d{2}-", facts)
