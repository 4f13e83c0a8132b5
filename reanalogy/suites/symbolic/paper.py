"""The scores that the paper reports, and its plots."""

import re
from collections.abc import Iterator
from itertools import product

from reanalogy.suites.suite import Paper, Plot, Quoted
from reanalogy.suites.symbolic.grouping import POLYGONS
from reanalogy.suites.symbolic.problem import ERRORS

_METRICS = ("validation_accuracy", "partial_accuracy", "full_accuracy")
# By experiment, then by table, model and task: the metrics in percent, zero-shot then five-shot.
# Application and induction have no validation accuracy. None is a figure that we couldn't read.
_TABLES: dict[str, dict[tuple[int, str, str], tuple[float | None, ...]]] = {
    "application": {
        (2, "Davinci", "grouping"): (75.6, 10.0, 87.9, 24.0),
        (2, "Davinci", "ordering"): (36.7, 0.0, 29.6, 0.0),
        (2, "Davinci", "mapping"): (6.4, 0.0, 10.1, 0.0),
        (2, "GPT-3.5", "grouping"): (88.5, 23.7, 90.6, 33.4),
        (2, "GPT-3.5", "ordering"): (32.9, 0.0, 35.5, 0.0),
        (2, "GPT-3.5", "mapping"): (33.5, 6.3, 39.9, 10.1),
        (2, "GPT-4", "grouping"): (99.5, 95.3, 99.9, 98.8),
        (2, "GPT-4", "ordering"): (45.3, 24.4, 52.4, 28.9),
        (2, "GPT-4", "mapping"): (62.3, 30.6, 67.1, 47.3),
        (6, "Llama 2", "grouping"): (1.7, 0.0, 2.7, 0.0),
        (6, "Llama 2", "ordering"): (34.4, 0.0, 35.4, 0.0),
        (6, "Llama 2", "mapping"): (8.6, 0.0, 2.5, 0.0),
    },
    "induction": {
        (2, "Davinci", "grouping"): (23.5, 1.3, 85.4, 11.2),
        (2, "Davinci", "ordering"): (56.5, 39.7, 87.0, 82.1),
        (2, "Davinci", "mapping"): (33.0, 3.0, 90.4, 2.0),
        (2, "GPT-3.5", "grouping"): (88.6, 24.2, 91.4, 24.4),
        (2, "GPT-3.5", "ordering"): (54.5, 46.1, 93.6, 88.9),
        (2, "GPT-3.5", "mapping"): (68.4, 6.8, 89.0, 8.0),
        (2, "GPT-4", "grouping"): (95.5, 74.3, 99.9, 97.2),
        (2, "GPT-4", "ordering"): (95.4, 96.6, 97.5, 98.8),
        (2, "GPT-4", "mapping"): (49.4, 17.1, 93.8, 21.7),
        (6, "Llama 2", "grouping"): (12.6, 0.0, 24.3, 2.9),
        (6, "Llama 2", "ordering"): (38.9, 29.7, 59.4, 40.4),
        (6, "Llama 2", "mapping"): (8.3, 0.5, 89.8, 2.0),
    },
    "results_validation": {
        (3, "Davinci", "grouping"): (51.6, 28.4, 8.6, 52.0, 33.5, 15.9),
        (3, "Davinci", "ordering"): (96.0, 20.1, 2.8, 100, 79.3, 67.5),
        (3, "Davinci", "mapping"): (53.6, 1.5, 0.0, 59.0, 12.9, 2.5),
        (3, "GPT-3.5", "grouping"): (55.6, 27.3, 10.9, None, 28.2, 11.0),
        (3, "GPT-3.5", "ordering"): (96.0, 32.6, 9.3, None, 53.3, 25.9),
        (3, "GPT-3.5", "mapping"): (50.3, 0.1, 0.0, None, 5.4, 0.9),
        (3, "GPT-4", "grouping"): (82.1, 96.0, 13.1, 92.5, 93.2, 14.5),
        (3, "GPT-4", "ordering"): (100, 98.9, 93.7, 100, 98.7, 95.6),
        (3, "GPT-4", "mapping"): (61.2, 77.3, 8.9, 68.7, 80.4, 60.0),
        (7, "Llama 2", "grouping"): (58.0, 2.0, 0.0, 58.0, 23.5, 8.9),
        (7, "Llama 2", "ordering"): (52.3, 3.4, 0.0, 54.6, 12.7, 1.3),
        (7, "Llama 2", "mapping"): (48.7, 0.0, 0.0, 50.0, 0.8, 0.0),
    },
    "rules_validation": {
        (3, "Davinci", "grouping"): (50.8, 51.8, 7.8, 46.5, 66.5, 19.3),
        (3, "Davinci", "ordering"): (57.4, 82.1, 2.4, 68.2, 77.4, 39.2),
        (3, "Davinci", "mapping"): (50.3, 16.2, 11.8, 51.8, 59.7, 42.0),
        (3, "GPT-3.5", "grouping"): (51.3, 21.2, 3.9, 53.0, 29.1, 6.4),
        (3, "GPT-3.5", "ordering"): (94.5, 55.4, 34.6, 78.8, 78.3, 47.6),
        (3, "GPT-3.5", "mapping"): (51.2, 26.0, 22.0, 91.8, 39.9, 32.7),
        (3, "GPT-4", "grouping"): (67.6, 89.8, 52.2, 90.8, 93.5, 59.4),
        (3, "GPT-4", "ordering"): (100, 86.5, 80.3, 100, 97.4, 96.1),
        (3, "GPT-4", "mapping"): (50.7, 82.2, 54.6, 84.2, 95.5, 94.3),
        (7, "Llama 2", "grouping"): (49.3, 9.0, 0.0, 50.2, 28.9, 1.3),
        (7, "Llama 2", "ordering"): (49.3, 8.4, 0.0, 48.4, 0.0, 0.0),
        (7, "Llama 2", "mapping"): (50.3, 8.3, 3.4, 55.3, 15.8, 8.9),
    },
    "incorporation": {
        (4, "Davinci", "grouping"): (51.0, 30.1, 3.9, 52.0, 37.2, 5.8),
        (4, "Davinci", "ordering"): (49.2, 37.9, 0.5, 87.5, 26.1, 3.4),
        (4, "Davinci", "mapping"): (49.3, 49.0, 5.6, 49.3, 87.4, 34.5),
        (4, "GPT-3.5", "grouping"): (50.3, 33.4, 10.9, 54.8, 42.5, 16.9),
        (4, "GPT-3.5", "ordering"): (51.1, 33.3, 8.0, 66.0, 72.0, 39.1),
        (4, "GPT-3.5", "mapping"): (51.4, 78.7, 28.8, 52.0, 91.4, 55.2),
        (4, "GPT-4", "grouping"): (99.7, 96.1, 89.5, 99.5, 98.0, 94.6),
        (4, "GPT-4", "ordering"): (100, 96.2, 82.8, 100, 96.1, 89.9),
        (4, "GPT-4", "mapping"): (95.1, 94.4, 56.0, 97.2, 95.9, 62.3),
        (8, "Llama 2", "grouping"): (48.0, 2.7, 0.0, 50.6, 13.4, 0.0),
        (8, "Llama 2", "ordering"): (42.1, 4.4, 0.0, 42.1, 4.6, 0.0),
        (8, "Llama 2", "mapping"): (51.3, 8.5, 0.0, 51.3, 21.1, 7.7),
    },
}
# Table 5: GPT-4 on ordering/application with a chain of thought, for 1 to 5 shots.
_CHAIN_OF_THOUGHT = {
    "partial_accuracy": (82.6, 83.0, 84.6, 84.9, 85.0),
    "full_accuracy": (58.6, 57.7, 55.8, 62.2, 62.3),
}


