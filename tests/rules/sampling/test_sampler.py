import re
import string
from collections import Counter

import pytest

from reanalogy import Rule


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


def test_leaves_the_usual_choices_only_when_it_must():
    assert max(map(len, Rule(r"(?=.{15}$)(a*b*)").sample(50, seed=0))) == 15
    assert all(max(Counter(f).values()) <= 10 for f in Rule("(?=.{15}$)a*b*").sample(50, seed=0))
    assert all(fact.isascii() for fact in Rule(r"(?:.\b){12}").sample(50, seed=0))


def test_max_length():
    assert Rule("a{70}").sample(1, max_length=70) == ["a" * 70]
    assert set(Rule("a+|bbb").sample(50, seed=0, max_length=2)) == {"a", "aa"}


@pytest.mark.parametrize(
    "pattern", ["(?i)[x𐐀]", "(?i)[x𐐀]{30}", "(?ai)[x𐐀-𐐅]", "(?i)x|𐐀", r"(?i:ax|a\U00010400)+"]
)
def test_ignoring_case_beyond_the_basic_plane(pattern):
    facts = Rule(pattern).sample(200, seed=0)
    assert len(facts) == 200
    assert all(re.fullmatch(pattern, fact) for fact in facts)
