"""How often the first rule of `infer` makes no mistake, beside its peers and without its model.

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
from infer_tasks import column_tasks, columns, read, regex_tasks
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


def rexpy(facts: list[str], _: list[str]) -> str:
    return "|".join(extract(facts, seed=0))


def grex(facts: list[str], _: list[str]) -> str:
    """With classes, since by default it matches the examples alone."""
    builder = RegExpBuilder.from_test_cases(facts).with_conversion_of_digits()
    return builder.with_conversion_of_words().with_conversion_of_repetitions().build()


METHODS: dict[str, Callable[[list[str], list[str]], str]] = {
    "infer": ours,
    "without the model": search_alone,
    "template": lambda facts, _: template(facts),
    "rexpy": rexpy,
    "grex": grex,
}


def is_solved(task: dict, pattern: str) -> bool:
    return all(verdicts(pattern, task["accept"])) and not any(verdicts(pattern, task["reject"]))


def verdicts(pattern: str, texts: Sequence[str]) -> list[bool]:
    return [bool(re.fullmatch(pattern, text)) for text in texts]


def task_sets() -> Iterator[tuple[str, list[dict]]]:
    for path in [*map(Path, sys.argv[1:]), Path(__file__).with_name("everyday_sets.jsonl")]:
        yield path.stem, read(path)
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


def outlier_trials(tasks: list[dict]) -> Iterator[tuple[bool, bool]]:
    """Whether an added outlier leaves the verdicts alone, and whether `outliers` takes it out."""
    for task in tasks:
        rng, clean, probes = Random(task["name"]), task["facts"], task["accept"] + task["reject"]
        before = ours(clean, [])
        # A word among words is no outlier.
        if unfit := [odd for odd in OUTLIERS if not re.fullmatch(before, odd)]:
            dirty = list(clean)
            dirty.insert(rng.randrange(len(clean)), odd := rng.choice(unfit))
            probes = [probe for probe in probes if probe != odd]
            rule, wanted = (infer(values, n=1, outliers=True)[0] for values in (dirty, clean))
            yield (
                verdicts(ours(dirty, []), probes) == verdicts(before, probes),
                rule.pattern == wanted.pattern and odd in rule.outliers,
            )


def main() -> None:
    warnings.simplefilter("ignore", FutureWarning)  # of `[[` in rexpy's patterns
    rows = [row(name, tasks) for name, tasks in task_sets()]
    print(table([["tasks", "n", *METHODS, "infer names counterexamples"], *rows]), end="\n\n")
    tasks = [task for second in (False, True) for task in column_tasks(columns(second=second), 50)]
    same, listed = zip(*outlier_trials(tasks), strict=True)
    print(
        f"One outlier in each of {len(same)} columns: no verdict changes in {sum(same)},"
        f" and --outliers lists it and gives the clean column's rule in {sum(listed)}."
    )


if __name__ == "__main__":
    main()
