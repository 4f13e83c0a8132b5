"""Changing a fit, one part at a time, until it rejects the counterexamples."""

from collections.abc import Iterator

from reanalogy.induction.drafts import PrefixMatcher
from reanalogy.induction.fits import Fit
from reanalogy.induction.search import Search, by_bits

NAMING = 30.0
STARTS = 4
_MAX_STEPS = 8


class Repairer:
    def __init__(self, search: Search, counterexamples: tuple[str, ...]) -> None:
        self._search = search
        self._matcher = PrefixMatcher(counterexamples)
        self._starts = self._matcher.blank().reached

    def repaired(self, fits: list[Fit]) -> list[Fit]:
        """The fits, and repairs of the best few. One that still errs pays for naming its errors."""
        found = [fit.plus(self._naming_bits(fit)) for fit in fits]
        for fit in sorted(fits, key=by_bits)[:STARTS]:
            for _ in range(_MAX_STEPS):
                if not (step := self._step(fit, min(map(by_bits, found)))):
                    break
                fit = step
                found.append(fit.plus(self._naming_bits(fit)))
        return found

    def _errors(self, fit: Fit) -> int:
        return (self._matcher.after(fit.tree, self._starts) & self._matcher.ends).bit_count()

    def _naming_bits(self, fit: Fit) -> float:
        errors = self._errors(fit)
        return errors and NAMING + 10 * errors

    def _step(self, fit: Fit, limit: float) -> Fit | None:
        """The change that costs least for each counterexample that it rejects."""
        errors = self._errors(fit)
        if not errors or fit.bits >= limit:
            return None
        best, least = None, float("inf")
        for changed in sorted(self._neighbours(fit), key=by_bits):
            extra = max(changed.bits - fit.bits, 0) + 1
            if changed.bits >= limit or extra / errors >= least:
                break
            if (mended := errors - self._errors(changed)) > 0 and extra / mended < least:
                best, least = changed, extra / mended
        return best

    def _neighbours(self, fit: Fit) -> Iterator[Fit]:
        if any(fit.column):
            yield from self._search.alternatives(fit.column)
        for at, part in enumerate(fit.parts):
            for changed in self._neighbours(part):
                yield fit.with_parts([*fit.parts[:at], changed, *fit.parts[at + 1 :]])
