"""The sampler. It uses rejection sampling while enough draws match, and otherwise a search."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from random import Random

from reanalogy.rules.errors import GaveUp, NoMatch, OnlyLongerMatches
from reanalogy.rules.matching.automaton import Automaton
from reanalogy.rules.matching.budget import OutOfSteps
from reanalogy.rules.matching.matcher import Matcher
from reanalogy.rules.sampling.batched import DrawBatch, compile_outline
from reanalogy.rules.sampling.bounded import draw_bounded
from reanalogy.rules.sampling.outline import has_conditions, outline
from reanalogy.rules.sampling.placeholders import assertion_checks
from reanalogy.rules.sampling.search import Search
from reanalogy.rules.syntax import ast
from reanalogy.rules.syntax.anchors import without_outer_anchors

SAMPLER_VERSION = 1  # raise it when a seed's facts change, so that cached corpora are rebuilt

_LARGEST_ROUND = 4096
_ASTRAL = re.compile(r"[\U00010000-\U0010ffff]|\\U(?!0000)|\\N")


class Sampler:
    """Draws matches of at most `room` characters. Its limits count steps, never seconds."""

    def __init__(self, matcher: Matcher, room: int) -> None:
        self.room = room
        self._matcher = matcher
        tree = without_outer_anchors(matcher.tree)
        self._has_conditions = has_conditions(tree)
        self._outline = outline(tree)
        self._fits = ast.min_length(self._outline) <= room
        self._re_is_safe = self._has_conditions and matcher.safe_length >= room
        needs_checks = self._has_conditions and not self._re_is_safe
        checks = assertion_checks(tree, room) if needs_checks else None
        self._exact = not self._has_conditions or checks is not None  # so draws need no matching
        self._checks = checks or {}
        # `re` turns `(?i)x|X` into a class, and there it can miss a capital beyond U+FFFF.
        source = matcher.compiled.pattern if matcher.compiled else ""
        self._re_may_differ = "|" in source and _ASTRAL.search(source) is not None
        self._batched = compile_outline(self._outline, room, self._checks) if self._fits else None

    def sample(self, n: int, rng: Random) -> list[str]:
        facts = self._sample(n, rng)
        if self._re_may_differ:
            facts = list(filter(self._matcher.confirms, facts))
            if len(facts) < n:
                more = self._sample(min(4 * n + 200, 100_000), rng)
                facts = [*facts, *filter(self._matcher.confirms, more)][:n]
                if not facts:
                    raise GaveUp("`re` rejects its draws; write letters beyond U+FFFF in lowercase")
                facts += rng.choices(facts, k=n - len(facts))
        return facts

    def _sample(self, n: int, rng: Random) -> list[str]:
        facts: list[str] = []
        if self._exact and self._batched:
            facts += self._batched(rng, n)
            if len(facts) == n:  # nearly every call ends here
                return facts
        if self._fits:
            with suppress(OutOfSteps):
                self._rejection_sample(facts, n, rng)
        if len(facts) < n:
            self._search(facts, n, rng)
        return facts[:n]

    def _rejection_sample(self, facts: list[str], n: int, rng: Random) -> None:
        is_match = None if self._exact else self._verifier()

        def top_up(draw: DrawBatch, patience: int) -> None:
            """Add facts, until each costs more than `patience` draws."""
            tried = 0
            while len(facts) < n and tried < patience * (len(facts) + 2):
                expected = (n - len(facts)) * (tried + 1) // (len(facts) + 1)
                size = min(expected + 2, patience * (len(facts) + 2), _LARGEST_ROUND)
                tried += size
                draws = draw(rng, size)
                facts.extend(filter(is_match, draws) if is_match else draws)

        cheap_to_check = self._exact or self._re_is_safe
        if self._batched:
            top_up(self._batched, patience=64 if cheap_to_check and self._has_conditions else 4)
        if cheap_to_check:
            top_up(partial(draw_bounded, self._outline, self.room, self._checks), patience=16)

    def _verifier(self) -> Callable[[str], object]:
        """Return a function that checks whether a draw matches the rule."""
        matcher = self._matcher
        if matcher.compiled and self._re_is_safe:
            return matcher.compiled.fullmatch
        by_re, by_automaton = matcher.confirms, Automaton(matcher.tree).matches
        return lambda draw: by_re(draw) if len(draw) <= matcher.safe_length else by_automaton(draw)

    def _search(self, facts: list[str], n: int, rng: Random) -> None:
        if not facts and self._min_length == math.inf:
            raise NoMatch("it matches nothing; look for conditions that contradict")
        if not facts and self._min_length > self.room:
            raise OnlyLongerMatches(
                f"it has no match shorter than {self._min_length:,} characters, "
                f"and the limit is {self.room}; raise the maximum length"
            )
        if self._has_conditions:
            search = Search(self._outline, self.room, self._matcher, rng)
            while len(facts) < n and (fact := search.draw()) is not None:
                facts.append(fact)
        if not facts:
            raise GaveUp(
                f"gave up looking for a match of at most {self.room} characters; "
                "simplify its lookarounds, backreferences or nested repeats"
            )
        facts += rng.choices(facts, k=n - len(facts))  # only if the search ran out of steps

    @cached_property
    def _min_length(self) -> float:
        """A proven lower bound on the length of a match, which is infinite if there is none."""
        proven = Automaton(self._matcher.tree).min_length() if self._has_conditions else 0
        return max(proven, ast.min_length(self._outline))
