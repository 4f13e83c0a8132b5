"""Episodes: a hidden rule, the facts to show of it, and the strings that test a guess at it."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from reanalogy.errors import UserError
from reanalogy.rules import Dialect, InvalidRule, MatchTimeout, Rule, distinct_facts
from reanalogy.seeds import stable_seed

MAX_FACTS = 12
N_UNSEEN = 20
N_NEAR_MISSES = 20
MAX_EDITS = 200  # a rule such as `.*` has no near misses, so the search must end
PRINTABLE = [chr(code) for code in range(0x20, 0x7F)]


@dataclass(frozen=True)
class Episode:
    """A prompt of n facts is `facts[:n]`. The costly parts are made on first use."""

    pattern: str
    dialect: Dialect
    seed: int
    facts: tuple[str, ...]
    held_out: str  # one more true fact, never shown

    @cached_property
    def rule(self) -> Rule:
        return Rule(self.pattern, self.dialect)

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
        found: list[str] = []
        with suppress(MatchTimeout):  # the next edit would most likely be as slow
            for _ in range(MAX_EDITS):
                text = edited(rng.choice(self.unseen), rng)
                if text not in found and not self.rule.matches(text):
                    found.append(text)
                if len(found) == N_NEAR_MISSES:
                    break
        return tuple(found)

    def __reduce__(self) -> tuple[object, ...]:
        # Leaves the cached parts behind: the receiver can make them again.
        return Episode, (self.pattern, self.dialect, self.seed, self.facts, self.held_out)


def make_episodes(
    patterns: Sequence[str], dialect: Dialect, *, n_rules: int | None, seed: int
) -> list[Episode]:
    """Episodes for `n_rules` of the patterns, or all. Fewer rules give a prefix of more."""
    if n_rules is not None and n_rules < 1:
        raise UserError(f"n_rules must be at least 1, not {n_rules}.")
    return list(islice(_episodes(patterns, dialect, seed), n_rules))


def edited(text: str, rng: random.Random) -> str:
    """The text after one random insertion, deletion or replacement."""
    removed, added = rng.choice([(0, 1), (1, 0), (1, 1)])
    at = rng.randint(0, len(text) - removed)
    return text[:at] + rng.choice(PRINTABLE) * added + text[at + removed :]


def _episodes(patterns: Sequence[str], dialect: Dialect, seed: int) -> Iterator[Episode]:
    seeds = {pattern: stable_seed(seed, "episode", pattern) for pattern in patterns}
    for pattern in sorted(seeds, key=seeds.__getitem__):
        try:
            rule = Rule(pattern, dialect)
        except InvalidRule:
            continue
        facts = distinct_facts(rule, MAX_FACTS + 1, random.Random(seeds[pattern]))
        if len(facts) > MAX_FACTS:
            yield Episode(pattern, dialect, seeds[pattern], tuple(facts[:-1]), facts[-1])
