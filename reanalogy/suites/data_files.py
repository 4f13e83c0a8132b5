"""Read the built-in suites' data files, by their path within this package."""

import csv
from importlib.resources import files
from typing import Any

import yaml

from reanalogy.suites.suite import Quoted

_FOLDER = files("reanalogy.suites")


def read_yaml(name: str) -> Any:
    return yaml.safe_load((_FOLDER / name).read_bytes())


def read_figures(name: str) -> list[Quoted]:
    """Read a paper's figures from a CSV file with a column for each metric."""
    header, *rows = csv.reader((_FOLDER / name).read_text("utf-8").splitlines())
    return [
        Quoted(model, task, settings, metric, float(value), source)
        for source, model, task, settings, *values in rows
        for metric, value in zip(header[4:], values, strict=True)
        if value
    ]
