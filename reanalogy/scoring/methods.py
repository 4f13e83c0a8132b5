"""The ways of answering a prompt. Each is declared here, and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Literal

from reanalogy.scoring.baselines import copy, mutate, template
from reanalogy.scoring.protocol import Goal, Reply


@dataclass(frozen=True, eq=False)
class Method:
    """Where `goal` is "rule", the new fact is one draw from that rule.

    `reply` is a function of the facts shown, or else names the part of a `Learner` that is asked.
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
)
BY_NAME = {method.name: method for method in MODEL_METHODS + BASELINE_METHODS}
METHODS = tuple(method.name for method in MODEL_METHODS)
BASELINES = tuple(method.name for method in BASELINE_METHODS)
