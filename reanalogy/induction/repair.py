"""Change a candidate, one part at a time, until it rejects the counterexamples."""

import math
from collections.abc import Iterator
from operator import itemgetter

from reanalogy.induction.candidates import Candidate, Column, by_bits
from reanalogy.induction.prefixes import PrefixMatcher
from reanalogy.induction.search import Search

# The cost in bits of excluding counterexamples with a lookahead, and of each one in it.
_LOOKAHEAD = 30.0
_PER_EXCLUSION = 10.0

_STARTS = 4
_MAX_STEPS = 8
_MAX_TRIALS = 150  # in one step

_Change = tuple[float, tuple[int, ...], Candidate]  # extra bits, the path to a part, the new part


class Repairer:
    def __init__(self, search: Search, counterexamples: Column) -> None:
        self._search = search
        self._count_errors = PrefixMatcher(counterexamples).count_matches

    def repaired(self, candidates: list[Candidate]) -> list[Candidate]:
        """Return the candidates and repairs of the best few. Remaining errors cost extra bits."""
        found = list(map(self._penalized, candidates))
        for candidate in sorted(candidates, key=by_bits)[:_STARTS]:
            for _ in range(_MAX_STEPS):
                if not (step := self._step(candidate, min(map(by_bits, found)))):
                    break
                candidate = step
                found.append(self._penalized(candidate))
        return found

    def _penalized(self, candidate: Candidate) -> Candidate:
        errors = self._count_errors(candidate.tree)
        return candidate.plus(_LOOKAHEAD + _PER_EXCLUSION * errors) if errors else candidate

    def _step(self, candidate: Candidate, limit: float) -> Candidate | None:
        """Make the change that costs least per rejected counterexample, if any is under `limit`."""
        if candidate.bits >= limit or not (errors := self._count_errors(candidate.tree)):
            return None
        best, least = None, math.inf
        changes = sorted(self._changes(candidate, ()), key=itemgetter(0))
        for extra_bits, path, new in changes[:_MAX_TRIALS]:
            price = max(extra_bits, 0) + 1
            if candidate.bits + extra_bits >= limit or price / errors >= least:
                break
            changed = _replaced(candidate, path, new)
            fixed = errors - self._count_errors(changed.tree)
            if fixed > 0 and price / fixed < least and self._search.is_safe(changed):
                best, least = changed, price / fixed
        return best

    def _changes(self, candidate: Candidate, path: tuple[int, ...]) -> Iterator[_Change]:
        if any(candidate.column):
            for new in self._search.alternatives(candidate.column):
                yield new.bits - candidate.bits, path, new
        for at, part in enumerate(candidate.parts):
            yield from self._changes(part, (*path, at))


def _replaced(candidate: Candidate, path: tuple[int, ...], new: Candidate) -> Candidate:
    if not path:
        return new
    parts = list(candidate.parts)
    parts[path[0]] = _replaced(parts[path[0]], path[1:], new)
    return candidate.with_parts(parts)
