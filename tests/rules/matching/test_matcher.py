import pytest

from reanalogy import Rule
from reanalogy.rules import MatchTimeout


def test_catastrophic_patterns_still_get_their_answer():
    assert not Rule("(a+)+$").matches("a" * 50_000 + "!")
    assert Rule("(a+)+$").matches("a" * 50_000)
    assert Rule("(a|aa)+b").matches_prefix("a" * 500 + "bc")
    assert not Rule("a{1000000}").matches("a" * 999_999)


def test_last_resort_keeps_pythons_meaning():
    rule, start = Rule(r"(\w+)+-\1{d}[[:alpha:]]\s"), "ab" * 200 + "-" + "ab" * 200
    assert rule.matches(start + "{d}:]\x1c")


def test_matching_that_cannot_end_times_out():
    with pytest.raises(MatchTimeout):
        Rule(r"(.*)(.*)(.*)(.*)(.*)\1\2\3\4\5[xy]").matches("".join(Rule("[a-w]").sample(900, 0)))
