"""Measure the stream's CPU time, and compute how many workers feed an H100 at 40% MFU.

python benchmarks/stream_speed.py [CORPUS...]
"""

import argparse
import gc
import math
import time
from itertools import product
from multiprocessing import get_context
from random import Random

import torch
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.data import FactStream
from reanalogy.data.blocks import BLOCK_STEPS, LANES, BlockKey
from reanalogy.data.stream import compiled_rule
from reanalogy.models.backbones import build_backbone, training_flops
from reanalogy.training.build import layout
from reanalogy.training.settings import TrainSettings
from reanalogy.utils.terminal import table

TARGET_FLOPS = 0.4 * 989e12
PRESETS = {
    "gpu": ["experiment=gpu"],
    "paper_regpt": ["experiment=paper_regpt"],
    "table1, 6 layers": ["experiment=paper_regpt", "backbone=gpt2_6"],
    "table1, 2 layers": ["experiment=paper_regpt", "backbone=gpt2_2"],
}


def settings_of(preset: str) -> TrainSettings:
    with initialize_config_module("reanalogy.conf", version_base="1.3"):
        return TrainSettings.parse(OmegaConf.to_container(compose("train", PRESETS[preset])))


def workers_needed(corpus: Corpus, budget: float) -> list[str]:
    """Return the workers that each preset needs at first and later, and the time to compile."""
    settings = settings_of("gpu")
    gpu, start = layout(settings.model, settings.data), time.process_time()
    for pattern in corpus.train:
        gpu.sequence(compiled_rule(pattern, corpus.dialect, "reanalogy"), Random(0))
    compiling, cells = time.process_time() - start, []
    gc.freeze()
    for settings in map(settings_of, PRESETS):
        if settings.model.plain_rules and corpus.dialect != "python":
            cells.append("-")
            continue
        rows, tokens = layout(settings.model, settings.data), settings.data.batch_tokens
        stream = FactStream(corpus.train, rows, dialect=corpus.dialect, batch_tokens=tokens)
        start = time.process_time()
        shards, seconds, keys = [], 0.0, product(range(LANES), [1], stream.own_shards)
        while seconds < budget and (key := next(keys, None)):  # a few rules are slow
            shards += stream.draw(BlockKey(*key))
            seconds = time.process_time() - start
        with torch.device("meta"):
            per_token, per_pair = training_flops(build_backbone(**settings.backbone.own))
        lengths = [len(row.tokens) - 1 for shard in shards for row in shard.rows]
        later = TARGET_FLOPS * seconds / sum(n * per_token + n * n / 2 * per_pair for n in lengths)
        drawn_ahead = seconds / len(shards) * LANES * BLOCK_STEPS * stream.plan.shards  # at most
        at_first = later + (compiling + drawn_ahead) / 60
        cells.append(f"{math.ceil(at_first)}, then {math.ceil(later)}")
    return [*cells, f"{compiling:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", default=["pypi", "wild", "kb13", "nl_rx_turk"])
    parser.add_argument("--seconds", type=float, default=8, help="to time each preset for")
    args = parser.parse_args()
    corpora = list(map(load_corpus, args.corpora))
    with get_context("fork").Pool(1, maxtasksperchild=1) as fresh:  # so that no cache is warm
        rows = [[c.name, *fresh.apply(workers_needed, (c, args.seconds))] for c in corpora]
    print(table([["workers for an H100", *PRESETS, "seconds to compile"], *rows]))


if __name__ == "__main__":
    main()
