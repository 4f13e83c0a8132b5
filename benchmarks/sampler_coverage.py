"""Is every draw right, on every pattern of `wild` before the filter, and how few are refused?

    python benchmarks/sampler_coverage.py

It also times three hostile patterns, and weighs the rules that a stream worker holds.
"""

import re
import time
import warnings
from collections import Counter
from contextlib import suppress
from random import Random

import psutil
from limits import time_limit

from reanalogy import Rule, RuleError
from reanalogy.corpus import load_corpus
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.data import Layout, stream
from reanalogy.data.exrex_rule import exrex_draws
from reanalogy.terminal import progress, table, visible

DRAWS, EXREX_TRIES = 12, 20

HOSTILE = {
    "(a+)+$ on 100,000 a and a !": lambda: Rule("(a+)+$").matches("a" * 100_000 + "!"),
    "a{1000000}": lambda: Rule("a{1000000}").sample(1),
    "5,000 nested groups": lambda: Rule("(" * 5000 + "a" + ")" * 5000).sample(1),
}


def exrex_serves(pattern: str) -> bool:
    with suppress(TimeoutError, re.error, OverflowError, RecursionError), time_limit(1):
        draws = exrex_draws(pattern, EXREX_TRIES, seed=0)
        return any(len(draw) <= 64 and re.fullmatch(pattern, draw) for draw in draws)
    return False


def coverage() -> None:
    counts: Counter[str] = Counter()
    patterns = list(dict.fromkeys(PUBLISHED["wild"].patterns()))
    with progress("Sampling", len(patterns), "patterns") as bar:
        for pattern in patterns:
            bar.update()
            try:
                facts = Rule(pattern).sample(DRAWS, seed=0)
            except RuleError as error:
                counts[f"refused: {type(error).__name__}"] += 1
                if exrex_serves(pattern):
                    counts["refused, though exrex serves it"] += 1
                    print(type(error).__name__, visible(pattern[:100]))
                continue
            counts["served"] += 1
            try:
                with time_limit(2):
                    wrong = [f for f in facts if len(f) > 64 or not re.fullmatch(pattern, f)]
            except TimeoutError:
                counts["served, but too slow for `re` to check"] += 1
            else:
                counts["draws checked"] += len(facts)
                counts["draws that fail"] += len(wrong)
    # Every tenth pattern is enough to count those that exrex serves to within a percent.
    counts["served by exrex (estimate)"] = 10 * sum(map(exrex_serves, patterns[::10]))
    rows = [[name, f"{count:,}"] for name, count in sorted(counts.items())]
    print(table([["patterns", f"{len(patterns):,}"], *rows]))


def worker_memory() -> None:
    corpus = load_corpus("wild")
    before, rng = psutil.Process().memory_info().rss, Random(0)
    for pattern in corpus.train:
        Layout().sequence(stream.compiled_rule(pattern, corpus.dialect, "reanalogy"), rng)
    added = (psutil.Process().memory_info().rss - before) / 1e6
    print(f"wild keeps {corpus.kept:,} rules; compiled, `train` takes {added:.0f} MB")


def hostile_patterns() -> None:
    for name, attempt in HOSTILE.items():
        start = time.perf_counter()
        try:
            outcome = attempt()
        except RuleError as error:
            outcome = type(error).__name__
        print(f"{name}: {outcome} in {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    worker_memory()
    hostile_patterns()
    coverage()
