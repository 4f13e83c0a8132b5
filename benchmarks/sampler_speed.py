"""Compare the sampler's facts per second with other samplers'.

    python benchmarks/sampler_speed.py

Every sampler draws twelve facts a call, after one call to warm it. A fact is valid if
`re.fullmatch` accepts it and it has at most 64 characters. The last three are slow, so they get
only the first rules; each ratio is against exrex on the same rules.
"""

import io
import random
import re
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import cache
from itertools import count

import exrex
import rstr
from common import time_limit
from hypothesis import HealthCheck, Phase, given, settings, strategies
from xeger import Xeger

from reanalogy import Rule
from reanalogy.corpus import load_corpus
from reanalogy.utils.terminal import table

RULES, FACTS = 5000, 12
UNCHECKED = settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
compiled, seeds, xeger = cache(Rule), count(), Xeger(limit=10, seed=1)


def with_hypothesis(pattern: str) -> list[str]:
    facts: list[str] = []

    @settings(UNCHECKED, max_examples=FACTS, phases=[Phase.generate])
    @given(strategies.from_regex(pattern, fullmatch=True))
    def collect(fact: str) -> None:
        facts.append(fact)

    collect()
    return facts


SAMPLERS = {  # each with the number of rules that it gets
    "exrex": (lambda pattern: [exrex.getone(pattern, 11) for _ in range(FACTS)], RULES),
    "ReAnalogy": (lambda pattern: compiled(pattern).sample(FACTS, seed=next(seeds)), RULES),
    "xeger": (lambda pattern: [xeger.xeger(pattern) for _ in range(FACTS)], 500),
    "rstr": (lambda pattern: [rstr.xeger(pattern) for _ in range(FACTS)], 200),
    "Hypothesis": (with_hypothesis, 100),
}


def timed(draw: Callable[[str], list[str]], pattern: str) -> tuple[float, int]:
    """Return the seconds of one call, and its number of valid facts."""
    facts, valid = [], 0
    with suppress(Exception), time_limit(1):
        start = time.perf_counter()
        try:
            facts = draw(pattern)
        finally:
            seconds = time.perf_counter() - start
    with suppress(TimeoutError), time_limit(5):
        valid = sum(len(fact) <= 64 and bool(re.fullmatch(pattern, fact)) for fact in facts)
    return seconds, valid


def main() -> None:
    warnings.simplefilter("ignore")
    patterns = random.Random(0).sample(load_corpus("pypi").patterns, RULES)
    with_hypothesis(r"a\w.")  # builds its Unicode tables, which takes longer than the time limit
    rows, baseline = [["sampler", "rules", "facts/s", "times exrex", "valid"]], ()
    for name, (draw, n) in SAMPLERS.items():
        with redirect_stdout(io.StringIO()):  # exrex prints what it can't handle
            for _ in ("cold", "warm"):
                seconds, valid = zip(*(timed(draw, p) for p in patterns[:n]), strict=True)
        baseline = baseline or seconds
        speed, ratio = FACTS * n / sum(seconds), sum(baseline[:n]) / sum(seconds)
        valid_share = sum(valid) / (FACTS * n)
        rows.append([name, f"{n:,}", f"{speed:,.0f}", f"{ratio:.2f}", f"{valid_share:.2%}"])
    print(table(rows))


if __name__ == "__main__":
    main()
