import math
import os
import pickle
import re
import string
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from reanalogy import Rule
from reanalogy.cli.main import main
from reanalogy.rules import (
    GaveUp,
    InvalidRule,
    MatchTimeout,
    NoMatch,
    OnlyLongerMatches,
    distinct_facts,
)


@pytest.mark.parametrize(
    ("pattern", "measure", "outcomes"),
    [
        ("a|[0-9]", str.isdigit, [False, True]),  # by alternative, not by character
        ("x*", len, range(11)),
        (r"\d+", len, range(1, 11)),
        ("(?:ab){3,20}", len, range(6, 41, 2)),
        ("[a-z]", str, string.ascii_lowercase),
        (".", ord, range(0x20, 0x7F)),
        (r"\s", str, string.whitespace),
        ("(?i)k", str, "kK"),
    ],
)
def test_each_choice_is_uniform(pattern, measure, outcomes):
    seen = Counter(map(measure, Rule(pattern).sample(2000 * len(outcomes), seed=0)))
    assert set(seen) == set(outcomes)
    assert all(1800 < count < 2200 for count in seen.values())


def test_strays_from_the_usual_choices_only_when_it_must():
    assert max(map(len, Rule(r"(?=.{15}$)(a*b*)").sample(50, seed=0))) == 15
    assert all(max(Counter(f).values()) <= 10 for f in Rule("(?=.{15}$)a*b*").sample(50, seed=0))
    assert all(fact.isascii() for fact in Rule(r"(?:.\b){12}").sample(50, seed=0))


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


def test_max_length():
    assert Rule("a{70}").sample(1, max_length=70) == ["a" * 70]
    assert set(Rule("a+|bbb").sample(50, seed=0, max_length=2)) == {"a", "aa"}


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


def test_a_seed_gives_the_same_facts_in_any_process_and_after_any_history():
    patterns = [r"\w+@(a|b)+", r"(?=.*cat)(?=.*dog).*", r"(?!.*(.).*\1)[a-z]{20}"]
    code = f"from reanalogy import Rule; print([Rule(p).sample(4, seed=1) for p in {patterns}])"
    used = [Rule(pattern) for pattern in patterns]
    for rule in used:
        rule.sample(9, seed=2)
    for hash_seed in "12":
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
        assert printed.strip() == str([rule.sample(4, seed=1) for rule in used])


@pytest.mark.parametrize(
    "spellings",
    [
        [r"^\d+$", r"(\d+)", "[0-9]+?", r"\d\d*", r"(?P<n>[\d]{1,})\Z", r"(?x) \d + # digits"],
        ["a|b|cd", "cd|[ba]", "(?:^b|(a|cd))$"],
        ["(ab)?", "ab|", "(?:|ab){1}"],
        ["(?i)ab", "[aA][Bb]"],
        [r"(a)(b)\2", r"a(?P<x>b)(?P=x)"],
    ],
)
def test_spellings_share_a_normal_form(spellings):
    assert len({Rule(pattern).normal_form for pattern in spellings}) == 1


def test_normal_forms_stay_as_they_are():
    """Splits are hashes of these."""
    assert Rule(r"^(x|y)-\d\d?(ab)*$").normal_form == r"[x-y]\x2d[0-9]{1,2}(?:ab){0,}"
    assert Rule("[α-ω]+").normal_form == r"[\U000003b1-\U000003c9]{1,}"
    assert Rule("b&~a", "brics").normal_form == "(?:(?:~(?:a))&b)"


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


@pytest.mark.parametrize("pattern", ["[ab]?c{1,3}", "(a|ab)(b|c)?", "(x[12]?){2}", "a*"])
def test_the_likelihood_is_the_share_of_draws(pattern):
    rule = Rule(pattern)
    for fact, count in Counter(rule.sample(20_000, seed=0)).items():
        assert math.exp(rule.log_likelihood([fact])) == pytest.approx(count / 20_000, abs=0.01)


def test_the_plain_spelling():
    assert Rule(r"^(?P<id>[0-9][0-9]*?)\-x\b$").plain_spelling == r"\d+-x"
    assert Rule("a|[_a-zA-Z0-9.]").plain_spelling == r"(a|[\w.])"
    assert Rule(r"(a)\1").plain_spelling is None


@pytest.mark.parametrize(
    "pattern", ["(?i)[x𐐀]", "(?i)[x𐐀]{30}", "(?ai)[x𐐀-𐐅]", "(?i)x|𐐀", r"(?i:ax|a\U00010400)+"]
)
def test_ignoring_case_beyond_the_basic_plane(pattern):
    facts = Rule(pattern).sample(200, seed=0)
    assert len(facts) == 200
    assert all(re.fullmatch(pattern, fact) for fact in facts)
