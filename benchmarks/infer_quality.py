"""Count how often `infer`'s first rule makes no mistake, beside its peers and without its model.

    pip install tdda grex vega-datasets Faker
    python benchmarks/infer_quality.py [TASKS.jsonl ...]

A task is solved if the rule matches all of its `accept` and none of its `reject`. Only `infer` can
use the counterexamples. A language model wrote and labelled everyday_sets.jsonl.
"""

import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random

from grex import RegExpBuilder
from infer_tasks import EVERYDAY_SETS, column_tasks, columns, read_tasks, regex_tasks
from tdda.rexpy import extract

from reanalogy import infer
from reanalogy.induction.inferring import infer_rules
from reanalogy.scoring import template
from reanalogy.utils.terminal import table

OUTLIERS = ["N/A", "unknown", "-", "NULL", "?", "#REF!", "n/a", "column_name", "TBD", "(blank)"]


class NoModel:
    def propose(self, prompts: Sequence[object], drafts: Sequence[object]) -> list[dict]:
        return [{} for _ in prompts]


def ours(facts: list[str], unwanted: list[str]) -> str:
    return infer(facts, counterexamples=unwanted, n=1)[0].pattern


def search_alone(facts: list[str], unwanted: list[str]) -> str:
    return infer_rules(NoModel(), [(tuple(facts), tuple(unwanted))])[0][0].pattern


def grex(facts: list[str], _: list[str]) -> str:
    """Ask for classes, since by default grex matches the examples alone."""
    builder = RegExpBuilder.from_test_cases(facts).with_conversion_of_digits()
    return builder.with_conversion_of_words().with_conversion_of_repetitions().build()


METHODS: dict[str, Callable[[list[str], list[str]], str]] = {
    "infer": ours,
    "without the model": search_alone,
    "template": lambda facts, _: template(facts),
    "rexpy": lambda facts, _: "|".join(extract(facts, seed=0)),
    "grex": grex,
}


def is_solved(task: dict, pattern: str) -> bool:
    accepts = all(re.fullmatch(pattern, text) for text in task["accept"])
    return accepts and not any(re.fullmatch(pattern, text) for text in task["reject"])


def task_sets() -> Iterator[tuple[str, list[dict]]]:
    for path in [*sys.argv[1:], EVERYDAY_SETS]:
        yield Path(path).stem, read_tasks(path)
    for second, name in ((False, "first sample"), (True, "second sample")):
        found = columns(second=second)
        yield f"columns from 5, {name}", column_tasks(found, 5)
        yield f"columns from 50, {name}", column_tasks(found, 50)
        yield f"regexes, {name}", regex_tasks(200, second=second)


def row(name: str, tasks: list[dict]) -> list[str]:
    answers = {key: [run(t["facts"], t["not"]) for t in tasks] for key, run in METHODS.items()}
    solved = [sum(map(is_solved, tasks, patterns)) for patterns in answers.values()]
    naming = sum(pattern.startswith("(?!") for pattern in answers["infer"])
    return [name, str(len(tasks)), *(f"{n} ({n / len(tasks):.0%})" for n in [*solved, naming])]


def outlier_trials(tasks: list[dict]) -> Iterator[bool]:
    """Add an outlier to each task, and yield whether it is listed and leaves the rule unchanged."""
    for task in tasks:
        rng, clean = Random(task["name"]), task["facts"]
        before = ours(clean, [])
        if unfit := [odd for odd in OUTLIERS if not re.fullmatch(before, odd)]:
            dirty = list(clean)
            dirty.insert(rng.randrange(len(clean)), odd := rng.choice(unfit))
            rule, wanted = (infer(values, n=1, outliers=True)[0] for values in (dirty, clean))
            yield rule.pattern == wanted.pattern and odd in rule.outliers


def main() -> None:
    warnings.simplefilter("ignore", FutureWarning)  # of `[[` in rexpy's patterns
    rows = [row(name, tasks) for name, tasks in task_sets()]
    print(table([["tasks", "n", *METHODS, "infer names counterexamples"], *rows]), end="\n\n")
    tasks = [task for second in (False, True) for task in column_tasks(columns(second=second), 50)]
    found = list(outlier_trials(tasks))
    print(f"--outliers lists an added outlier and keeps the rule in {sum(found)} of {len(found)}.")


if __name__ == "__main__":
    main()
