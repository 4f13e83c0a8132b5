"""The methods: the ways of answering a prompt, with or without a model."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal

from reanalogy.scoring.baselines import charset, copy, mutate, template
from reanalogy.scoring.protocol import Goal, Reply


@dataclass(frozen=True, eq=False)
class Method:
    """A way to answer. If `goal` is "rule", the new fact is one draw from the inferred rule.

    `reply` is a function of the facts shown, or the name of the `Learner` function to call.
    """

    name: str
    goal: Goal
    reply: Callable[[tuple[str, ...], Random], Reply] | Literal["answer", "induce"]


MODEL_METHODS = (
    Method("direct", "fact", "answer"),
    Method("iil", "rule", "answer"),
    Method("iil_model", "rule_then_fact", "answer"),
    Method("iil_verified", "rule_then_fact", "induce"),
)
BASELINE_METHODS = (
    Method("copy", "fact", lambda facts, rng: Reply(fact=copy(facts, rng))),
    Method("mutate", "fact", lambda facts, rng: Reply(fact=mutate(facts, rng))),
    Method("template", "rule", lambda facts, rng: Reply(rule=template(facts))),
    Method("charset", "rule", lambda facts, rng: Reply(rule=charset(facts))),
)
BY_NAME = {method.name: method for method in MODEL_METHODS + BASELINE_METHODS}
METHODS = tuple(method.name for method in MODEL_METHODS)
RETRIEVAL = "retrieval"  # a baseline that needs training rules, so it runs only on request
BASELINES = (*(method.name for method in BASELINE_METHODS), RETRIEVAL)
BASELINE_MODEL = "baseline"
