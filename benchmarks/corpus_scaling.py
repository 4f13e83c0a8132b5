"""Does building a corpus take time and memory in proportion to its size?

    python benchmarks/corpus_scaling.py [--sizes 10000 100000] [--source wild]

Each size is a random sample of the source's distinct patterns. It is saved as a user's file and
loaded in a fresh process with an empty cache, so reading, filtering and saving all count.
"""

import argparse
import multiprocessing
import os
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from pathlib import Path

import psutil

from reanalogy.corpus import load_corpus
from reanalogy.corpus.export import json_lines
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.rules import Dialect
from reanalogy.terminal import table

HEADER = ["patterns", "kept", "build s", "ms/pattern", "added MB", "kB/pattern", "cached load s"]


def timed_loads(path: Path, dialect: Dialect) -> tuple[int, float, float]:
    """The rules kept, and the seconds for the first load and for the second."""
    os.environ["REANALOGY_CACHE"] = str(path.parent / "cache")
    with Path(os.devnull).open("w") as nowhere, redirect_stderr(nowhere):
        start = time.perf_counter()
        load_corpus("file", path=path, dialect=dialect)
        built = time.perf_counter()
        corpus = load_corpus("file", path=path, dialect=dialect)
        return corpus.kept, built - start, time.perf_counter() - built


def measure(patterns: list[str], dialect: Dialect) -> list[str]:
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn) as pool:
        path = Path(folder, "rules.jsonl")
        path.write_text(json_lines({"pattern": pattern} for pattern in patterns))
        worker = psutil.Process(pool.submit(os.getpid).result())
        # Polled, because a child's `ru_maxrss` starts at its parent's peak.
        idle = peak = worker.memory_info().rss
        job = pool.submit(timed_loads, path, dialect)
        while not job.done():
            peak = max(peak, worker.memory_info().rss)
            time.sleep(0.02)
        kept, build, reload = job.result()
    size, added = len(patterns), peak - idle
    figures = [build, 1e3 * build / size, added / 1e6, added / 1e3 / size, reload]
    return [f"{size:,}", f"{kept:,}", *(f"{figure:.2f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--source", choices=PUBLISHED, default="wild")
    args = parser.parse_args()

    source = PUBLISHED[args.source]
    patterns = sorted(set(source.patterns()))
    if not all(0 < size <= len(patterns) for size in args.sizes):
        parser.error(f"sizes must be from 1 to {len(patterns):,}, the size of {args.source}")
    random.Random(0).shuffle(patterns)
    print(table([HEADER, *(measure(patterns[:size], source.dialect) for size in args.sizes)]))


if __name__ == "__main__":
    main()
