"""Drawing facts: quick draws from the outline while enough of them match, and a search otherwise."""

from collections.abc import Callable, Iterable
from functools import cached_property
from random import Random

from reanalogy.rules.anchors import without_outer_anchors
from reanalogy.rules.automaton import STEPS, Automaton
from reanalogy.rules.columns import compile_outline
from reanalogy.rules.errors import GaveUp, NoMatch, OnlyLongerMatches, RuleError
from reanalogy.rules.matcher import Matcher
from reanalogy.rules.outline import is_plain, outline
from reanalogy.rules.search import Search
from reanalogy.rules.threads import OutOfSteps
from reanalogy.rules.tree import NOTHING, Node, shortest

SAMPLER_VERSION = 1  # raise it when a seed's facts change, so that cached corpora are rebuilt

_LARGEST_ROUND = 4096


class Sampler:
    """Draws matches of at most `room` characters."""

    def __init__(self, matcher: Matcher, room: int) -> None:
        self.room = room
        self._matcher = matcher
        tree = without_outer_anchors(matcher.tree)
        self._plain = is_plain(tree)
        self._outline = outline(tree)
        self._fits = shortest(self._outline) <= room
        self._columns = compile_outline(self._outline, room) if self._fits else None

    def sample(self, n: int, rng: Random) -> list[str]:
        facts: list[str] = []
        if self._plain and self._columns:  # nearly every call ends here
            room = self.room
            facts = [fact for fact in self._columns(rng, n) if len(fact) <= room]
            if len(facts) == n:
                return facts
        judge = _Judge(self._matcher, self.room, self._plain)
        self._top_up(facts, n, rng, judge)
        if len(facts) < n:
            self._search(facts, n, rng, judge)
        return facts[:n]

    def _top_up(self, facts: list[str], n: int, rng: Random, judge: "_Judge") -> None:
        """Draw and discard, for as long as that is cheaper than a search."""
        tried = 0
        while self._columns and len(facts) < n and tried < judge.patience * (len(facts) + 2):
            expected = (n - len(facts)) * (tried + 1) // (len(facts) + 1)
            size = min(expected + 2, judge.patience * (len(facts) + 1), _LARGEST_ROUND)
            tried += size
            try:
                facts += judge.matching(self._columns(rng, size))
            except OutOfSteps:
                return

    def _search(self, facts: list[str], n: int, rng: Random, judge: "_Judge") -> None:
        if not facts and self._obstacle:
            raise self._obstacle()
        automaton = None if self._plain else judge.automaton
        search = Search(self._outline, self.room, automaton, judge.confirms, rng)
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
        if self._outline is NOTHING:
            length = None
        elif self._plain:
            length = int(shortest(self._outline))
        else:
            length = _least_length(self._matcher.tree)
        if length is None:
            return lambda: NoMatch("it matches nothing; look for conditions that contradict")
        length = max(length, int(shortest(self._outline)))
        if length <= self.room:
            return None
        return lambda: OnlyLongerMatches(
            f"it has no match shorter than {length:,} characters, and the limit is {self.room}; "
            "raise the maximum length"
        )


class _Judge:
    """Decides which draws match, for one call and without consulting a clock."""

    def __init__(self, matcher: Matcher, room: int, plain: bool) -> None:
        self._matcher = matcher
        self._room = room
        self._plain = plain
        # How many quick draws a fact may cost.
        self.patience = 64 if not plain and matcher.safe_length >= min(room, 32) else 12

    @cached_property
    def automaton(self) -> Automaton:
        return Automaton(self._matcher.tree)

    def matching(self, draws: Iterable[str]) -> list[str]:
        fitting = [draw for draw in draws if len(draw) <= self._room]
        if self._plain:
            return fitting
        compiled, safe_length = self._matcher.compiled, self._matcher.safe_length
        if compiled and safe_length >= self._room:
            return list(filter(compiled.fullmatch, fitting))
        self.automaton.budget.left = STEPS
        return [
            draw
            for draw in fitting
            if (self.confirms if len(draw) <= safe_length else self.automaton.matches)(draw)
        ]

    def confirms(self, fact: str) -> bool:
        """Whether `re` agrees, where it is safe to ask: it has the last word."""
        compiled = self._matcher.compiled
        return not compiled or len(fact) > self._matcher.safe_length or bool(compiled.fullmatch(fact))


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
