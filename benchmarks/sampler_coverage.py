"""Is every draw right, on every pattern of `wild` before the filter, and how few are refused?

python benchmarks/sampler_coverage.py
"""

import re
import warnings
from collections import Counter
from contextlib import suppress

from limits import time_limit

from reanalogy import Rule, RuleError
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.data.exrex_rule import exrex_draws
from reanalogy.utils.terminal import progress, table, visible

DRAWS, EXREX_TRIES = 12, 20


def exrex_serves(pattern: str) -> bool:
    with suppress(TimeoutError, re.error, OverflowError, RecursionError), time_limit(1):
        draws = exrex_draws(pattern, EXREX_TRIES, seed=0)
        return any(len(draw) <= 64 and re.fullmatch(pattern, draw) for draw in draws)
    return False


def main() -> None:
    warnings.simplefilter("ignore")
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
    rows = [[name, f"{count:,}"] for name, count in sorted(counts.items())]
    print(table([["patterns", f"{len(patterns):,}"], *rows]))


if __name__ == "__main__":
    main()
