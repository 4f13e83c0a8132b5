"""Verified induction: its weighing and voting, and the method from end to end."""

import math
from random import Random

import pytest

from reanalogy import Rule
from reanalogy.induction.verifying import Survivor, agreed_fact, beliefs, ranked
from reanalogy.models.backbones import read_backbone
from reanalogy.models.learner import ByteLearner
from reanalogy.models.shipped import FOLDER
from reanalogy.scoring import Grid, make_episodes, sweep


def test_the_tighter_of_two_equally_likely_rules_wins():
    facts = ("12", "99", "30")
    found = [Survivor(r, 0, r.log_likelihood(facts)) for r in map(Rule, [".*", r"\d\d"])]
    assert ranked(beliefs(found), facts)[0].pattern == r"\d\d"
    assert math.fsum(beliefs(found).values()) == pytest.approx(1)


def test_agreement_favours_what_the_rules_have_in_common():
    believed = {Rule(r"[0-4]{3}"): 0.4, Rule(r"\d{3}"): 0.3, Rule(r"[3-9]{3}"): 0.3}
    assert ranked(believed, ("333",))[0].pattern == r"\d{3}"
    narrow = [Survivor(Rule(pattern), 0, 0) for pattern in ("[a-c]", "[b-e]")]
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
    baselines = sweep(None, episodes, grid, batch_size=8)
    assert total(verified) > total(s for s in baselines if s.method == "template") > 0
    assert all(s.scores["rule_fits"] and s.fact not in (None, *s.facts) for s in verified)
    alone = sweep(learner, episodes, grid, batch_size=1)
    assert [(s.fact, s.inferred_rule) for s in alone] == [
        (s.fact, s.inferred_rule) for s in verified
    ]
