"""What the stream costs in CPU time, and how many workers feed an H100 at 40% MFU.

    python benchmarks/stream_speed.py [CORPUS...]

A cold process has just started, and a warm one has compiled every rule.
Speeds are in real tokens, for one worker of one rank in 64, at 16,384 tokens a rank.
"""

import gc
import math
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import islice
from multiprocessing import get_context
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import torch
from launching import settings_of

from reanalogy.corpus import load_corpus
from reanalogy.data import FactStream, Layout
from reanalogy.data.stream import BLOCK_STEPS, LANES, compiled_rule
from reanalogy.data.vocabulary import PAD
from reanalogy.models.backbones import build_backbone, training_flops
from reanalogy.terminal import table
from reanalogy.training.train import layout_of

CORPORA = ["local", "pypi", "wild", "kb13", "nl_rx_turk"]
RANK_TOKENS = 16384
TARGET_FLOPS = 0.4 * 989e12
PRESETS = {
    "paper_gpt": ["experiment=paper_gpt"],
    "paper_regpt": ["experiment=paper_regpt"],
    "table1, 6 layers": ["experiment=paper_regpt", "backbone=gpt2_6"],
    "table1, 2 layers": ["experiment=paper_regpt", "backbone=gpt2_2"],
    "shipped": ["experiment=shipped"],
    "default, reproduce": [],
    "demo": ["experiment=demo"],
}


def blocks(name: str, layout: Layout, ranks: int) -> Iterator[tuple[torch.Tensor, float]]:
    """For each of a worker's full blocks, the lengths of its rows and the CPU seconds taken."""
    corpus = load_corpus(name)
    job = {"batch_tokens": ranks * RANK_TOKENS, "world_size": ranks, "rank": ranks // 2}
    stream = iter(FactStream(corpus.train, layout, dialect=corpus.dialect, **job))
    worker = SimpleNamespace(id=0, num_workers=LANES)
    with patch("reanalogy.data.stream.get_worker_info", lambda: worker):
        list(islice(stream, BLOCK_STEPS // LANES))  # the first block is short
    while True:
        start = time.process_time()
        batches = list(islice(stream, BLOCK_STEPS))
        seconds = time.process_time() - start
        yield torch.cat([(batch.tokens[:, 1:] != PAD).sum(1) for batch in batches]), seconds


def speed(measured: Sequence[tuple[torch.Tensor, float]]) -> float:
    return sum(lengths.sum().item() for lengths, _ in measured) / sum(s for _, s in measured)


def cold(name: str) -> float:
    return speed([next(blocks(name, Layout(), 64))])


def first_batch(name: str) -> float:
    """CPU seconds for the paper preset's whole first step, in one process."""
    corpus, paper = load_corpus(name), settings_of("experiment=paper_regpt")
    tokens, start = paper.data.batch_tokens, time.process_time()
    next(
        iter(
            FactStream(corpus.train, layout_of(paper), dialect=corpus.dialect, batch_tokens=tokens)
        )
    )
    return time.process_time() - start


def warm(name: str) -> tuple[float, float, list[str]]:
    """The speeds of a lone rank and of one in 64, and the workers that each preset needs."""
    corpus = load_corpus(name)
    plain = Layout(plain_rules=corpus.dialect == "python")
    for pattern in corpus.train:
        plain.sequence(compiled_rule(pattern, corpus.dialect, "reanalogy"), Random(0))
    gc.freeze()  # as training does
    workers, block_of = [], cache(lambda layout: next(blocks(name, layout, 64)))
    for settings in (settings_of(*overrides) for overrides in PRESETS.values()):
        if settings.model.plain_rules and not plain.plain_rules:
            workers.append("-")
            continue
        lengths, seconds = block_of(layout_of(settings))
        with torch.device("meta"):
            per_token, per_pair = training_flops(build_backbone(**settings.backbone.model_dump()))
        flops = per_token * lengths.sum().item() + per_pair * lengths.square().sum().item() / 2
        workers.append(f"{math.ceil(TARGET_FLOPS * seconds / flops)}")
    # In turns, since a machine's speed drifts.
    turns = islice(zip(blocks(name, Layout(), 1), blocks(name, Layout(), 64), strict=True), 4)
    lone, one_of_64 = map(speed, zip(*turns, strict=True))
    return lone, one_of_64, workers


def main() -> None:
    costs, needs = [], []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name in sys.argv[1:] or CORPORA:
            first = fresh.submit(first_batch, name).result()
            at_first = fresh.submit(cold, name).result()
            lone, one_of_64, workers = fresh.submit(warm, name).result()
            speeds = [f"{at_first:,.0f}", f"{one_of_64:,.0f}", f"{lone / one_of_64:.2f}"]
            costs.append([name, f"{first:.1f}", *speeds])
            needs.append([name, *workers])
    columns = ["first batch, s", "tokens/s, cold", "warm", "cost against a lone rank"]
    print(table([["corpus", *columns], *costs]), end="\n\n")
    print(table(list(zip(["workers for an H100", *PRESETS], *needs, strict=True))))


if __name__ == "__main__":
    main()