def _figures() -> Iterator[Quoted]:
    for experiment, rows in _TABLES.items():
        for (table, model, task), row in rows.items():
            columns = product((0, 5), _METRICS[-len(row) // 2 :])
            cipher = ", shift" if task == "mapping" else ""  # a permutation is a harder task
            for (shots, metric), percent in zip(columns, row, strict=True):
                if percent is not None:
                    place = f"{task}/{experiment}", f"{shots}-shot{cipher}", metric
                    yield Quoted(model, *place, percent / 100, f"Table {table}")
    for metric, row in _CHAIN_OF_THOUGHT.items():
        for shots, percent in enumerate(row, start=1):
            place = "ordering/application", f"{shots}-shot, chain of thought", metric
            yield Quoted("GPT-4", *place, percent / 100, "Table 5")


def _lines(unit: str, default: int, title: str) -> Plot:
    """Plot accuracy against the number of `unit`, which a setting's name omits at `default`."""
    count = re.compile(rf", (\d+) {unit}")

    def locate(model: str, task: str, setting: str, metric: str) -> tuple[str, int, str] | None:
        if metric not in _METRICS[1:]:
            return None
        x = int(named[1]) if (named := count.search(setting)) else default
        return f"{task}, {metric}", x, f"{model}, {count.sub('', setting)}"

    return Plot(f"by_{unit}", title, unit, "accuracy", locate)


PAPER = Paper("Chen, Sætre and Miyao", "They have items and prompts of their own.", [*_figures()])
PLOTS = (
    _lines("errors", ERRORS, "More errors than the shots show, as in the paper's Figure 3"),
    _lines("polygons", POLYGONS, "More units, as in the paper's Figure 4"),
)
