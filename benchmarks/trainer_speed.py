"""Our trainer beside `transformers.Trainer` with length grouping, and beside a bare PyTorch loop.

    python benchmarks/trainer_speed.py [--steps 480] [OVERRIDE...]

All three train the same model with the same optimizer and clipping, on the same rows. Only ours
has to sample them; the others get them ready-made. Each has a process, and they take turns a few
steps at a time, so that a machine whose speed drifts slows them alike.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context

import torch
from launching import settings_of
from lightning.pytorch import Callback
from torch.nn.utils.rnn import pad_sequence
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from reanalogy.cli import main as cli
from reanalogy.corpus import load_corpus
from reanalogy.data import FactStream
from reanalogy.data.vocabulary import PAD
from reanalogy.models.backbones import build_backbone, summed_loss
from reanalogy.models.optimizers import Recipe
from reanalogy.terminal import table
from reanalogy.training.train import layout_of

WARM_UP, TURN = 20, 4  # steps
COMMON = ["data=pypi", "trainer.accelerator=cpu", "trainer.val_rules=0"]


class Clock:
    """Times one trainer's turns. After each it reports to `done`, and waits on `wake`."""

    def __init__(self, wake, done) -> None:
        self.tokens, self.seconds = 0, 0.0
        self._wake, self._done, self._step = wake, done, 0

    def step_done(self, tokens: int) -> None:
        self._step += 1
        if self._step > WARM_UP:
            self.tokens += tokens
        if self._step >= WARM_UP and self._step % TURN == 0:
            if self._step > WARM_UP:
                self.seconds += time.perf_counter() - self._start
            self._done.put(self._step)
            self._wake.get(timeout=600)
            self._start = time.perf_counter()


def ready_made(overrides: list[str]):
    """The model, its optimizer, and the batches that our trainer would sample."""
    settings = settings_of(*overrides)
    rules, tokens = load_corpus(settings.data.name).train, settings.data.batch_tokens
    stream = FactStream(rules, layout_of(settings), batch_tokens=tokens)
    torch.manual_seed(settings.seed)
    model = build_backbone(**settings.backbone.model_dump()).train()
    recipe = Recipe(**settings.optimizer.model_dump())
    return model, recipe.build(model), list(islice(stream, settings.trainer.max_steps))


def bare_loop(overrides: list[str], clock: Clock) -> None:
    model, optimizer, batches = ready_made(overrides)
    for batch in batches:
        (summed_loss(model, batch.tokens) / batch.step_targets).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        clock.step_done(batch.step_targets)


def transformers_trainer(overrides: list[str], clock: Clock) -> None:
    model, optimizer, batches = ready_made(overrides)
    rows = [{"input_ids": row[row != PAD]} for batch in batches for row in batch.tokens]
    real = []

    def collate(rows):
        tokens = pad_sequence([row["input_ids"] for row in rows], True, PAD)
        real.append(sum(len(row["input_ids"]) - 1 for row in rows))
        return {"input_ids": tokens, "labels": tokens.masked_fill(tokens == PAD, -100)}

    class OnStep(TrainerCallback):
        def on_step_end(self, *_, **__):
            clock.step_done(real.pop(0))

    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch,
            per_device_train_batch_size=len(rows) // len(batches),
            train_sampling_strategy="group_by_length",
            max_steps=len(batches),
            save_strategy="no",
            disable_tqdm=True,
            use_cpu=True,
        )
        trainer = Trainer(
            model, arguments, collate, rows, optimizers=(optimizer, None), callbacks=[OnStep()]
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()


class Ticking(Callback):
    clock: Clock

    def on_train_batch_end(self, trainer, module, outputs, batch, index) -> None:
        self.clock.step_done(batch.step_targets)


def ours(overrides: list[str], clock: Clock) -> None:
    Ticking.clock, ticking = clock, f"+callbacks.clock._target_={__name__}.Ticking"
    with tempfile.TemporaryDirectory() as scratch:
        cli.main(["train", f"run_dir={scratch}", "logger=none", ticking, *overrides])


def speed(trainer, overrides: list[str], clock: Clock) -> float:
    trainer(overrides, clock)
    return clock.tokens / clock.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=480, help="after the warm-up")
    parser.add_argument("overrides", nargs="*", help="of train.py; only ours can compile")
    args = parser.parse_args()
    overrides = [*COMMON, f"trainer.max_steps={WARM_UP + args.steps}", *args.overrides]
    trainers, spawn = (bare_loop, ours, transformers_trainer), get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(len(trainers), spawn) as pool:
        done, jobs, wakes = manager.Queue(), {}, []
        for trainer in trainers:
            wakes.append(manager.Queue())
            jobs[trainer.__name__] = pool.submit(speed, trainer, overrides, Clock(wakes[-1], done))
            done.get(timeout=600)
        for _ in range(args.steps // TURN):
            for wake in wakes:
                wake.put(None)
                done.get(timeout=600)
        for wake in wakes:
            wake.put(None)
        speeds = {name: job.result() for name, job in jobs.items()}
    rows = [[name, f"{s:,.0f}", f"{s / speeds['bare_loop']:.1%}"] for name, s in speeds.items()]
    print(table([["trainer", "real tokens/s", "of the bare loop"], *rows]))


if __name__ == "__main__":
    main()
