"""Hard patterns with their right answers (model-labelled, checked by program)."""

import json
import re
from pathlib import Path

import pytest

from reanalogy import Rule
from reanalogy.rules import InvalidRule, NoMatch


def cases(name):
    lines = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [pytest.param(case, id=ascii(case["pattern"])) for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", cases("sampler.jsonl") + cases("more_sampler.jsonl"))
def test_sampler(case):
    pattern = case["pattern"]
    if case["expect"] == "invalid":
        with pytest.raises(InvalidRule):
            Rule(pattern)
    elif case["expect"] == "empty":
        with pytest.raises(NoMatch):
            Rule(pattern).sample(1, seed=0)
    else:
        rule = Rule(pattern)
        facts = rule.sample(case.get("draws", 2000), seed=0)
        assert len(facts) == case.get("draws", 2000)
        assert all(re.fullmatch(pattern, fact) and len(fact) <= 64 for fact in facts)
        assert all(map(rule.matches, facts[:20]))
        "".join(facts).encode()  # no surrogates
        for wanted in case.get("reach", []):
            assert any(re.fullmatch(wanted, fact) for fact in facts), wanted


@pytest.mark.parametrize("case", cases("brics.jsonl"))
def test_brics(case):
    rule = Rule(case["pattern"], dialect="brics")
    assert [text for text in case["match"] if not rule.matches(text)] == []
    assert [text for text in case["reject"] if rule.matches(text)] == []
    if case["match"]:
        assert all(map(rule.matches, rule.sample(30, seed=0)))
    else:
        with pytest.raises(NoMatch):
            rule.sample(1, seed=0)
