import pytest

from reanalogy.scoring import Episode
from reanalogy.scoring.reward import reward

EPISODE = Episode(r"[a-c]\d{3}", "python", 0, ("a123", "b456"), "c789")


def test_the_true_rule_beats_a_narrow_one_and_a_wide_one():
    true, narrow, wide = (reward(p, EPISODE) for p in (EPISODE.pattern, r"a\d{3}", r"\w\d{3}"))
    assert true == pytest.approx((1, 1))
    assert narrow.rule_score < wide.rule_score and wide.novel_fact_score < narrow.novel_fact_score
    assert max(narrow.total(0.5), wide.total(0.5)) < 0.9
    assert (wide.total(0), wide.total(1)) == wide


@pytest.mark.parametrize("pattern", [None, "(", "a123|b456", ".*", r"\d(?<=x)"])
def test_no_trick_earns_anything(pattern):
    assert reward(pattern, EPISODE) == (0, 0)
