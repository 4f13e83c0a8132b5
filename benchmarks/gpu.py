"""Tests and times everything that uses a GPU, and writes it all to one file.

    python benchmarks/gpu.py [--report runs/gpu-check.txt] [OVERRIDE...]

It uses the `local` corpus, so it needs no network. Padding counts as neither tokens nor work.
A part that fails doesn't stop the others, and its output is in the file.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import torch
from launching import command, steady

from reanalogy.errors import UserError
from reanalogy.models.devices import require_gpus
from reanalogy.terminal import table

HERE = Path(__file__).parent
WARM_UP = 40
COMMON = ["data=local", "trainer.val_rules=0", "trainer.max_steps=120", "trainer.compile=true"]
PAPER = ["experiment=paper_regpt", "trainer.patience=null", "trainer.micro_batch_tokens=null"]
FORMATS = {"tokens_per_second": ",.0f", "mfu": ".1%", "peak_memory_gb": ".1f", "data_wait": ".1%"}


class Report:
    """Printed and saved as it grows, so that a check that is cut short still leaves one."""

    def __init__(self, path: Path) -> None:
        self.failed: list[str] = []
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")

    def add(self, text: str) -> None:
        print(text, flush=True)
        with self._path.open("a", encoding="utf-8") as file:
            print(text, file=file)

    def run(self, title: str, *arguments: object) -> bool:
        self.add(f"\n== {title}")
        start = time.monotonic()
        both = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
        done = subprocess.run(list(map(str, arguments)), check=False, **both)
        self.add(f"{done.stdout}Exit status {done.returncode}, {time.monotonic() - start:.0f} s")
        self.failed += [title] if done.returncode else []
        return not done.returncode


def machine() -> str:
    names = ("reanalogy", "torch", "transformers", "lightning")
    software = [f"Python {platform.python_version()}", *(f"{n} {version(n)}" for n in names)]
    gpus = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    hardware = [platform.platform(), f"{os.cpu_count()} cores", *gpus, f"CUDA {torch.version.cuda}"]
    return f"{', '.join(software)}\n{', '.join(hardware)}"


def trainings() -> dict[str, list[str]]:
    runs = {
        f"24 layers, {kernel}": [*PAPER, "data.batch_tokens=32768", f"trainer.attention={kernel}"]
        for kernel in ("flash", "cudnn", "efficient")
    }
    if torch.cuda.device_count() > 1:
        runs["24 layers, two GPUs"] = [*PAPER, "data.batch_tokens=65536", "trainer.devices=2"]
    return runs | {"default": []}


def check(report: Report, overrides: list[str]) -> None:
    python, rows = sys.executable, []
    report.add(machine())
    report.run("Tests", python, "-m", "pytest", "-q", HERE.parent / "tests/training/test_gpu.py")
    for name, own in trainings().items():
        with tempfile.TemporaryDirectory() as scratch:
            if report.run(name, *command("train", Path(scratch), *own, *COMMON, *overrides)):
                found = {key: steady(Path(scratch), f"speed/{key}", WARM_UP) for key in FORMATS}
                cells = ["-" if v is None else format(v, FORMATS[k]) for k, v in found.items()]
                rows.append([name, *cells])
                report.add(table([["training", *FORMATS], *rows]))
    report.run("The sweep", python, HERE / "sweep_speed.py", "--data=local", "--ours-only")
    report.run("The stream", python, HERE / "stream_speed.py", "local")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--report", type=Path, default=Path("runs/gpu-check.txt"))
    parser.add_argument("overrides", nargs="*", help="for each timed training")
    args = parser.parse_args()
    try:
        require_gpus(1)
    except UserError as problem:
        sys.exit(f"gpu-check needs a usable GPU. {problem}")
    report = Report(args.report)
    check(report, args.overrides)
    report.add(f"\nFailed: {'; '.join(report.failed)}." if report.failed else "\nAll passed.")
    print(f"The file to send us is {args.report}")
    sys.exit(bool(report.failed))


if __name__ == "__main__":
    main()
