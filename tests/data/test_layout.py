"""Layouts with counterexamples and with noisy facts."""

import re
from random import Random
from statistics import fmean

import pytest

from reanalogy import Rule
from reanalogy.data import Layout, decode
from reanalogy.data.vocabulary import CONTEXT, encode_prompt
from reanalogy.errors import UserError

RULE = Rule(r"[A-Z]{2}-\d+")


def rows(rule=RULE, **options):
    return [Layout(**options).sequence(rule, Random(seed)) for seed in range(100)]


def counterexamples(row):
    return [text.decode() for text in re.findall(b"\xfb(.*?)\xfe", row)]


@pytest.mark.parametrize("with_rule", [True, False])
def test_counterexamples_come_before_the_usual_row(with_rule):
    usual, marked = rows(with_rule=with_rule), rows(with_rule=with_rule, n_counterexamples=3)
    assert {len(counterexamples(row)) for row in marked} == {0, 1, 2, 3}
    for row, plain in zip(marked, usual, strict=True):
        assert row.endswith(plain[1:]) and decode(row) == decode(plain)
        assert not any(map(RULE.matches, counterexamples(row)))


def test_noise_never_reaches_what_is_to_be_inferred():
    noisy = rows(with_rule=False, noise=0.3)
    assert all(RULE.matches(decode(row)[0][-1]) for row in noisy)
    assert 0.6 < fmean(RULE.matches(fact) for row in noisy for fact in decode(row)[0][:-1]) < 0.8
    for row in rows(noise=1.0, rule_last=0.5):
        before, after = (decode(part)[0] for part in row.split(b"\xff"))
        assert after[0] == RULE.pattern
        assert all(map(RULE.matches, after[1:])) and not any(map(RULE.matches, before))


def test_counterexamples_give_way_to_the_context():
    long = rows(Rule(r"\d{63}"), n_facts=(12, 12), n_counterexamples=12)
    assert CONTEXT - 66 < max(map(len, long)) <= CONTEXT
    prompt = encode_prompt(["1" * 64] * 12, ["x" * 50] * 12)
    assert len(counterexamples(prompt)) == 2 and len(prompt) + 66 + 65 <= CONTEXT


@pytest.mark.parametrize("options", [{"noise": 1.5}, {"n_counterexamples": -1}])
def test_ranges(options):
    with pytest.raises(UserError, match=next(iter(options))):
        Layout(**options)
