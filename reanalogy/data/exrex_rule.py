"""Facts from exrex instead of our sampler. exrex is AGPL, so it is imported only when chosen."""

import io
import random
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress

from reanalogy.rules import Rule

_REPEAT_CHOICES = 11  # so that `*` stops at 10


class ExrexRule(Rule):
    def _draw(self, n: int, rng: random.Random, max_length: int) -> list[str]:
        """Make `n` draws, and return the ones that do match."""
        draws = exrex_draws(self.pattern, n, rng.getrandbits(64))
        return [draw for draw in draws if len(draw) <= max_length and self._is_fact(draw)]

    def _is_fact(self, draw: str) -> bool:
        try:
            draw.encode()
            return self.matches(draw)
        except ValueError:  # a surrogate, or a timeout
            return False


def exrex_draws(pattern: str, n: int, seed: int) -> list[str]:
    """Return exrex's draws from a pattern, right or wrong, or none if it crashes."""
    outer_state = random.getstate()
    random.seed(seed)  # exrex draws from the global generator
    try:
        sink = io.StringIO()
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sink), redirect_stderr(sink):
            import exrex

            with suppress(Exception):
                return [exrex.getone(pattern, _REPEAT_CHOICES) for _ in range(n)]
        return []
    finally:
        random.setstate(outer_state)
