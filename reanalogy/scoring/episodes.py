"""Episodes: a hidden rule, the facts to show of it, and the strings that test a guess at it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from reanalogy.errors import UserError
from reanalogy.rules import Dialect, InvalidRule, Rule, distinct_facts
from reanalogy.rules.authors import AuthorsRule
from reanalogy.scoring.negatives import draw_counterexamples, near_misses, with_noise
from reanalogy.settings import check_sampler
from reanalogy.utils.seeds import stable_seed

EpisodeSampler = Literal["reanalogy", "authors"]

MAX_FACTS = 12
N_UNSEEN = 20
N_NEAR_MISSES = 20


@dataclass(frozen=True)
class Episode:
    """A prompt of n facts is `shown[:n]`. The costly parts are made on first use."""

    pattern: str
    dialect: Dialect
    seed: int
    facts: tuple[str, ...]
    held_out: str  # one more true fact, never shown
    sampler: EpisodeSampler = "reanalogy"
    n_counterexamples: int = 0
    noise: float = 0.0  # the chance that a fact is shown with a mistake

    @property
    def id(self) -> str:
        """It tells episodes apart, and doesn't give the rule away."""
        return f"{stable_seed(self.pattern, *self.shown, *self.counterexamples):016x}"

    @cached_property
    def rule(self) -> Rule:
        return rule_for(self.pattern, self.dialect, self.sampler)

    @cached_property
    def unseen(self) -> tuple[str, ...]:
        """True facts that are in no prompt, so that all fact counts face the same test."""
        rng = random.Random(stable_seed(self.seed, "unseen"))
        taken = {*self.facts, self.held_out}
        return (self.held_out, *distinct_facts(self.rule, N_UNSEEN - 1, rng, exclude=taken))

    @cached_property
    def near_misses(self) -> tuple[str, ...]:
        """Strings that the rule rejects, each one edit away from an unseen fact."""
        rng = random.Random(stable_seed(self.seed, "near misses"))
        return tuple(near_misses(self.rule, self.unseen, N_NEAR_MISSES, rng))

    @cached_property
    def shown(self) -> tuple[str, ...]:
        """The facts, with any noise. Neither that nor a counterexample gives a near miss away."""
        if not self.noise:
            return self.facts
        rng = random.Random(stable_seed(self.seed, "noise"))
        return tuple(with_noise(self.rule, self.facts, self.noise, rng, exclude=self.near_misses))

    @cached_property
    def counterexamples(self) -> tuple[str, ...]:
        """The same at every fact count. A rule that rejects little may have too few."""
        if not self.n_counterexamples:
            return ()
        rng = random.Random(stable_seed(self.seed, "counterexamples"))
        taken = {*self.near_misses, *self.shown}
        return tuple(draw_counterexamples(self.rule, self.n_counterexamples, rng, exclude=taken))

    def record(self) -> dict[str, Any]:
        """All that a score depends on, fit for JSON."""
        strings = {"facts": self.shown, "unseen": self.unseen, "near_misses": self.near_misses}
        strings |= {"counterexamples": self.counterexamples} if self.n_counterexamples else {}
        return {"id": self.id, "rule": self.pattern, "dialect": self.dialect, **strings}

    def __reduce__(self) -> tuple[object, ...]:
        # Leaves the cached parts behind: the receiver can make them again.
        return Episode, astuple(self)


def make_episodes(
    patterns: Sequence[str],
    dialect: Dialect,
    *,
    n_rules: int | None,
    seed: int,
    sampler: EpisodeSampler = "reanalogy",
) -> list[Episode]:
    """Episodes for `n_rules` of the patterns, or all. Fewer rules give a prefix of more."""
    if n_rules is not None and n_rules < 1:
        raise UserError(f"n_rules must be at least 1, not {n_rules}.")
    check_sampler(sampler, dialect)
    return list(islice(_episodes(patterns, dialect, seed, sampler), n_rules))


def rule_for(pattern: str, dialect: Dialect, sampler: EpisodeSampler) -> Rule:
    return (AuthorsRule if sampler == "authors" else Rule)(pattern, dialect)


def _episodes(
    patterns: Sequence[str], dialect: Dialect, seed: int, sampler: EpisodeSampler
) -> Iterator[Episode]:
    seeds = {pattern: stable_seed(seed, "episode", pattern) for pattern in patterns}
    for pattern in sorted(seeds, key=seeds.__getitem__):
        try:
            rule = rule_for(pattern, dialect, sampler)
        except InvalidRule:
            continue
        facts = distinct_facts(rule, MAX_FACTS + 1, random.Random(seeds[pattern]))
        if len(facts) > MAX_FACTS:
            yield Episode(pattern, dialect, seeds[pattern], tuple(facts[:-1]), facts[-1], sampler)
