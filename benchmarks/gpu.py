"""Test and time what uses a GPU, in parts, and append all their output to OUT/gpu-check.txt.

    python benchmarks/gpu.py --out DIR [--parts A,B] [--rehearse] [OVERRIDE...]

It uses the corpora that `make gpu-corpora` built, so it mines and downloads nothing.
A part that fails or runs out of time doesn't stop the others. Padding counts in no figure.
"""

import argparse
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.metadata import version
from itertools import product
from pathlib import Path

import pandas as pd
import torch
from common import REANALOGY

from reanalogy.corpus import Corpus
from reanalogy.corpus.loading import add_to_cache
from reanalogy.errors import UserError
from reanalogy.models.devices import require_gpus
from reanalogy.utils.workers import usable_cores

HERE = Path(__file__).parent
DEFAULT_PARTS, DEFAULT_SECONDS = ["gpu", "paper", "tests", "sweep"], 520
WARMUP_STEPS = 40  # by then, the batches that were drawn during compilation are used up
SECONDS_AROUND_TRAINING = 110  # to start, to save and to evaluate
# Its validation and best.ckpt would take half a minute, after the timing.
PAPER = ["experiment=paper_regpt", "trainer.val_rules=0", "trainer.patience=null"]
RESULTS = [Path("metrics.jsonl"), Path("test/results.csv"), Path("test/report.html")]  # in a run
FORMATS = {"tokens_per_second": ",.0f", "mfu": ".1%", "peak_memory_gb": ".1f", "data_wait": ".1%"}
TOY_MODEL = ["backbone.layers=2", "backbone.width=16", "backbone.heads=1", "backbone.mlp_width=16"]
TOY_RUN = [*TOY_MODEL, "data.batch_tokens=1024", "data.workers=2", "trainer.val_rules=2"]


