"""The parts of the GPU check. In their figures, padding counts as neither tokens nor work."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from launching import command, steady

from reanalogy.runs.folder import RunDir
from reanalogy.utils.terminal import table

HERE = Path(__file__).parent
# The blocks that were drawn while the model compiled are all taken by step 8.
PAST_THE_PREFETCH = 40
SECONDS_AROUND_TRAINING = 110  # to start, to save and to evaluate
# Its validation and best.ckpt would take half a minute, after the timing.
PAPER = ["experiment=paper_regpt", "trainer.val_rules=0", "trainer.patience=null"]
RESULTS = [Path("metrics.jsonl"), Path("test/results.csv"), Path("test/report.html")]  # in a run
FORMATS = {"tokens_per_second": ",.0f", "mfu": ".1%", "peak_memory_gb": ".1f", "data_wait": ".1%"}
TOY_MODEL = ["backbone.layers=2", "backbone.width=16", "backbone.heads=1", "backbone.mlp_width=16"]
TOY_RUN = [*TOY_MODEL, "data.batch_tokens=1024", "data.workers=2", "trainer.val_rules=2"]


class PartFailed(Exception):
    """It ends a part, but not the check."""


class Report:
    """Printed and saved as it grows, so that a check that is cut short still leaves one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.deadline = 0.0  # of the present part

    def add(self, text: str) -> None:
        print(text, flush=True)
        with self.path.open("a", encoding="utf-8") as file:
            print(text, file=file)

    def run(self, *command: object) -> None:
        """Runs a command until the deadline, with its output going straight to the file."""
        start = self.path.stat().st_size
        with self.path.open("ab") as file:
            process = subprocess.Popen(
                list(map(str, command)), stdout=file, stderr=file, start_new_session=True
            )
        try:
            if status := process.wait(self.deadline - time.monotonic()):
                raise PartFailed(f"exit status {status}")
        except subprocess.TimeoutExpired:
            raise PartFailed("out of time; --time-scale 2 doubles the limits") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with its ranks and workers
            print(self.path.read_bytes()[start:].decode(errors="replace"), flush=True)


@dataclass(frozen=True)
class Bench:
    """What the parts work with."""

    report: Report
    scratch: Path
    out: Path
    overrides: list[str]
    rehearse: bool
    has_corpora: bool  # the real ones, and so the frozen benchmark

    def train(self, folder: Path, *preset: str, toy: tuple[str, ...] = ()) -> None:
        """`toy` has further overrides for a rehearsal."""
        shrunk = [*TOY_RUN, *toy] if self.rehearse else []
        self.report.run(*command("train", folder, *preset, *shrunk, *self.overrides))

    def benchmark(self, name: str, *arguments: str, toy: tuple[str, ...]) -> None:
        self.report.run(sys.executable, HERE / name, *arguments, *(toy if self.rehearse else ()))

    def add_speed(self, folder: Path) -> None:
        if (folder / "metrics.jsonl").exists():
            found = {key: steady(folder, f"speed/{key}", PAST_THE_PREFETCH) for key in FORMATS}
            cells = ["-" if v is None else format(v, FORMATS[k]) for k, v in found.items()]
            self.report.add(table([list(FORMATS), cells]))


def time_training(bench: Bench, preset: list[str], steps: int, toy_compiles: bool = False) -> None:
    """Times a preset as users get it, but for its length."""
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    toy = (f"trainer.compile={toy_compiles}", f"trainer.max_steps={PAST_THE_PREFETCH + 20}")
    try:
        bench.train(folder, *preset, f"trainer.max_steps={steps}", toy=toy)
    finally:
        bench.add_speed(folder)
        shutil.rmtree(folder)


def tests(bench: Bench) -> None:
    pytest = [sys.executable, "-m", "pytest", "-q", "--numprocesses=auto", "--maxprocesses=4"]
    bench.report.run(*pytest, HERE.parent / "tests/training/test_gpu.py")


def saving(bench: Bench) -> None:
    bench.benchmark("save_speed.py", toy=tuple(TOY_MODEL))


def sweep(bench: Bench) -> None:
    bench.benchmark("sweep_speed.py", "--ours-only", toy=("--rules=1",))


def kernels(bench: Bench) -> None:
    """The paper's preset with the other attention kernels. `paper` has timed flash."""
    for kernel in ("cudnn", "efficient"):
        bench.report.add(f"trainer.attention={kernel}")
        time_training(bench, [*PAPER, f"trainer.attention={kernel}"], steps=60)


def ranks(bench: Bench) -> None:
    """`experiment=gpu` on every GPU."""
    if not bench.rehearse and torch.cuda.device_count() < 2:
        raise PartFailed("it needs at least two GPUs")
    devices = 2 if bench.rehearse else torch.cuda.device_count()
    time_training(
        bench, ["experiment=gpu", f"trainer.devices={devices}"], steps=400, toy_compiles=True
    )


def stream(bench: Bench) -> None:
    bench.benchmark("stream_speed.py", "wild", toy=("--tokens=1",))


def experiment(bench: Bench, name: str, model: str) -> None:
    """Trains `experiment=gpu` to its end, and sweeps the Fact Score on the frozen benchmark."""
    kept = bench.scratch if bench.rehearse else Path("runs")  # for the sake of its checkpoints
    kept.mkdir(exist_ok=True)
    run = Path(tempfile.mkdtemp(prefix=f"gpu-check-{name}-", dir=kept))
    seconds = max(int(bench.report.deadline - time.monotonic()) - SECONDS_AROUND_TRAINING, 1)
    recipe = ["experiment=gpu", f"model={model}", f"trainer.max_time='0:0:{seconds}'"]
    grid = [f"checkpoint={run}", "top_k=[2,18]", "n_facts=5", "batch_size=512"]
    if bench.has_corpora:
        grid.append("benchmark=reanalogy_v1")
    if bench.rehearse:
        grid.append("n_rules=4")
    try:
        bench.train(run, *recipe, toy=("trainer.max_steps=2", "data.batch_tokens=32768"))
        bench.add_speed(run)
        record = json.loads((run / "run.json").read_text())
        bench.report.add(f"After the first step, {record['training_share']:.1%} was training.")
        bench.report.run(*command("evaluate", run / "test", *grid))
    finally:
        for file in RESULTS:
            if (run / file).exists():
                shutil.copyfile(run / file, bench.out / f"{name}-{file.name}")
    if RunDir(run).read_metrics()[-1]["step"] < record["config"]["trainer"]["max_steps"]:
        raise PartFailed("time ran out before the end of the schedule, so the scores are too low")


class Part(NamedTuple):
    run: Callable[[Bench], None]
    seconds: int  # its limit, on an H100


PARTS = {  # the most important first
    "gpu": Part(
        partial(time_training, preset=["experiment=gpu"], steps=240, toy_compiles=True), 240
    ),
    "paper": Part(partial(time_training, preset=PAPER, steps=100), 240),
    "tests": Part(tests, 180),
    "sweep": Part(sweep, 60),
    "saving": Part(saving, 180),
    "kernels": Part(kernels, 400),
    "ranks": Part(ranks, 240),
    "stream": Part(stream, 500),
    "gpt": Part(partial(experiment, name="gpt", model="gpt"), 520),
    "regpt": Part(partial(experiment, name="regpt", model="regpt_plain"), 520),
}
DEFAULT_PARTS = ["gpu", "paper", "tests", "sweep"]
