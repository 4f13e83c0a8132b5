"""Can a language model infer a rule from examples? Rules are regexes; facts are their matches."""

from reanalogy.inference import InferredRule, infer
from reanalogy.loading import load
from reanalogy.rules import Rule, RuleError

__all__ = ["InferredRule", "Rule", "RuleError", "infer", "load"]
