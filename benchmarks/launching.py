"""Launching the real commands, and reading what they leave behind."""

import json
import sys
from pathlib import Path


def command(name: str, folder: Path, *overrides: str) -> list[str]:
    return [sys.executable, "-m", "reanalogy", name, f"run_dir={folder}", "logger=none", *overrides]


def steady(folder: Path, metric: str, after_step: int) -> float | None:
    """A speed metric over the steps after a warm-up, each stretch weighed by its duration."""
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    logged = [line for line in lines if metric in line and line["step"] > after_step]
    durations = [(1 - line["speed/padding"]) / line["speed/tokens_per_second"] for line in logged]
    weighted = (line[metric] * time for line, time in zip(logged, durations, strict=True))
    return sum(weighted) / sum(durations) if logged else None
