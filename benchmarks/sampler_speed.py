"""Facts per second against other samplers.

    python benchmarks/sampler_speed.py [--corpus pypi] [--rules 5000]

Every sampler gets the same rules, twelve facts a call, after one call to warm it. A fact is valid
if `re.fullmatch` accepts it and it has at most 64 characters. The last three are slow, so they
get only the first rules; each ratio is against exrex on the very rules that a sampler ran on.
"""

import argparse
import io
import random
import re
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress

import rstr
from hypothesis import HealthCheck, Phase, given, settings, strategies
from limits import time_limit
from xeger import Xeger

from reanalogy import Rule
from reanalogy.corpus import load_corpus
from reanalogy.utils.terminal import table

FACTS_A_CALL = 12
Draw = Callable[[int], list[str]]  # from a seed


def ours(pattern: str) -> Draw:
    rule = Rule(pattern)
    return lambda seed: rule.sample(FACTS_A_CALL, seed=seed)


def with_exrex(pattern: str) -> Draw:
    import exrex

    return lambda seed: [exrex.getone(pattern, 11) for _ in range(FACTS_A_CALL)]


def with_xeger(pattern: str) -> Draw:
    xeger = Xeger(limit=10, seed=1)
    return lambda seed: [xeger.xeger(pattern) for _ in range(FACTS_A_CALL)]


def with_rstr(pattern: str) -> Draw:
    return lambda seed: [rstr.xeger(pattern) for _ in range(FACTS_A_CALL)]


def with_hypothesis(pattern: str) -> Draw:
    facts: list[str] = []

    @settings(
        max_examples=FACTS_A_CALL,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategies.from_regex(pattern, fullmatch=True))
    def collect(fact: str) -> None:
        facts.append(fact)

    def draw(seed: int) -> list[str]:
        facts.clear()
        collect()
        return facts[:]

    return draw


def timed(make: Callable[[str], Draw], patterns: list[str]) -> tuple[list[float], int]:
    """The seconds of each warm call, and the number of valid facts."""
    draws, seconds, valid = [], [], 0
    for pattern in patterns:
        draws.append(make(pattern))
        with suppress(Exception), time_limit(1):
            draws[-1](0)
    outputs = []
    for seed, draw in enumerate(draws, 1):
        facts = []
        with suppress(Exception), time_limit(1):
            start = time.perf_counter()
            try:
                facts = draw(seed)
            finally:
                seconds.append(time.perf_counter() - start)
        outputs.append(facts)
    for pattern, facts in zip(patterns, outputs, strict=True):
        with suppress(TimeoutError), time_limit(5):
            valid += sum(len(fact) <= 64 and bool(re.fullmatch(pattern, fact)) for fact in facts)
    return seconds, valid


def compare(patterns: list[str]) -> None:
    entrants = {
        "exrex": (with_exrex, patterns),
        "ReAnalogy": (ours, patterns),
        "xeger": (with_xeger, patterns[: len(patterns) // 10]),
        "rstr": (with_rstr, patterns[: len(patterns) // 25]),
        "Hypothesis": (with_hypothesis, patterns[: len(patterns) // 50]),
    }
    with_hypothesis(r"a\w.")(0)  # builds its Unicode tables, which takes longer than our limit
    rows, baseline = [["sampler", "rules", "facts/s", "times exrex", "valid"]], []
    for name, (make, given_patterns) in entrants.items():
        with redirect_stdout(io.StringIO()):  # exrex prints what it can't handle
            seconds, valid = timed(make, given_patterns)
        baseline, facts = baseline or seconds, FACTS_A_CALL * len(seconds)
        ratio = sum(baseline[: len(seconds)]) / sum(seconds)
        speed = facts / sum(seconds)
        rows.append(
            [name, f"{len(seconds):,}", f"{speed:,.0f}", f"{ratio:.2f}", f"{valid / facts:.2%}"]
        )
    print(table(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", default="pypi")
    parser.add_argument("--rules", type=int, default=5000)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    corpus = load_corpus(args.corpus)
    compare(random.Random(0).sample(corpus.patterns, min(args.rules, corpus.kept)))


if __name__ == "__main__":
    main()
