"""Varied rules and natural facts."""

import re
from itertools import islice
from statistics import fmean

import pytest

from reanalogy import Rule
from reanalogy.data import FactStream, decode
from reanalogy.errors import UserError
from reanalogy.rules.natural import NaturalRule

pytestmark = pytest.mark.usefixtures("small_blocks")

PATTERNS = [r"alpha=\d+", r"^(beta|Gamma)\.[a-f]{2}\n", r"[\]x(]+ delta(,\w+)*", r"(a|b)\1-\d\d"]


def rows(**options):
    batches = islice(FactStream(PATTERNS, batch_tokens=1024, **options), 24)
    return [
        (pattern, *decode(row))
        for batch in batches
        for pattern, row in zip(batch.rules, batch.tokens, strict=True)
    ]


@pytest.mark.parametrize(("varied", "natural"), [(1, 0), (0, 1), (0.5, 0.5)])
def test_a_row_shows_its_true_rule_and_facts_of_it(varied, natural):
    found = rows(varied_rules=varied, natural_facts=natural)
    for pattern, facts, shown in found:
        assert shown == pattern and all(re.fullmatch(pattern, fact) for fact in facts)
    assert found == rows(varied_rules=varied, natural_facts=natural) != rows()


def test_varied_rules_swap_words_and_ends():
    patterns = {pattern for pattern, _, _ in rows(varied_rules=1)}
    assert {r"delta=\d+", PATTERNS[-1]} <= patterns  # a backreference has no plain spelling
    assert any("=" in pattern and r"(,\w+)*" in pattern for pattern in patterns)


def test_natural_facts_have_words_and_like_numbers():
    names = NaturalRule("[A-Z]+_[a-z]+", ["ab", "xyz"]).sample(40, seed=0)
    assert set(names) == {"AB_ab", "AB_xyz", "XYZ_ab", "XYZ_xyz"}

    def first_digits(rule):
        return fmean(len({year[0] for year in rule.sample(8, seed)}) for seed in range(50))

    assert first_digits(NaturalRule(r"\d{4}", ["ab"])) < first_digits(Rule(r"\d{4}")) - 1


def test_nested_repeats_end():
    rule = NaturalRule("x|" + "(" * 12 + r"\d{900}" + "){50}" * 12, ["ab"])
    assert set(rule.sample(20, seed=0)) == {"x"}


@pytest.mark.parametrize("other", [{"dialect": "brics"}, {"sampler": "authors"}])
def test_they_need_our_sampler_and_pythons_syntax(other):
    with pytest.raises(UserError, match="leave them out"):
        FactStream(PATTERNS, natural_facts=0.1, **other)
