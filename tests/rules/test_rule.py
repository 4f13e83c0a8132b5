import pickle
from contextlib import suppress
from random import Random

import pytest

from reanalogy import Rule
from reanalogy.cli.main import main
from reanalogy.rules import (
    GaveUp,
    InvalidRule,
    NoMatch,
    OnlyLongerMatches,
    distinct_facts,
)


@pytest.mark.parametrize(
    ("pattern", "error"),
    [
        ("(", InvalidRule),
        ("a{99999999999}", InvalidRule),
        pytest.param("(" * 5000 + "a" + ")" * 5000, InvalidRule, id="nested"),
        pytest.param("(?:" * 51 + "a" + ")*" * 51, InvalidRule, id="deep"),
        pytest.param("a" * 20_001, InvalidRule, id="long"),
        ("a(?=b)", NoMatch),
        ("a{70}(?=b)", NoMatch),
        ("a{1000000}", OnlyLongerMatches),
        ("(?=.{65})a*", OnlyLongerMatches),
        (r"(\w{40})\1", OnlyLongerMatches),
        (r"(\w)\w{9}(?<=\1\1\1\1\1\1)", GaveUp),
    ],
)
def test_errors_say_which_kind(pattern, error):
    with pytest.raises(error):
        Rule(pattern).sample(1, seed=0)


@pytest.mark.parametrize("pattern", ["(a", "a)", "*", "[b-a]", "a{3,2}", "~", "\\", "~" * 5000])
def test_invalid_brics(pattern):
    with pytest.raises(InvalidRule):
        Rule(pattern, "brics")


def test_patterns_that_trip_up_re_or_a_parser():
    assert Rule("((a)|b|c)++").matches("abb")
    assert set("".join(Rule("((a)|b|c)++").sample(200, seed=0))) == set("abc")
    assert Rule("(?:" * 49 + "." * 19_000 + "|b)+" * 49).matches("b")
    with suppress(InvalidRule):  # Python 3.13 drops this flag
        assert Rule("(?t)a").sample(1) == ["a"]


def test_distinct_facts_are_new_not_empty_and_fit_64_bytes():
    assert sorted(distinct_facts(Rule("[abc]?"), 5, Random(0), exclude={"b"})) == ["a", "c"]
    assert {len(fact) for fact in distinct_facts(Rule("é{31,34}"), 9, Random(0))} == {31, 32}
    assert distinct_facts(Rule("a^"), 3, Random(0)) == []


def test_rules_can_be_pickled():
    rule = Rule("a+&.{2}", "brics")
    rule.sample(1)
    assert pickle.loads(pickle.dumps(rule)).sample(1) == ["aa"]


def test_sample_command(capsys):
    main(["sample", r"\x1b\[\d", "-n", "3", "--seed", "0"])
    lines = capsys.readouterr().out.splitlines()
    assert [line[:-1] for line in lines] == [r"\x1b["] * 3
    with pytest.raises(SystemExit, match="1"):
        main(["sample", "("])
    assert "not a valid rule" in capsys.readouterr().err
