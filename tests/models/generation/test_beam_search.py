import re

import pytest

from reanalogy.induction.prefixes import PrefixMatcher
from reanalogy.models.backbones import read_backbone
from reanalogy.models.generation.beam_search import BeamSearch
from reanalogy.models.shipped import FOLDER


def test_the_beam_has_the_probabilities_of_a_plain_forward_pass():
    backbone, prompts = read_backbone(FOLDER).eval(), [["7", "301"], ["id=a8Z", "id=__q", "id=0"]]
    found = BeamSearch(backbone).propose(
        prompts, [PrefixMatcher(tuple(facts)).empty_rule() for facts in prompts]
    )
    for facts, rules in zip(prompts, found, strict=True):
        assert len(rules) > 3
        assert all(re.fullmatch(rule, fact) for rule in rules for fact in facts)
        expected = BeamSearch(backbone).log_probabilities([facts] * len(rules), list(rules))
        assert list(rules.values()) == pytest.approx(expected, abs=1e-3)
