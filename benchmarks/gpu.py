"""Tests and times what uses a GPU, in parts, and adds all their output to OUT/gpu-check.txt.

    python benchmarks/gpu.py --out DIR [--parts A,B] [--rehearse] [OVERRIDE...]

It takes the corpora that `make gpu-corpora` built, so it mines and downloads nothing.
A part that fails or runs out of time doesn't stop the others.
"""

import argparse
import os
import platform
import signal
import sys
import tempfile
import time
from importlib.metadata import version
from itertools import product
from pathlib import Path

import torch
from gpu_parts import DEFAULT_PARTS, PARTS, RESULTS, Bench, PartFailed, Report

from reanalogy.corpus import Corpus
from reanalogy.corpus.loading import add_to_cache
from reanalogy.errors import UserError
from reanalogy.models.devices import require_gpus
from reanalogy.utils.workers import usable_cores

CORPORA = Path(__file__).parents[1] / "build/corpora"
DEFAULT_SECONDS = 520  # for all the default parts together
REHEARSAL_TIME_SCALE = 5  # a CPU compiles slowly


def machine() -> str:
    names = ("reanalogy", "torch", "transformers", "lightning")
    software = [f"Python {platform.python_version()}", *(f"{n} {version(n)}" for n in names)]
    gpus = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    hardware = [platform.platform(), f"{usable_cores()} cores", *gpus, f"CUDA {torch.version.cuda}"]
    return f"{', '.join(software)}\n{', '.join(hardware)}"


def check(bench: Bench, report: Report, parts: list[str], time_scale: float) -> list[str]:
    """Runs the parts, and returns those that failed."""
    failed, first_start = [], time.monotonic()
    end = first_start + time_scale * DEFAULT_SECONDS if parts == DEFAULT_PARTS else float("inf")
    for name in parts:
        start, limit = time.monotonic(), time_scale * PARTS[name].seconds
        report.deadline = min(start + limit, end)
        report.add(f"\n== {name}, within {max(report.deadline - start, 0):.0f} s")
        try:
            PARTS[name].run(bench)
            outcome = "passed"
        except PartFailed as failure:
            outcome = f"failed: {failure}"
            failed.append(name)
        report.add(f"== {name} took {time.monotonic() - start:.0f} s, and {outcome}")
    verdict = f"Failed: {','.join(failed)}." if failed else "All passed."
    report.add(f"\n{verdict} It took {time.monotonic() - first_start:.0f} s.")
    return failed


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs"), help="the folder for its files")
    parser.add_argument("--parts", help=f"of {','.join(PARTS)}; default {','.join(DEFAULT_PARTS)}")
    parser.add_argument("--corpora", type=Path, help=f"the built corpora; default {CORPORA}")
    parser.add_argument("--rehearse", action="store_true", help="all parts, at a toy size on a CPU")
    parser.add_argument("--time-scale", type=float, default=1, help="multiplies the time limits")
    parser.add_argument("overrides", nargs="*", help="for each training")
    args = parser.parse_args()
    default = list(PARTS) if args.rehearse else DEFAULT_PARTS
    args.parts = args.parts.split(",") if args.parts else default
    for name in args.parts:
        if name not in PARTS:
            parser.error(f"there is no part {name!r}; choose from {', '.join(PARTS)}")
        for file in RESULTS:
            if (taken := args.out / f"{name}-{file.name}").exists():
                parser.error(f"{taken} would be written over; choose another --out")
    return args


def toy_corpus() -> Corpus:
    pieces = product(["id", "v", "key", "run", "no"], "-=:_/", [r"\d+", "[a-z]+", "[A-Z]{3}"])
    rules = tuple(map("".join, pieces))
    return Corpus("toy", "python", rules[8:], rules[:4], rules[4:8])


def cache_corpora(folder: Path | None, cache: Path) -> None:
    """Every command then finds them by name. With no folder, a toy one stands in for both."""
    os.environ["REANALOGY_CACHE"] = str(cache)
    for name in ("wild", "pypi"):  # the frozen benchmark is drawn from pypi
        if folder and not (folder / f"{name}.json").exists():
            raise UserError(f"{folder} has no {name}.json. Run `make gpu-corpora` with a network.")
        add_to_cache(name, Corpus.read(folder / f"{name}.json") if folder else toy_corpus())


def main() -> None:
    args = parse_arguments()
    for number in (signal.SIGINT, signal.SIGTERM):  # so that the present part ends too
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    if args.rehearse:
        os.environ.update(CUDA_VISIBLE_DEVICES="", REANALOGY_REHEARSAL="1")
        args.time_scale *= REHEARSAL_TIME_SCALE
    corpora = args.corpora or (None if args.rehearse else CORPORA)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if not args.rehearse:
                require_gpus(1)
            cache_corpora(corpora, Path(scratch, "cache"))
            args.out.mkdir(parents=True, exist_ok=True)
        except (UserError, OSError) as problem:
            sys.exit(f"The GPU check can't start. {problem}")
        report = Report(args.out / "gpu-check.txt")
        report.add(f"\n{time.ctime()}: {' '.join(sys.argv)}\n{machine()}")
        bench = Bench(report, Path(scratch), args.out, args.overrides, args.rehearse, bool(corpora))
        failed = check(bench, report, args.parts, args.time_scale)
    print(f"The file to send us is {report.path}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
