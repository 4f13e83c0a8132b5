"""The samples that `make reproduce` wrote, and their means and differences as Markdown."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from reanalogy.reporting.intervals import DIFFERENCE_OF_SHARES, SHARE, Bounds, Score, score
from reanalogy.reporting.stored import read_models

Samples = list[dict]


def folder_from_arguments(description: str, names: list[str]) -> Path:
    """The folder of evaluations, once it is known to hold all those named."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="what `make reproduce` wrote")
    folder = parser.parse_args().folder / "test"
    for name in names:
        if not (folder / name / "report.html").exists():
            parser.error(f"{folder / name} has no results. Run `make reproduce` first.")
    return folder


def read_samples(folder: Path) -> Samples:
    """Each also says how its model was trained."""
    training = {
        model.name: {
            "kind": model.kind + ("_plain" if model.settings.get("model.plain_rules") else ""),
            "trained_on": model.settings.get("data.name"),
            **{key: getattr(model, key) for key in ("train_seed", "parameters", "train_tokens")},
            "train_flops": model.train_flops,
        }
        for model in read_models(folder)
    }
    with (folder / "samples.jsonl").open() as lines:
        return [sample | training[sample["model"]] for sample in map(json.loads, lines)]


def chosen(samples: Samples, **wanted: object) -> Samples:
    return [sample for sample in samples if wanted.items() <= sample.items()]


def mean(samples: Samples, metric: str) -> Score:
    return _score(_by_seed_and_rule(samples, metric), SHARE)


def difference(first: Samples, second: Samples, metric: str) -> Score:
    """Paired by rule and by seed."""
    table = _by_seed_and_rule(first, metric) - _by_seed_and_rule(second, metric)
    return _score(table, DIFFERENCE_OF_SHARES)


def signed(found: Score) -> str:
    return f"{found.value:+.2f} ({found.low:+.2f} to {found.high:+.2f})"


def markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _score(table: np.ndarray, bounds: Bounds) -> Score:
    return score([table], range(table.shape[1]), bounds)


def _by_seed_and_rule(samples: Samples, metric: str) -> np.ndarray:
    values: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        values[sample["train_seed"]][sample["rule"]].append(sample[metric])
    runs = (values[seed] for seed in sorted(values))
    return np.array([[fmean(run[rule]) for rule in sorted(run)] for run in runs])
