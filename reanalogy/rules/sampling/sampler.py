"""Drawing facts: quick draws while enough of them are usable, and slower, surer ways otherwise."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from random import Random

from reanalogy.rules.errors import GaveUp, NoMatch, OnlyLongerMatches, RuleError
from reanalogy.rules.matching.automaton import Automaton
from reanalogy.rules.matching.matcher import Matcher
from reanalogy.rules.matching.nfa import OutOfSteps
from reanalogy.rules.sampling.batched import Column, compile_outline
from reanalogy.rules.sampling.fitted import draw_fitted
from reanalogy.rules.sampling.marks import assertion_checks
from reanalogy.rules.sampling.outline import is_plain, outline
from reanalogy.rules.sampling.search import Search
from reanalogy.rules.syntax.anchors import without_outer_anchors
from reanalogy.rules.syntax.tree import NOTHING, Node, shortest

SAMPLER_VERSION = 1  # raise it when a seed's facts change, so that cached corpora are rebuilt

_LARGEST_ROUND = 4096
_ASTRAL = re.compile(r"[\U00010000-\U0010ffff]|\\U(?!0000)|\\N")


class Sampler:
    """Draws matches of at most `room` characters, without ever consulting a clock."""

    def __init__(self, matcher: Matcher, room: int) -> None:
        self.room = room
        self._matcher = matcher
        tree = without_outer_anchors(matcher.tree)
        self._plain = is_plain(tree)
        self._outline = outline(tree)
        self._fits = shortest(self._outline) <= room
        self._re_is_safe = not self._plain and matcher.safe_length >= room
        checks = None if self._plain or self._re_is_safe else assertion_checks(tree, room)
        self._exact = self._plain or checks is not None  # so draws need no matching
        self._checks = checks or {}
        # `re` turns `(?i)x|X` into a class, and there it can miss a capital beyond U+FFFF.
        source = matcher.compiled.pattern if matcher.compiled else ""
        self._re_may_differ = "|" in source and _ASTRAL.search(source) is not None
        self._quick = compile_outline(self._outline, room, self._checks) if self._fits else None

    def sample(self, n: int, rng: Random) -> list[str]:
        facts = self._sample(n, rng)
        if self._re_may_differ:
            facts = list(filter(self._confirms, facts))
            if len(facts) < n:
                facts += filter(self._confirms, self._sample(min(4 * n + 200, 100_000), rng))
                if not facts:
                    raise GaveUp("`re` rejects its draws; write letters beyond U+FFFF in lowercase")
                facts += rng.choices(facts, k=n - len(facts))
        return facts[:n]

    def _sample(self, n: int, rng: Random) -> list[str]:
        facts: list[str] = []
        if self._exact and self._quick:
            facts += self._quick(rng, n)
            if len(facts) == n:  # nearly every call ends here
                return facts
        if self._fits:
            with suppress(OutOfSteps):
                self._draw_and_discard(facts, n, rng)
        if len(facts) < n:
            self._search(facts, n, rng)
        return facts[:n]

    def _draw_and_discard(self, facts: list[str], n: int, rng: Random) -> None:
        keep = list if self._exact else self._matching()

        def top_up(draw: Column, patience: int) -> None:
            """Stops once a fact costs more than `patience` draws."""
            tried = 0
            while len(facts) < n and tried < patience * (len(facts) + 2):
                expected = (n - len(facts)) * (tried + 1) // (len(facts) + 1)
                size = min(expected + 2, patience * (len(facts) + 2), _LARGEST_ROUND)
                tried += size
                facts.extend(keep(draw(rng, size)))

        cheap_to_check = self._exact or self._re_is_safe
        if self._quick:
            top_up(self._quick, patience=64 if cheap_to_check and not self._plain else 4)
        if cheap_to_check:
            top_up(partial(draw_fitted, self._outline, self.room, self._checks), patience=16)

    def _matching(self) -> Callable[[Sequence[str]], Iterable[str]]:
        compiled, safe_length = self._matcher.compiled, self._matcher.safe_length
        if compiled and self._re_is_safe:
            return partial(filter, compiled.fullmatch)
        slowly = Automaton(self._matcher.tree).matches
        return partial(filter, lambda d: self._confirms(d) if len(d) <= safe_length else slowly(d))

    def _confirms(self, fact: str) -> bool:
        """`re` has the last word, wherever it is safe to ask."""
        return len(fact) > self._matcher.safe_length or self._matcher.matches(fact, whole=True)

    def _search(self, facts: list[str], n: int, rng: Random) -> None:
        if not facts and self._obstacle:
            raise self._obstacle()
        if not self._plain:
            automaton = Automaton(self._matcher.tree)
            search = Search(self._outline, self.room, automaton, self._confirms, rng)
            while len(facts) < n and (fact := search.draw()) is not None:
                facts.append(fact)
        if not facts:
            raise GaveUp(
                f"gave up looking for a match of at most {self.room} characters; "
                "simplify its lookarounds, backreferences or nested repeats"
            )
        facts += rng.choices(facts, k=n - len(facts))  # only if the search ran out of steps

    @cached_property
    def _obstacle(self) -> Callable[[], RuleError] | None:
        """The error to raise, if it can be proven that there is nothing to find."""
        length = 0 if self._plain else _least_length(self._matcher.tree)
        if length is None or self._outline is NOTHING:
            return partial(NoMatch, "it matches nothing; look for conditions that contradict")
        length = max(length, int(shortest(self._outline)))
        if length <= self.room:
            return None
        return partial(
            OnlyLongerMatches,
            f"it has no match shorter than {length:,} characters, and the limit is {self.room}; "
            "raise the maximum length",
        )


def _least_length(tree: Node) -> int | None:
    """A proven lower bound on the length of a match, or None if there is provably no match."""
    automaton = Automaton(tree)
    literals = "".join(automaton.literals)
    length = 0
    try:
        for level in automaton.levels():
            # One character stands for its whole kind, unless a backreference may compare them.
            if any(state.text.strip(literals) for state in level):
                return length
            if any(map(automaton.accepts, level)):
                return length
            length += 1
    except OutOfSteps:
        return length
    return None
