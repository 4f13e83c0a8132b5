"""Check the sampler's draws on every pattern of `wild` before the filter, and count refusals.

python benchmarks/sampler_coverage.py
"""

import re
import warnings
from collections import Counter
from contextlib import suppress

from common import time_limit

from reanalogy import Rule, RuleError
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.data.exrex_rule import exrex_draws
from reanalogy.utils.terminal import table, track, visible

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
    for pattern in track(patterns, "Sampling", "patterns"):
        try:
            facts = Rule(pattern).sample(DRAWS, seed=0)
            counts["served"] += 1
            with time_limit(2):
                wrong = [
                    fact for fact in facts if len(fact) > 64 or not re.fullmatch(pattern, fact)
                ]
            counts.update({"draws checked": len(facts), "draws that fail": len(wrong)})
        except TimeoutError:
            counts["served, but too slow for `re` to check"] += 1
        except RuleError as error:
            counts[f"refused: {type(error).__name__}"] += 1
            if exrex_serves(pattern):
                counts["refused, though exrex serves it"] += 1
                print(type(error).__name__, visible(pattern[:100]))
    rows = [[name, f"{count:,}"] for name, count in sorted(counts.items())]
    print(table([["patterns", f"{len(patterns):,}"], *rows]))


if __name__ == "__main__":
    main()
