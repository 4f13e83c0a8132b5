"""A faster sampler for training on brics rules, which compiles each rule to a DFA and keeps it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from random import Random

from reanalogy.rules.matching.derivatives import Dfa, compile_dfa
from reanalogy.rules.matching.nfa import OutOfSteps
from reanalogy.rules.rule import MAX_LENGTH, Rule
from reanalogy.rules.sampling.sampler import Sampler
from reanalogy.rules.sampling.steered import NfaState, compile_nfa, draw_steered
from reanalogy.rules.syntax.charclass import CharClass
from reanalogy.rules.syntax.tree import walk


class DfaRule(Rule):
    """A `Rule` that draws faster from brics patterns. A seed may give other facts than `Rule`'s."""

    def _new_sampler(self, room: int) -> Sampler:
        # Training needs no more, and this keeps the recursion shallow and a distance in one byte.
        small = max(room, len(self.pattern)) <= MAX_LENGTH
        if small and self.dialect == "brics" and self.pattern.isascii():
            return _DfaSampler(self._matcher, room)
        return super()._new_sampler(room)


class _DfaSampler(Sampler):
    """Uses the DFA wherever `Sampler` would build an automaton for one call.

    What it keeps is built whole or not at all, so no draw depends on an earlier one.
    """

    @cached_property
    def _dfa(self) -> Dfa | None:
        """None if it would be large, or if a draw could leave ASCII, as one of `[^ -~]` does."""
        pools = [node.pool for node in walk(self._outline) if isinstance(node, CharClass)]
        if all(isinstance(pool, str) and pool.isascii() for pool in pools):
            with suppress(OutOfSteps):
                return compile_dfa(self._matcher.tree)
        return None

    @cached_property
    def _nfa(self) -> NfaState | None:
        """None if it would be large, or if a match needs longer repeats or rarer characters."""
        if self._dfa:
            with suppress(OutOfSteps):
                start = compile_nfa(self._outline, self.room, self._dfa)
                return start if start.distance[0] <= self.room else None
        return None

    def _matching(self) -> Callable[[Sequence[str]], Iterable[str]]:
        if self._re_is_safe or not self._dfa:
            return super()._matching()
        return partial(filter, self._dfa.matches)

    def _search(self, facts: list[str], n: int, rng: Random) -> None:
        if self._dfa and self._nfa:
            while len(facts) < n:
                facts.append(draw_steered(self._nfa, self.room, self._dfa, rng))
        else:
            super()._search(facts, n, rng)
