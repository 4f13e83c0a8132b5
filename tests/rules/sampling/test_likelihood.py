import math
from collections import Counter

import pytest

from reanalogy import Rule
from reanalogy.rules import MatchTimeout
from reanalogy.rules.sampling import likelihood


@pytest.mark.parametrize("pattern", ["[ab]?c{1,3}", "(a|ab)(b|c)?", "(x[12]?){2}", "a*"])
def test_the_likelihood_is_the_share_of_draws(pattern):
    rule = Rule(pattern)
    for fact, count in Counter(rule.sample(20_000, seed=0)).items():
        assert math.exp(rule.log_likelihood([fact])) == pytest.approx(count / 20_000, abs=0.01)


@pytest.mark.parametrize("direct_steps", [0, 50])
@pytest.mark.parametrize("pattern", ["((a*b?)*c?)+", r"(a+|b)+\1{,2}c*", "(a{2,3}|[a-c]?){3,9}"])
def test_memoizing_changes_no_value(pattern, direct_steps, monkeypatch):
    facts = ["aabaac", "bb", "aaaaa"]
    expected = Rule(pattern).log_likelihood(facts)
    monkeypatch.setattr(likelihood, "_DIRECT_STEPS", direct_steps)
    assert Rule(pattern).log_likelihood(facts) == pytest.approx(expected, rel=1e-12)


def test_nested_repeats_stay_within_the_limit_on_steps():
    assert -20 < Rule("(?:" * 5 + "a*" + ")*" * 5).log_likelihood(["a" * 20]) < 0


def test_too_much_work_is_refused(monkeypatch):
    monkeypatch.setattr(likelihood, "_MAX_STEPS", 10_000)
    with pytest.raises(MatchTimeout, match="fewer repeats"):
        Rule("a*" * 100).log_likelihood(["a" * 20])
