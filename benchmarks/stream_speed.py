"""What the stream costs in CPU time, and how many workers feed an H100 at 40% MFU.

    python benchmarks/stream_speed.py [CORPUS...] [--tokens 33000000]

The first table has the first corpus alone.
"""

import argparse
import gc
import math
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from random import Random

import psutil
import torch
from launching import settings_of

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.data import FactStream, StreamLoader
from reanalogy.data.blocks import BLOCK_STEPS, LANES, BlockKey
from reanalogy.data.stream import compiled_rule
from reanalogy.models.backbones import build_backbone, training_flops
from reanalogy.training.build import layout
from reanalogy.training.settings import TrainSettings
from reanalogy.utils.terminal import table

CORPORA = ["pypi", "wild", "kb13", "nl_rx_turk"]
WORKERS = [1, 5, 16]
TARGET_FLOPS = 0.4 * 989e12
PRESETS = {
    "gpu": ["experiment=gpu"],
    "paper_regpt": ["experiment=paper_regpt"],
    "table1, 6 layers": ["experiment=paper_regpt", "backbone=gpt2_6"],
    "table1, 2 layers": ["experiment=paper_regpt", "backbone=gpt2_2"],
}


def stream_of(corpus: Corpus, settings: TrainSettings) -> FactStream:
    tokens = settings.data.batch_tokens
    return FactStream(
        corpus.train,
        layout(settings.model, settings.data),
        dialect=corpus.dialect,
        batch_tokens=tokens,
    )


def workers_seconds(corpus: Corpus, workers: int, tokens: int) -> list[float]:
    """Each worker's CPU time, once they have delivered the first `tokens` of `experiment=gpu`."""
    loader = StreamLoader(stream_of(corpus, settings_of(*PRESETS["gpu"])), workers)
    gc.freeze()  # as training does
    others = set(psutil.Process().children())
    for batch in loader:
        if (tokens := tokens - batch.step_targets) <= 0:
            break
    seconds = [sum(w.cpu_times()[:2]) for w in set(psutil.Process().children()) - others]
    loader.close()
    return seconds


def workers_needed(corpus: Corpus) -> tuple[float, list[str]]:
    """The seconds to compile every rule, and each preset's workers at first and later."""
    settings = settings_of(*PRESETS["gpu"])
    gpu, start = layout(settings.model, settings.data), time.process_time()
    for pattern in corpus.train:
        gpu.sequence(compiled_rule(pattern, corpus.dialect, "reanalogy"), Random(0))
    compiling, cells = time.process_time() - start, []
    gc.freeze()
    for settings in (settings_of(*overrides) for overrides in PRESETS.values()):
        if settings.model.plain_rules and corpus.dialect != "python":
            cells.append("-")
            continue
        stream, start = stream_of(corpus, settings), time.process_time()
        shards, seconds, keys = [], 0.0, product(range(LANES), [1], stream.own_shards)
        while seconds < 8 and (key := next(keys, None)):  # a few rules are slow, so take many
            shards += stream.draw(BlockKey(*key))
            seconds = time.process_time() - start
        with torch.device("meta"):
            per_token, per_pair = training_flops(build_backbone(**settings.backbone.model_dump()))
        lengths = [len(row.tokens) - 1 for shard in shards for row in shard.rows]
        later = TARGET_FLOPS * seconds / sum(n * per_token + n * n / 2 * per_pair for n in lengths)
        drawn_ahead = seconds / len(shards) * LANES * BLOCK_STEPS * stream.plan.shards  # at most
        cells.append(
            f"{math.ceil(later + (compiling + drawn_ahead) / 60)}, then {math.ceil(later)}"
        )
    return compiling, cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--tokens", type=int, default=33_000_000)
    args = parser.parse_args()
    corpora = list(map(load_corpus, args.corpora))
    spent = [workers_seconds(corpora[0], workers, args.tokens) for workers in WORKERS]
    rows = [["workers", "CPU seconds", "the least busy", "times one worker's"]]
    for workers, each in zip(WORKERS, spent, strict=True):
        ratio = sum(each) / sum(spent[0])
        rows.append([f"{workers}", f"{sum(each):.1f}", f"{min(each):.1f}", f"{ratio:.2f}"])
    print(table(rows), end="\n\n", flush=True)
    columns = [["workers for an H100", *PRESETS, "seconds to compile"]]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for corpus in corpora:
            compiling, cells = fresh.submit(workers_needed, corpus).result()
            columns.append([corpus.name, *cells, f"{compiling:.0f}"])
    print(table(list(zip(*columns, strict=True))))


if __name__ == "__main__":
    main()
