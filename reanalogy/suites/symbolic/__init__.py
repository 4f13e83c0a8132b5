"""Symbolic induction (Chen, Sætre and Miyao): three tasks, each under five experiments."""

import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from random import Random
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from reanalogy.settings import Settings
from reanalogy.suites.data_files import read_figures
from reanalogy.suites.suite import Distinct, Item, Paper, Plot, Suite
from reanalogy.suites.symbolic.grouping import POLYGONS, RULES
from reanalogy.suites.symbolic.items import Setting, draw_item
from reanalogy.suites.symbolic.ordering import RANKS, REPEATS
from reanalogy.suites.symbolic.problem import CHECKS, ERRORS, Experiment
from reanalogy.suites.symbolic.sentences import usable_sentences
from reanalogy.utils.seeds import stable_seed


class Options(Settings):
    """conf/suite/symbolic.yaml explains each option and holds the defaults."""

    tasks: Distinct[Literal["grouping", "ordering", "mapping"]]
    experiments: Distinct[Experiment]
    shots: Distinct[Annotated[int, Field(ge=0, le=20)]]
    seeds: Distinct[int]
    n_items: Annotated[int, Field(ge=2, multiple_of=2)]
    cipher: Literal["permutation", "shift"]
    sentences: Path | None
    errors: Distinct[Annotated[int, Field(ge=2)]]  # a ranking can't be wrong in just one place
    polygons: Distinct[Annotated[int, Field(ge=RULES, le=1000)]]
    chain_of_thought: Distinct[bool]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if True in self.chain_of_thought and "application" not in self.experiments:
            raise ValueError(
                "chain_of_thought is for application only; add that to experiments, "
                "or set chain_of_thought=false"
            )
        # Mapping's room for errors depends on the sentences, so it is checked when they are read.
        in_rules = {"grouping": RULES, "ordering": RANKS}
        in_results = {"grouping": min(self.polygons), "ordering": RANKS - REPEATS}
        for task, experiment in product(in_rules, self.experiments):
            most = (in_results if experiment == "results_validation" else in_rules)[task]
            if task in self.tasks and experiment in CHECKS and max(self.errors) > most:
                raise ValueError(
                    f"{task}/{experiment} has room for {most} errors, not {max(self.errors)}; "
                    "lower errors, or leave out that task or experiment"
                )
        return self


def _items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    sentences = []
    if "mapping" in options.tasks:
        n_letters = max(ERRORS, *options.errors)
        sentences = usable_sentences(options.sentences, max(options.shots) + 1, n_letters)
    shuffled = {
        paper_seed: Random(stable_seed(seed, paper_seed)).sample(sentences, len(sentences))
        for paper_seed in options.seeds
    }
    # A corrupted item and a clean one from each seed in turn, so that any prefix is balanced.
    evens = range(0, options.n_items, 2)
    ids = list(islice(((s, i) for n in evens for s in options.seeds for i in (n, n + 1)), limit))
    for task, experiment in product(options.tasks, options.experiments):
        for values in product(
            options.chain_of_thought if experiment == "application" else [False],
            options.shots,
            options.errors if experiment in CHECKS else [ERRORS],
            options.polygons if task == "grouping" else [POLYGONS],
            [task == "mapping" and options.cipher == "shift"],
        ):
            setting = Setting(task, experiment, *values)
            for paper_seed, index in ids:
                yield draw_item(setting, shuffled[paper_seed], seed, paper_seed, index)


def _lines(unit: str, default: int, title: str) -> Plot:
    """Plot accuracy against the number of `unit`, which a setting's name omits at `default`."""
    count = re.compile(rf", (\d+) {unit}")

    def locate(model: str, task: str, setting: str, metric: str) -> tuple[str, int, str] | None:
        if metric not in ("partial_accuracy", "full_accuracy"):
            return None
        x = int(named[1]) if (named := count.search(setting)) else default
        return f"{task}, {metric}", x, f"{model}, {count.sub('', setting)}"

    return Plot(f"by_{unit}", title, unit, "accuracy", locate)


SUITE = Suite(
    options=Options,
    items=_items,
    meanings={
        "validation_accuracy": "Share of right answers to the yes-or-no question; chance is 0.5.",
        "partial_accuracy": "Parts corrected, over the parts that needed it plus any changed or "
        "added needlessly; only items with something to correct count.",
        "full_accuracy": "Share of those items with every part right and nothing spurious.",
    },
    paper=Paper(
        "Chen, Sætre and Miyao",
        "They have items and prompts of their own.",
        read_figures("symbolic/paper.csv"),
    ),
    plots=(
        _lines("errors", ERRORS, "More errors than the shots show, as in the paper's Figure 3"),
        _lines("polygons", POLYGONS, "More units, as in the paper's Figure 4"),
    ),
)
