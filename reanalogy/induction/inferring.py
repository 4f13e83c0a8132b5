"""Rules for people's examples, which may be few, many, long, and anything but uniform."""

import re
from collections.abc import Sequence
from contextlib import suppress
from random import Random

from reanalogy.induction.choosing import beliefs, ranked
from reanalogy.induction.disguise import disguised, look_drawn
from reanalogy.induction.outliers import strays
from reanalogy.induction.verifying import Evidence, Proposer, Survivor, fits, survivors
from reanalogy.rules import Rule, RuleError
from reanalogy.rules.plain import literal
from reanalogy.scoring import template

__all__ = ["Examples", "infer_rules", "strays"]

Examples = tuple[tuple[str, ...], tuple[str, ...]]  # to match, and to reject

_MOST_STUDIED = 24  # the other examples only check the result
_LEAST_BELIEF = 1e-9


def infer_rules(model: Proposer, sets: Sequence[Examples]) -> list[list[Rule]]:
    """For each set, at least one rule, best first. No example may be a counterexample too."""
    sets = [(tuple(dict.fromkeys(examples)), unwanted) for examples, unwanted in sets]
    studied = [_varied(examples) for examples, _ in sets]
    first = survivors(model, "python", list(map(_as_people_mean_them, studied)))
    results = []
    for (examples, unwanted), few, found in zip(sets, studied, first, strict=True):
        rules = _sound(found, examples, unwanted)
        if not rules and not look_drawn(few):  # what the disguise hid may be the point
            rules = _sound(survivors(model, "python", [Evidence(few)])[0], examples, unwanted)
        results.append(rules or [_patched(found, examples, unwanted)])
    return results


def _varied(examples: tuple[str, ...]) -> tuple[str, ...]:
    """A few that show the most: one of each shape first, then one of each length."""
    if len(examples) <= _MOST_STUDIED:
        return examples
    shuffled = Random(0).sample(examples, len(examples))
    shapes = {
        re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d+", "0", e))): e for e in shuffled
    }
    lengths = {len(example): example for example in shuffled}
    return tuple(dict.fromkeys([*shapes.values(), *lengths.values(), *shuffled]))[:_MOST_STUDIED]


def _as_people_mean_them(examples: tuple[str, ...]) -> Evidence:
    if look_drawn(examples):
        return Evidence(examples)
    return Evidence(disguised(examples, Random(0)), examples)


def _sound(
    found: Sequence[Survivor], examples: tuple[str, ...], unwanted: Sequence[str]
) -> list[Rule]:
    believed = beliefs([one for one in found if fits(one.rule, examples, unwanted)])
    # Agreement hedges, with optional parts that no example shows. People would rather it didn't.
    order = ranked(believed, examples) if look_drawn(_varied(examples)) else believed
    return [rule for rule in order if believed[rule] > _LEAST_BELIEF]


def _patched(found: Sequence[Survivor], examples: tuple[str, ...], unwanted: Sequence[str]) -> Rule:
    """The best rule for the examples, with any counterexamples ruled out by name."""
    with suppress(RuleError):
        rule = next(iter(_sound(found, examples, ())), None) or Rule(template(examples))
        named = "|".join(literal(text) for text in unwanted if rule.matches(text))
        if any(map(rule.matches, unwanted)):
            rule = Rule(rf"(?!(?:{named})\Z){rule.pattern}")
        if fits(rule, examples, unwanted):
            return rule
    with suppress(RuleError):  # too many to name, so the examples are named instead
        return Rule(f"({'|'.join(map(literal, examples))})")
    raise RuleError("Found no rule of a usable size for these strings. Give fewer or shorter ones.")
