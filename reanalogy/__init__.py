"""Can a language model infer a rule from examples? Rules are regexes; facts are their matches."""

import sys

from reanalogy.inference import InferredRule, infer
from reanalogy.moved import MovedModules
from reanalogy.rules import Rule, RuleError

__all__ = ["InferredRule", "Rule", "RuleError", "infer"]

sys.meta_path.insert(0, MovedModules())
