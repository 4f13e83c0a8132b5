"""Symbolic induction (Chen, Sætre and Miyao): three tasks, each under five experiments."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, product
from pathlib import Path
from random import Random
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from reanalogy.settings import Settings
from reanalogy.suites.suite import Distinct, Item, Suite
from reanalogy.suites.symbolic import prompts
from reanalogy.suites.symbolic.grouping import POLYGONS, RULES, Grouping
from reanalogy.suites.symbolic.judging import judge
from reanalogy.suites.symbolic.mapping import SHIFT, Mapping, permutation, usable_sentences
from reanalogy.suites.symbolic.ordering import RANKS, REPEATS, Ordering
from reanalogy.suites.symbolic.paper import PAPER, PLOTS
from reanalogy.suites.symbolic.problem import CHECKS, ERRORS, Experiment, Problem, Puzzle, pose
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


class _Setting(NamedTuple):
    task: str
    experiment: Experiment
    chain_of_thought: bool
    shots: int
    errors: int
    polygons: int
    shift: bool

    @property
    def name(self) -> str:
        studied = {
            f"{self.errors} errors": self.errors != ERRORS,
            f"{self.polygons} polygons": self.polygons != POLYGONS,
            "chain of thought": self.chain_of_thought,
            "shift": self.shift,
        }
        return ", ".join([f"{self.shots}-shot", *(name for name in studied if studied[name])])


def _items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    sentences = []
    if "mapping" in options.tasks:
        n_letters = max(ERRORS, *options.errors)
        sentences = usable_sentences(options.sentences, max(options.shots) + 1, n_letters)
    decks = {
        draw: Random(stable_seed(seed, draw)).sample(sentences, len(sentences))
        for draw in options.seeds
    }
    # A corrupted item and a clean one from each seed in turn, so that any prefix is balanced.
    evens = range(0, options.n_items, 2)
    ids = list(islice(((draw, i) for n in evens for draw in decks for i in (n, n + 1)), limit))
    for task, experiment in product(options.tasks, options.experiments):
        for values in product(
            options.chain_of_thought if experiment == "application" else [False],
            options.shots,
            options.errors if experiment in CHECKS else [ERRORS],
            options.polygons if task == "grouping" else [POLYGONS],
            [task == "mapping" and options.cipher == "shift"],
        ):
            setting = _Setting(task, experiment, *values)
            yield from (_item(setting, decks[draw], seed, draw, index) for draw, index in ids)


def _item(setting: _Setting, deck: Sequence[str], seed: int, draw: int, index: int) -> Item:
    """Build item `index` of the paper's seed `draw`. It doesn't depend on any other item."""

    def problem(slot: int, errors: int, polygons: int) -> Problem:
        # Slot 0 is the question, and the rest are shots. The puzzle is the same in every setting.
        rng = Random(stable_seed(seed, draw, setting.task, index, slot))
        puzzle: Puzzle
        if setting.task == "grouping":
            puzzle = Grouping(rng, polygons)
        elif setting.task == "ordering":
            puzzle = Ordering(rng)
        else:
            rules = SHIFT if setting.shift else permutation(rng)
            puzzle = Mapping(rules, deck[(index + slot) % len(deck)])
        return pose(setting.experiment, puzzle, errors, rng)

    question = problem(0, 0 if index % 2 else setting.errors, setting.polygons)
    # The studies change only the question. The shots' answers say nothing about its answer.
    rng = Random(stable_seed(seed, draw, index // 2))
    shot_errors = [n for _ in range(setting.shots) for n in rng.sample([0, ERRORS], 2)]
    shots = [problem(n + 1, shot_errors[n], POLYGONS) for n in range(setting.shots)]
    return Item(
        task=f"{setting.task}/{setting.experiment}",
        setting=setting.name,
        id=f"{draw}-{index}",
        prompt=prompts.prompt(question, shots, setting.chain_of_thought),
        judge=partial(judge, question),
        oracle=prompts.solution(question, setting.chain_of_thought),
        baselines=prompts.baselines(question),
        details={"shown": question.shown, "needed": question.needed},
        cluster=question.puzzle.sentence if isinstance(question.puzzle, Mapping) else None,
    )


SUITE = Suite(
    options=Options,
    items=_items,
    meanings={
        "validation_accuracy": "Share of right answers to the yes-or-no question; chance is 0.5.",
        "partial_accuracy": "Parts corrected, over the parts that needed it plus any changed or "
        "added needlessly; only items with something to correct count.",
        "full_accuracy": "Share of those items with every part right and nothing spurious.",
    },
    paper=PAPER,
    plots=PLOTS,
)
