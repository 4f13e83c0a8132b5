"""Changing a fit, one part at a time, until it rejects the counterexamples."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from reanalogy.induction.drafts import PrefixMatcher
from reanalogy.induction.fits import Column, Fit, by_bits
from reanalogy.induction.search import Search

# The bits that it takes to rule counterexamples out by name, and to name each.
_NAMING = 30.0
_NAME = 10.0

_STARTS = 4
_MAX_STEPS = 8
_MAX_TRIALS = 150  # in one step


class _Change(NamedTuple):
    extra_bits: float
    path: tuple[int, ...]  # to a part, from the root
    new: Fit


class Repairer:
    def __init__(self, search: Search, counterexamples: Column) -> None:
        self._search = search
        self._matcher = PrefixMatcher(counterexamples)  # all at once, and without backtracking
        self._starts = self._matcher.blank().reached

    def repaired(self, fits: list[Fit]) -> list[Fit]:
        """The fits, and repairs of the best few. One that still errs pays for naming its errors."""
        found = list(map(self._charged, fits))
        for fit in sorted(fits, key=by_bits)[:_STARTS]:
            for _ in range(_MAX_STEPS):
                if not (step := self._step(fit, min(map(by_bits, found)))):
                    break
                found.append(self._charged(fit := step))
        return found

    def _errors(self, fit: Fit) -> int:
        return (self._matcher.after(fit.tree, self._starts) & self._matcher.ends).bit_count()

    def _charged(self, fit: Fit) -> Fit:
        errors = self._errors(fit)
        return fit.plus(_NAMING + _NAME * errors) if errors else fit

    def _step(self, fit: Fit, limit: float) -> Fit | None:
        """The change that costs least for each counterexample that it rejects, within the limit."""
        if fit.bits >= limit or not (errors := self._errors(fit)):
            return None
        best, least = None, math.inf
        changes = sorted(self._changes(fit, ()), key=lambda change: change.extra_bits)
        for extra_bits, path, new in changes[:_MAX_TRIALS]:
            price = max(extra_bits, 0) + 1
            if fit.bits + extra_bits >= limit or price / errors >= least:
                break
            changed = _replaced(fit, path, new)
            mended = errors - self._errors(changed)
            if mended > 0 and price / mended < least and self._search.is_safe(changed):
                best, least = changed, price / mended
        return best

    def _changes(self, fit: Fit, path: tuple[int, ...]) -> Iterator[_Change]:
        if any(fit.column):
            for new in self._search.alternatives(fit.column):
                yield _Change(new.bits - fit.bits, path, new)
        for at, part in enumerate(fit.parts):
            yield from self._changes(part, (*path, at))


def _replaced(fit: Fit, path: tuple[int, ...], new: Fit) -> Fit:
    if not path:
        return new
    parts = list(fit.parts)
    parts[path[0]] = _replaced(parts[path[0]], path[1:], new)
    return fit.with_parts(parts)
