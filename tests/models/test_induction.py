"""The parts of verified induction against plain references, and the whole of it."""

import math
import re
from random import Random

import pytest

from reanalogy import Rule
from reanalogy.induction.choosing import beliefs, ranked
from reanalogy.induction.drafts import PrefixMatcher
from reanalogy.induction.drawing import agreed_fact
from reanalogy.induction.verifying import Survivor
from reanalogy.models.backbones import read_backbone
from reanalogy.models.generation.beam_search import BeamSearch
from reanalogy.models.learner import ByteLearner
from reanalogy.models.shipped import FOLDER
from reanalogy.scoring import Grid, make_episodes, sweep

RULES = [
    r"[A-Z]{2}-\d+",
    r"(cat|dogs?)( [^]x]\.){1,3}",
    r"é+\x01?[\]\\(]*\(\w{2,}\)",
    r"((a|b*){2}c|\))+\{\d\}",
    r"<\w+( \w+=\S*)?>",
]


def draft_of(pattern, facts):
    draft = PrefixMatcher(tuple(facts)).blank()
    for byte in pattern.encode():
        draft = draft and draft.extended(byte)
    return draft


@pytest.mark.parametrize("pattern", RULES)
def test_a_draft_fits_just_where_re_matches(pattern):
    own = Rule(pattern).sample(4, seed=0)
    assert draft_of(pattern, own).fits()
    for text in [fact[:cut] + fact[cut + 1 :] for fact in own for cut in range(len(fact))]:
        draft = draft_of(pattern, [own[0], text])
        assert bool(draft and draft.fits()) == bool(re.fullmatch(pattern, text))


def test_a_draft_is_dropped_as_soon_as_no_quantifier_could_save_it():
    facts = ["12-a", "3-b"]
    assert draft_of(r"\d+x", facts)
    assert draft_of(r"\d+x?-", facts)
    assert not draft_of(r"\d+x-", facts)
    assert not draft_of(r"\d{2}-", facts)


def test_the_beam_has_the_probabilities_of_a_plain_forward_pass():
    backbone, prompts = read_backbone(FOLDER).eval(), [["7", "301"], ["id=a8Z", "id=__q", "id=0"]]
    found = BeamSearch(backbone).propose(
        prompts, [PrefixMatcher(tuple(facts)).blank() for facts in prompts]
    )
    for facts, rules in zip(prompts, found, strict=True):
        assert len(rules) > 3
        assert all(re.fullmatch(rule, fact) for rule in rules for fact in facts)
        expected = BeamSearch(backbone).log_probabilities([facts] * len(rules), list(rules))
        assert list(rules.values()) == pytest.approx(expected, abs=1e-3)


def test_the_tighter_of_two_equally_likely_rules_wins():
    facts = ("12", "99", "30")
    found = [Survivor(r, 0, r.log_likelihood(facts), True) for r in map(Rule, [".*", r"\d\d"])]
    assert ranked(beliefs(found), facts)[0].pattern == r"\d\d"
    assert math.fsum(beliefs(found).values()) == pytest.approx(1)


def test_agreement_favours_what_the_rules_have_in_common():
    believed = {Rule(r"[0-4]{3}"): 0.4, Rule(r"\d{3}"): 0.3, Rule(r"[3-9]{3}"): 0.3}
    assert ranked(believed, ("333",))[0].pattern == r"\d{3}"
    narrow = [Survivor(Rule(pattern), 0, 0, True) for pattern in ("[a-c]", "[b-e]")]
    assert agreed_fact(narrow, ("b",), Random(0)) == "c"


def test_the_shipped_model_is_small_and_beats_the_template():
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 6e6
    assert read_backbone(FOLDER).num_parameters() < 3e6
    patterns = [r"\d+\.\d+", r"<\w+>", r"name:\s*\w+", r"#[0-9a-f]{6}", r"\[.*\]", r"\w+=\S+"]
    episodes = make_episodes(patterns, "python", n_rules=None, seed=0)
    learner = ByteLearner("shipped", read_backbone(FOLDER).eval(), "python")
    grid = Grid(("iil_verified",), (2,), (2,))

    def total(samples):
        return sum(sample.scores.get("rule_score", 0) for sample in samples)

    verified = sweep(learner, episodes, grid, batch_size=8)
    assert total(verified) > total(sweep(None, episodes, grid, batch_size=8))
    assert all(s.scores["rule_fits"] and s.fact not in (None, *s.facts) for s in verified)
    alone = sweep(learner, episodes, grid, batch_size=1)
    assert [(s.fact, s.inferred_rule) for s in alone] == [
        (s.fact, s.inferred_rule) for s in verified
    ]
