"""What the stream costs in CPU time, and how many workers feed an H100 at 40% MFU.

    python benchmarks/stream_speed.py [CORPUS...]

A cold process has compiled no rule yet, and a warm one all. Speeds are in real tokens, for one
worker of one rank in 64, at 16,384 tokens a rank.
"""

import math
import sys
import time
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


@cache
def worker_speed(name: str, layout: Layout, ranks: int, blocks: int) -> tuple[float, float]:
    """Tokens per CPU second over a worker's first blocks, and the tokens that each attends to."""
    corpus = load_corpus(name)
    job = {"batch_tokens": ranks * RANK_TOKENS, "world_size": ranks, "rank": ranks // 2}
    stream = FactStream(corpus.train, layout, dialect=corpus.dialect, **job)
    worker = SimpleNamespace(id=0, num_workers=LANES)
    with patch("reanalogy.data.stream.get_worker_info", lambda: worker):
        start = time.process_time()
        batches = list(islice(stream, BLOCK_STEPS // LANES + blocks * BLOCK_STEPS))
        seconds = time.process_time() - start
    lengths = torch.cat([(batch.tokens[:, 1:] != PAD).sum(1) for batch in batches])
    return lengths.sum().item() / seconds, (lengths.square().sum() / 2 / lengths.sum()).item()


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
    workers = []
    for settings in (settings_of(*overrides) for overrides in PRESETS.values()):
        if settings.model.plain_rules and not plain.plain_rules:
            workers.append("-")
            continue
        speed, attended = worker_speed(name, layout_of(settings), 64, 1)
        with torch.device("meta"):
            fixed, per_attended = training_flops(build_backbone(**settings.backbone.model_dump()))
        workers.append(f"{math.ceil(TARGET_FLOPS / (fixed + per_attended * attended) / speed)}")
    lone, one_of_64 = (worker_speed(name, Layout(), ranks, 2)[0] for ranks in (1, 64))
    return lone, one_of_64, workers


def main() -> None:
    costs, needs = [], []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name in sys.argv[1:] or CORPORA:
            first = fresh.submit(first_batch, name).result()
            cold, _ = fresh.submit(worker_speed, name, Layout(), 64, 1).result()
            lone, one_of_64, workers = fresh.submit(warm, name).result()
            speeds = [f"{cold:,.0f}", f"{one_of_64:,.0f}", f"{lone / one_of_64:.2f}"]
            costs.append([name, f"{first:.1f}", *speeds])
            needs.append([name, *workers])
    columns = ["first batch, s", "tokens/s, cold", "warm", "cost against a lone rank"]
    print(table([["corpus", *columns], *costs]), end="\n\n")
    print(table(list(zip(["workers for an H100", *PRESETS], *needs, strict=True))))


if __name__ == "__main__":
    main()
