"""Launching the real commands, and reading what they leave behind."""

import json
import sys
from pathlib import Path

from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from reanalogy.training.settings import TrainSettings


def settings_of(*overrides: str) -> TrainSettings:
    with initialize_config_module("reanalogy.conf", version_base="1.3"):
        return TrainSettings.parse(OmegaConf.to_container(compose("train", list(overrides))))


def command(name: str, folder: Path, *overrides: str) -> list[str]:
    return [sys.executable, "-m", "reanalogy", name, f"run_dir={folder}", "logger=none", *overrides]


def steady(folder: Path, metric: str, after_step: int) -> float | None:
    """A speed metric over the steps after a warm-up, each stretch weighed by its duration."""
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    logged = [line for line in lines if metric in line and line["step"] > after_step]
    durations = [(1 - line["speed/padding"]) / line["speed/tokens_per_second"] for line in logged]
    weighted = (line[metric] * time for line, time in zip(logged, durations, strict=True))
    return sum(weighted) / sum(durations) if logged else None