class Check:
    """Runs the commands of each part until a deadline, and keeps their output."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.report = args.out / "gpu-check.txt"
        self.deadline = 0.0

    def log(self, text: str) -> None:
        print(text, flush=True)
        with self.report.open("a", encoding="utf-8") as file:
            print(text, file=file)

    def toy(self, *arguments: str) -> tuple[str, ...]:
        """Return the arguments in a rehearsal, and otherwise none."""
        return arguments if self.args.rehearse else ()

    def run(self, *command: str | Path) -> None:
        """Write the output straight to the report, so that a killed check still leaves one."""
        start = self.report.stat().st_size
        with self.report.open("ab") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
        try:
            if status := process.wait(self.deadline - time.monotonic()):
                raise UserError(f"exit status {status}")
        except subprocess.TimeoutExpired:
            raise UserError("out of time; --time-scale 2 doubles the limits") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with its ranks and workers
            print(self.report.read_bytes()[start:].decode(errors="replace"), flush=True)

    def script(self, name: str, *arguments: str) -> None:
        self.run(sys.executable, HERE / name, *arguments)

    def train(self, folder: Path, *overrides: str) -> None:
        """Train, and log the speed even if that fails."""
        command = [*REANALOGY, "train", f"run_dir={folder}", "logger=none", *overrides]
        try:
            self.run(*command, *self.args.overrides)
        finally:
            self.log(steady_speed(folder / "metrics.jsonl"))


def steady_speed(path: Path) -> str:
    """Return the speed metrics after the warm-up, with each log line weighted by its duration."""
    lines = pd.read_json(path, lines=True) if path.exists() else pd.DataFrame()
    lines = lines.reindex(columns=["step", *(f"speed/{key}" for key in ["padding", *FORMATS])])
    lines = lines[lines["step"] > WARMUP_STEPS]
    durations = (1 - lines["speed/padding"]) / lines["speed/tokens_per_second"]
    means = lines.mul(durations / durations.sum(), axis=0).sum(min_count=1)
    found = {key: means[f"speed/{key}"] for key in FORMATS}
    return ", ".join(f"{k} {v:{FORMATS[k]}}" for k, v in found.items() if pd.notna(v))


def time_training(check: Check, steps: int, *preset: str, toy_compiles: bool = False) -> None:
    """Time a preset as users get it, except for its length."""
    toy = [*TOY_RUN, f"trainer.compile={toy_compiles}", f"trainer.max_steps={WARMUP_STEPS + 20}"]
    with tempfile.TemporaryDirectory(dir=check.scratch) as folder:
        check.train(Path(folder), *preset, f"trainer.max_steps={steps}", *check.toy(*toy))


def tests(check: Check) -> None:
    pytest = [sys.executable, "-m", "pytest", "-q", "--numprocesses=auto", "--maxprocesses=4"]
    pytest += check.toy("-k", "not auto")  # on a CPU, compile=auto repeats compile=false
    check.run(*pytest, HERE.parent / "tests/integration/test_gpu.py")


def kernels(check: Check) -> None:
    for kernel in ("cudnn", "efficient"):  # the part `paper` has timed flash
        check.log(f"trainer.attention={kernel}")
        time_training(check, 60, *PAPER, f"trainer.attention={kernel}")


def ranks(check: Check) -> None:
    devices = 2 if check.args.rehearse else torch.cuda.device_count()
    if devices < 2:
        raise UserError("it needs at least two GPUs")
    time_training(check, 400, "experiment=gpu", f"trainer.devices={devices}", toy_compiles=True)


def experiment(check: Check, name: str, model: str) -> None:
    """Train `experiment=gpu` to its end, and sweep the Fact Score on the frozen benchmark."""
    runs = check.scratch if check.args.rehearse else Path("runs")  # which keeps the checkpoints
    runs.mkdir(exist_ok=True)
    run = Path(tempfile.mkdtemp(prefix=f"gpu-check-{name}-", dir=runs))
    seconds = max(int(check.deadline - time.monotonic()) - SECONDS_AROUND_TRAINING, 1)
    recipe = ["experiment=gpu", f"model={model}", f"trainer.max_time='0:0:{seconds}'"]
    grid = [f"checkpoint={run}", "top_k=[2,18]", "n_facts=5", "batch_size=512", "logger=none"]
    if check.args.corpora:
        grid.append("benchmark=reanalogy_v1")
    toy = check.toy(*TOY_RUN, "trainer.max_steps=2", "data.batch_tokens=32768")
    try:
        check.train(run, *recipe, *toy)
        record = json.loads((run / "run.json").read_text())
        check.log(f"After the first step, {record['training_share']:.1%} was training.")
        check.run(*REANALOGY, "evaluate", f"run_dir={run}/test", *grid, *check.toy("n_rules=4"))
    finally:
        for file in RESULTS:
            with suppress(FileNotFoundError):
                shutil.copyfile(run / file, check.args.out / f"{name}-{file.name}")
    steps = pd.read_json(run / "metrics.jsonl", lines=True)["step"].max()
    if steps < record["config"]["trainer"]["max_steps"]:
        raise UserError("time ran out before the end of the schedule, so the scores are too low")


PARTS = {  # each with its limit in seconds on an H100, the most important first
    "gpu": (240, lambda c: time_training(c, 240, "experiment=gpu", toy_compiles=True)),
    "paper": (240, lambda c: time_training(c, 100, *PAPER)),
    "tests": (180, tests),
    "sweep": (60, lambda c: c.script("sweep_speed.py", "--ours-only", *c.toy("--rules=1"))),
    "kernels": (400, kernels),
    "ranks": (240, ranks),
    "stream": (500, lambda c: c.script("stream_speed.py", "wild", *c.toy("--seconds=0.01"))),
    "gpt": (520, lambda c: experiment(c, "gpt", "gpt")),
    "regpt": (520, lambda c: experiment(c, "regpt", "regpt_plain")),
}


def run_parts(check: Check, parts: list[str], time_scale: float) -> list[str]:
    """Run the parts, and return the names of any that failed."""
    failed, first_start = [], time.monotonic()
    end = first_start + time_scale * DEFAULT_SECONDS if parts == DEFAULT_PARTS else float("inf")
    for name in parts:
        limit, run = PARTS[name]
        start, outcome = time.monotonic(), "passed"
        check.deadline = min(start + time_scale * limit, end)
        check.log(f"\n== {name}, within {max(check.deadline - start, 0):.0f} s")
        try:
            run(check)
        except UserError as failure:
            outcome = f"failed: {failure}"
            failed.append(name)
        check.log(f"== {name} took {time.monotonic() - start:.0f} s, and {outcome}")
    verdict = f"Failed: {','.join(failed)}." if failed else "All passed."
    check.log(f"\n{verdict} It took {time.monotonic() - first_start:.0f} s.")
    return failed


def machine() -> str:
    names = ("reanalogy", "torch", "transformers", "lightning")
    software = [f"Python {platform.python_version()}", *(f"{n} {version(n)}" for n in names)]
    gpus = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    hardware = [platform.platform(), f"{usable_cores()} cores", *gpus, f"CUDA {torch.version.cuda}"]
    return f"{', '.join(software)}\n{', '.join(hardware)}"


def cache_corpora(folder: Path | None) -> None:
    """Let every command find the corpora by name. With no folder, a toy one stands in for both."""
    pieces = product(["id", "v", "key", "run", "no"], "-=:_/", [r"\d+", "[a-z]+", "[A-Z]{3}"])
    rules = tuple(map("".join, pieces))
    toy = Corpus("toy", "python", rules[8:], rules[:4], rules[4:8])
    for name in ("wild", "pypi"):  # the frozen benchmark is drawn from pypi
        if folder and not (folder / f"{name}.json").exists():
            raise UserError(f"{folder} has no {name}.json. Run `make gpu-corpora` with a network.")
        add_to_cache(name, Corpus.read(folder / f"{name}.json") if folder else toy)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs"), help="the folder for its files")
    parser.add_argument("--parts", help=f"of {','.join(PARTS)}; default {','.join(DEFAULT_PARTS)}")
    parser.add_argument("--corpora", type=Path, help="the built corpora; default build/corpora")
    parser.add_argument("--rehearse", action="store_true", help="all parts, at a toy size on a CPU")
    parser.add_argument("--time-scale", type=float, default=1, help="multiplies the time limits")
    parser.add_argument("overrides", nargs="*", help="for each training")
    args = parser.parse_args()
    default = list(PARTS) if args.rehearse else DEFAULT_PARTS
    args.parts = args.parts.split(",") if args.parts else default
    for name, file in product(args.parts, RESULTS):
        if name not in PARTS:
            parser.error(f"there is no part {name!r}; choose from {', '.join(PARTS)}")
        if (taken := args.out / f"{name}-{file.name}").exists():
            parser.error(f"{taken} would be overwritten; choose another --out")
    return args


def main() -> None:
    args = parse_arguments()
    for number in (signal.SIGINT, signal.SIGTERM):  # so that the running part ends too
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["REANALOGY_CACHE"] = f"{scratch}/cache"
        try:
            if args.rehearse:
                os.environ.update(CUDA_VISIBLE_DEVICES="", REANALOGY_REHEARSAL="1")
                os.environ["TORCH_BISECT_BACKEND"] = "aot_eager"  # traces, but compiles no C++
                args.time_scale *= 5  # the limits are for a GPU
            else:
                require_gpus(1)
                args.corpora = args.corpora or HERE.parent / "build/corpora"
            cache_corpora(args.corpora)
            args.out.mkdir(parents=True, exist_ok=True)
        except (UserError, OSError) as problem:
            sys.exit(f"The GPU check can't start. {problem}")
        check = Check(args, Path(scratch))
        check.log(f"\n{time.ctime()}: {' '.join(sys.argv)}\n{machine()}")
        failed = run_parts(check, args.parts, args.time_scale)
    print(f"The file to send us is {check.report}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
