"""The metrics on cases worked out by hand."""

from types import SimpleNamespace

import pytest

from reanalogy.rules import MatchTimeout, Rule
from reanalogy.scoring.metrics import RULE_METRICS, read_rule, score_fact, score_rule

SHOWN = ("12", "34")
EPISODE = SimpleNamespace(
    rule=Rule("[0-9]{2}"), unseen=("15", "56", "78", "90"), near_misses=("5", "567", "7x", " 90")
)


class SlowRule(Rule):
    def matches(self, text):
        if text in EPISODE.near_misses:
            raise MatchTimeout("too slow")
        return super().matches(text)


@pytest.mark.parametrize(
    ("pattern", "recall", "rejection", "score", "compiles", "fits", "exact"),
    [
        ("[0-9]{2}", 1, 1, 1, 1, 1, 1),
        (r"^(\d{2})$", 1, 1, 1, 1, 1, 1),
        (".*", 1, 0, 0, 1, 1, 0),
        ("12|34", 0, 1, 0, 1, 1, 0),
        ("12|34|.*", 1, 0, 0, 1, 1, 0),
        (r"\d+", 1, 1 / 2, 2 / 3, 1, 1, 0),
        (r"1\d", 1 / 4, 1, 2 / 5, 1, 0, 0),
        ("[0-9", 0, 0, 0, 0, 0, 0),
        (None, 0, 0, 0, 0, 0, 0),
    ],
)
def test_rule_scores(pattern, recall, rejection, score, compiles, fits, exact):
    scores = score_rule(read_rule(pattern, "python"), EPISODE, SHOWN)
    expected = [recall, rejection, score, compiles, fits, exact]
    assert [scores[metric] for metric in RULE_METRICS] == pytest.approx(expected)
    assert not scores["timed_out"]


def test_rejection_is_one_without_near_misses():
    episode = SimpleNamespace(rule=Rule(".*"), unseen=("a", "1"), near_misses=())
    scores = score_rule(Rule(r"\d"), episode, SHOWN)
    assert (scores["rule_rejection"], scores["rule_score"]) == (1, pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("fact", "whole", "prefix", "novel"),
    [
        ("56", 1, 1, 1),
        ("12", 1, 1, 0),
        ("567", 0, 1, 0),
        ("56\n", 0, 1, 0),
        ("x56", 0, 0, 0),
        ("", 0, 0, 0),
        (None, 0, 0, 0),
    ],
)
def test_fact_scores(fact, whole, prefix, novel):
    assert score_fact(fact, EPISODE.rule, SHOWN) == {
        "fact_score": whole,
        "fact_score_prefix": prefix,
        "novel_fact_score": novel,
        "timed_out": 0,
    }


def test_a_time_out_is_a_miss_counted_apart_and_never_a_rejection():
    scores = score_rule(SlowRule(r"\d+"), EPISODE, SHOWN)
    assert (scores["rule_score"], scores["rule_rejection"], scores["timed_out"]) == (0, 0, 1)
    scores = score_fact("567", SlowRule(r"\d+"), SHOWN)
    assert (scores["fact_score"], scores["timed_out"]) == (0, 1)
