"""Verified induction: a model proposes rules, and the facts filter, weigh and rank them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple, Protocol

from reanalogy.induction.prefixes import PartialRule, PrefixMatcher
from reanalogy.rules import MAX_LENGTH, Dialect, Rule, RuleError, distinct_facts
from reanalogy.rules.matching.backtracking import safe_length
from reanalogy.scoring import Episode, template
from reanalogy.scoring.metrics import score_rule

# Every beam carries its prompt, so a long one is slow. The facts beyond it still prune and verify.
_PROMPT_BYTES = 100
_BATCH_SIZE = 6

# The model has seen some of the facts, so the likelihood in full would count them twice.
_TIGHTNESS = 0.5
_TEMPERATURE = 1.5
_VOTERS = 8
_DRAWS = 32  # from a rule of full weight, and from each of the two tightest

Facts = tuple[str, ...]
Beliefs = dict[Rule, float]  # weights that add up to 1, largest first


class Proposer(Protocol):
    """A model that suggests rules."""

    def propose(
        self, prompts: Sequence[Sequence[str]], partials: Sequence[PartialRule | None]
    ) -> list[dict[str, float]]:
        """Return likely rules for each prompt, with log-probabilities. `partials` prune them."""


class Model(Proposer, Protocol):
    def log_probabilities(
        self, prompts: Sequence[Sequence[str]], patterns: Sequence[str]
    ) -> list[float]:
        """Return the log-probability of each pattern after its prompt."""


class Survivor(NamedTuple):
    rule: Rule
    log_probability: float  # that the model would write it, given the prompt
    log_likelihood: float  # that it would draw the facts


def prompt_facts(facts: Facts) -> list[str]:
    """Return the first facts that fit a prompt. Any of over 64 bytes is left out."""
    usable = [fact for fact in facts if 0 < len(fact.encode()) <= MAX_LENGTH]
    sizes = accumulate(len(fact.encode()) + 1 for fact in usable)
    return usable[: max(2, sum(size <= _PROMPT_BYTES for size in sizes))][:12]


def survivors(model: Model, dialect: Dialect, sets: Sequence[Facts]) -> list[list[Survivor]]:
    """For each set of facts, return the model's rules that match them all, and the template.

    Pruning and the template both need Python's syntax, so another dialect has neither.
    """
    found: dict[Facts, list[Survivor]] = {}
    by_size = sorted(set(sets), key=lambda facts: (len("".join(prompt_facts(facts))), facts))
    for start in range(0, len(by_size), _BATCH_SIZE):
        batch = by_size[start : start + _BATCH_SIZE]
        found.update(zip(batch, _survivors(model, dialect, batch), strict=True))
    return [found[facts] for facts in sets]


def fits(rule: Rule, facts: Sequence[str], counterexamples: Sequence[str] = ()) -> bool:
    """Return whether the rule matches every fact and no counterexample, without timing out."""
    with suppress(RuleError):
        return all(map(rule.matches, facts)) and not any(map(rule.matches, counterexamples))
    return False


def _survivors(model: Model, dialect: Dialect, batch: list[Facts]) -> Iterator[list[Survivor]]:
    in_python = dialect == "python"
    prompts = list(map(prompt_facts, batch))
    partials = [PrefixMatcher(facts).empty_rule() if in_python else None for facts in batch]
    proposals = model.propose(prompts, partials)
    templates = list(map(_plain_template, batch))
    template_scores = model.log_probabilities(prompts, [t[: 4 * MAX_LENGTH] for t in templates])
    for index, facts in enumerate(batch):
        fallback = {templates[index]: template_scores[index]} if in_python else {}
        scores = fallback | proposals[index] if prompts[index] else fallback
        kept: dict[str, Survivor] = {}
        for pattern in sorted(scores, key=scores.__getitem__, reverse=True):
            with suppress(RuleError):
                rule = Rule(pattern, dialect)
                # An exponential rule would be slow to score, and a trap for whoever used it.
                is_slow = in_python and pattern not in fallback and safe_length(rule.tree) < 24
                if rule.normal_form not in kept and not is_slow and fits(rule, facts):
                    tightness = rule.log_likelihood(facts)
                    kept[rule.normal_form] = Survivor(rule, scores[pattern], tightness)
        yield list(kept.values())


def _plain_template(facts: Sequence[str]) -> str:
    """Return the template baseline's rule, written as the model would write it."""
    pattern = template(facts)
    with suppress(RuleError):
        if (plain := Rule(pattern).plain_spelling) and fits(Rule(plain), facts):
            return plain
    return pattern


def beliefs(found: Sequence[Survivor]) -> Beliefs:
    """Return the best few rules with their posterior weights."""
    scores = {s.rule: s.log_probability + _TIGHTNESS * s.log_likelihood for s in found}
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:_VOTERS]
    weights = {rule: math.exp((scores[rule] - scores[best[0]]) / _TEMPERATURE) for rule in best}
    return {rule: weight / sum(weights.values()) for rule, weight in weights.items()}


def ranked(believed: Beliefs, facts: Facts) -> list[Rule]:
    """Sort the rules by their expected `rule_score`, if the true rule were drawn from them."""
    expected = dict.fromkeys(believed, 0.0)
    for voter, weight in believed.items():
        if weight > 0.01 and (fresh := distinct_facts(voter, 1, Random(0), exclude=facts)):
            episode = Episode(voter.pattern, voter.dialect, 0, facts, fresh[0])
            for rule in believed:
                expected[rule] += weight * score_rule(rule, episode, ())["rule_score"]
    return sorted(expected, key=expected.__getitem__, reverse=True)


def agreed_fact(found: Sequence[Survivor], facts: Sequence[str], rng: Random) -> str | None:
    """Return the new draw that most rules accept. Near ties go to the one most like the facts."""
    believed = beliefs(found)
    counts = {rule: 4 + int(_DRAWS * weight) for rule, weight in believed.items()}
    counts |= {one.rule: _DRAWS for one in sorted(found, key=lambda one: one.log_likelihood)[-2:]}
    draws = [d for rule, n in counts.items() for d in distinct_facts(rule, n, rng, exclude=facts)]
    votes = {one.rule: believed.get(one.rule, 0) + 1 / len(found) for one in found}
    pairs = {pair for fact in facts for pair in _pairs(fact)}
    kinds = {pair for fact in facts for pair in _pairs(_kinds(fact))}

    def support(draw: str) -> float:
        new_pairs = len(_pairs(draw) - pairs) / (len(draw) + 1)
        new_kinds = len(_pairs(_kinds(draw)) - kinds)
        agreement = sum(vote for rule, vote in votes.items() if fits(rule, [draw]))
        return agreement - 0.1 * new_pairs - 0.02 * new_kinds

    return max(dict.fromkeys(draws), key=support, default=None)


def _pairs(text: str) -> set[tuple[str, str]]:
    """Return the text's bigrams, with its two ends."""
    return set(pairwise(["", *text, ""]))


def _kinds(text: str) -> str:
    return "".join(
        "0" if c.isdigit() else "a" if c.islower() else "A" if c.isupper() else c for c in text
    )
