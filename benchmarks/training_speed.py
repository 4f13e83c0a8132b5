"""Real tokens per second against the plain recipe, with the same GPT-2 shape and optimizer.

    python benchmarks/training_speed.py [--workers 1] [--profile]

The plain recipe calls exrex in `__getitem__`, pads every sequence to 1,024 and runs in fp32.
`--profile` shows instead where a step of the default model goes.
"""

import argparse
import random
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import torch
from launching import command, settings_of, steady
from torch.utils.data import DataLoader, Dataset

from reanalogy.corpus import load_corpus
from reanalogy.data import FactStream
from reanalogy.data.exrex_rule import exrex_draws
from reanalogy.data.vocabulary import CONTEXT, PAD, encode_prompt, encode_rule
from reanalogy.models.backbones import build_backbone, summed_loss
from reanalogy.models.optimizers import Recipe
from reanalogy.terminal import table

RECIPE = ["data=pypi", "backbone=gpt2_tiny", "optimizer=adam", "backbone.dropout=0"]
WARM_UP, STEPS = 20, 620
PLAIN_STEPS = 100


class PlainDataset(Dataset):
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = patterns

    def __len__(self) -> int:
        return len(self.patterns)

    def __getitem__(self, index: int) -> torch.Tensor:
        draws = exrex_draws(self.patterns[index], random.Random(index).randint(2, 12), index)
        facts = [draw[:64].encode(errors="ignore").decode() for draw in draws]
        tokens = (encode_prompt(facts) + encode_rule(self.patterns[index]))[:CONTEXT]
        return torch.tensor(list(tokens.ljust(CONTEXT, bytes([PAD]))))


def plain_recipe() -> list[str]:
    config = settings_of(*RECIPE)
    model = build_backbone(**config.backbone.model_dump()).train()
    optimizer = torch.optim.Adam(model.parameters(), config.optimizer.lr)
    rows = config.data.batch_tokens // CONTEXT
    loader = DataLoader(PlainDataset(load_corpus("pypi").train), batch_size=rows)
    for step, tokens in enumerate(islice(loader, WARM_UP + PLAIN_STEPS)):
        if step in (0, WARM_UP):
            start, real, waited = time.perf_counter(), 0, 0.0
            idle_since = start
        waited += time.perf_counter() - idle_since
        targets = (tokens[:, 1:] != PAD).sum().item()
        (summed_loss(model, tokens) / targets).backward()
        optimizer.step()
        optimizer.zero_grad()
        real, idle_since = real + targets, time.perf_counter()
    seconds = time.perf_counter() - start
    return figures(
        real / seconds, 1 - real / (PLAIN_STEPS * rows * (CONTEXT - 1)), waited / seconds
    )


def our_recipe(workers: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        limits = [f"trainer.max_steps={STEPS}", "trainer.val_rules=0", "trainer.accelerator=cpu"]
        train = command("train", Path(scratch), *RECIPE, *limits, f"data.workers={workers}")
        subprocess.run(train, check=True)
        names = ("tokens_per_second", "padding", "data_wait")
        return figures(*(steady(Path(scratch), f"speed/{name}", WARM_UP) for name in names))


def figures(speed: float, padding: float, wait: float) -> list[str]:
    return [f"{speed:.0f}", f"{padding:.1%}", f"{wait:.1%}"]


def profile() -> None:
    config = settings_of()
    model = build_backbone(**config.backbone.model_dump()).train()
    optimizer = Recipe(**config.optimizer.model_dump()).build(model)
    stream = FactStream(load_corpus("pypi").train, batch_tokens=config.data.batch_tokens)
    batches = list(islice(stream, 24))
    with torch.profiler.profile() as profiler:
        for batch in batches:
            summed_loss(model, batch.tokens).backward()
            optimizer.step()
            optimizer.zero_grad()
    events = sorted(profiler.key_averages(), key=lambda event: -event.self_cpu_time_total)
    total = sum(event.self_cpu_time_total for event in events)
    shares = [[event.key, f"{event.self_cpu_time_total / total:.1%}"] for event in events[:12]]
    print(table([["operation", "share"], *shares]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--profile", action="store_true")
    parser.add_argument("--workers", type=int, default=1, help="of our loader")
    args = parser.parse_args()
    if args.profile:
        return profile()
    plain, ours = plain_recipe(), our_recipe(args.workers)
    print(
        table(
            [
                ["recipe", "real tokens/s", "padding", "data wait"],
                ["plain", *plain],
                ["ours", *ours],
            ]
        )
    )
    return print(f"{float(ours[0]) / float(plain[0]):.1f} times as fast")


if __name__ == "__main__":
    main()
