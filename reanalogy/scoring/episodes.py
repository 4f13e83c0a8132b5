"""Episodes: a hidden rule, the facts to show of it, and the strings that test a guess at it."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Literal, Self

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
    """A prompt of n facts is `shown[:n]`. The costly strings are drawn on first use."""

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
        """A hash that identifies the episode without revealing its rule."""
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
        """The facts, with any noise. Noise never reveals one of the near misses."""
        if not self.noise:
            return self.facts
        rng = random.Random(stable_seed(self.seed, "noise"))
        return tuple(with_noise(self.rule, self.facts, self.noise, rng, exclude=self.near_misses))

    @cached_property
    def counterexamples(self) -> tuple[str, ...]:
        """Rejected strings for the prompt. A rule that rejects little may have too few."""
        if not self.n_counterexamples:
            return ()
        rng = random.Random(stable_seed(self.seed, "counterexamples"))
        taken = {*self.near_misses, *self.shown}
        return tuple(draw_counterexamples(self.rule, self.n_counterexamples, rng, exclude=taken))

    def record(self) -> dict[str, Any]:
        """Return everything that a score depends on, ready for JSON."""
        strings = {"facts": self.shown, "unseen": self.unseen, "near_misses": self.near_misses}
        strings |= {"counterexamples": self.counterexamples} if self.n_counterexamples else {}
        # The seed is text, since many readers of JSON would round so large a number.
        draws = {"sampler": self.sampler, "episode_seed": hex(self.seed)}
        return {"id": self.id, "rule": self.pattern, "dialect": self.dialect, **strings, **draws}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """Return an episode that scores a reply as the recorded one did, with nothing to draw."""
        facts, unseen = tuple(record["facts"]), tuple(record["unseen"])
        seed = int(record["episode_seed"], 16)
        episode = cls(record["rule"], record["dialect"], seed, facts, unseen[0], record["sampler"])
        vars(episode).update(unseen=unseen, near_misses=tuple(record["near_misses"]))
        return episode

    def __reduce__(self) -> tuple[object, ...]:
        # Pickle without the cached properties, which the receiver can compute again.
        return Episode, astuple(self)


def make_episodes(
    patterns: Sequence[str],
    dialect: Dialect,
    *,
    n_rules: int | None,
    seed: int,
    sampler: EpisodeSampler = "reanalogy",
) -> list[Episode]:
    """Return episodes for `n_rules` of the patterns, or all. Fewer rules give a prefix of more."""
    if n_rules is not None and n_rules < 1:
        raise UserError(f"n_rules must be at least 1, not {n_rules}.")
    check_sampler(sampler, dialect)
    return list(islice(iter_episodes(patterns, dialect, seed, sampler), n_rules))


def iter_episodes(
    patterns: Sequence[str], dialect: Dialect, seed: int, sampler: EpisodeSampler = "reanalogy"
) -> Iterator[Episode]:
    """Yield an episode for each pattern that has enough facts, in a seeded order."""
    seeds = {pattern: stable_seed(seed, "episode", pattern) for pattern in patterns}
    for pattern in sorted(seeds, key=seeds.__getitem__):
        try:
            rule = rule_for(pattern, dialect, sampler)
        except InvalidRule:
            continue
        facts = tuple(distinct_facts(rule, MAX_FACTS + 1, random.Random(seeds[pattern])))
        if len(facts) > MAX_FACTS:
            yield Episode(pattern, dialect, seeds[pattern], facts[:-1], facts[-1], sampler)


def rule_for(pattern: str, dialect: Dialect, sampler: EpisodeSampler) -> Rule:
    return (AuthorsRule if sampler == "authors" else Rule)(pattern, dialect)
