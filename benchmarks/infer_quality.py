"""Count how often `infer`'s first rule makes no mistake, beside its peers and without its model.

    pip install tdda grex vega-datasets Faker
    python benchmarks/infer_quality.py [TASKS.jsonl ...]

A task is solved if the rule matches all of its `accept` and none of its `reject`. Only `infer` can
use the counterexamples. A language model wrote and labelled everyday_sets.jsonl.
"""

import csv
import json
import re
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from random import Random
from types import SimpleNamespace

from common import EVERYDAY_SETS, read_tasks
from faker import Faker
from grex import RegExpBuilder
from tdda.rexpy import extract

from reanalogy import infer
from reanalogy.corpus import load_corpus
from reanalogy.induction.inferring import infer_rules
from reanalogy.rules import Rule, distinct_facts
from reanalogy.scoring import template
from reanalogy.scoring.negatives import PRINTABLE, near_misses
from reanalogy.utils.terminal import table

OUTLIERS = ["N/A", "unknown", "-", "NULL", "?", "#REF!", "n/a", "column_name", "TBD", "(blank)"]
FAKER_FIELDS = {
    "en_US": """aba ascii_email basic_phone_number bban building_number city color_name company
        country country_calling_code country_code credit_card_expire credit_card_number
        credit_card_provider currency_code day_of_week doi domain_name ean13 ein file_extension
        file_name file_path first_name hex_color hostname http_method http_status_code iban ipv4
        ipv6 isbn10 isbn13 job language_code last_name latitude license_plate locale mac_address md5
        mime_type month_name name passport_number phone_number port_number prefix pricetag pybool
        pyfloat pyint rgb_color rgb_css_color secondary_address sentence slug ssn state state_abbr
        street_address swift timezone uri url user_name uuid4 vin word zipcode zipcode_plus4""",
    **dict.fromkeys(
        ["de_DE", "en_GB", "fr_FR", "ja_JP", "nl_NL", "pt_BR", "ru_RU"],
        "city first_name license_plate phone_number postcode ssn",
    ),
}


def columns(*, second: bool) -> dict[str, list[str]]:
    """Return columns by name. A third of the tables and fields make up the second sample."""
    every = dict([*_vega_columns(), *_faker_columns()])
    return {
        name: values
        for name, values in every.items()
        if (zlib.crc32(name.partition(":")[0].encode()) % 3 == 0) == second and len(values) >= 70
    }


def column_tasks(found: dict[str, list[str]], n_shown: int) -> list[dict]:
    """Accept 20 other rows. Reject five typos and five foreign values, of shapes no row has."""
    tasks = []
    for name, values in found.items():
        rng = Random(f"{name} {n_shown}")
        rows, shapes = rng.sample(values, n_shown + 20), set(map(_shape, values))
        typos = [_typo(rng.choice(values), rng) for _ in range(100)]
        foreign = [rng.choice(other) for other in rng.choices(list(found.values()), k=100)]
        wrong = [[t for t in texts if _shape(t) not in shapes][:5] for texts in (typos, foreign)]
        shown = {"name": name, "facts": rows[:n_shown], "not": []}
        tasks.append({**shown, "accept": rows[n_shown:], "reject": wrong[0] + wrong[1]})
    return tasks


def regex_tasks(n: int, *, second: bool) -> list[dict]:
    """Make tasks of real regexes: ten draws and ten near misses to show, and as many to score."""
    tasks = []
    for pattern in load_corpus("wild").split("test" if second else "val"):
        rule, rng = Rule(pattern), Random(pattern)
        facts = distinct_facts(rule, 20, rng)
        misses = near_misses(rule, facts[:10], 10, rng) + near_misses(rule, facts[10:], 10, rng)
        if len(facts) == len(misses) == 20:
            shown = {"name": pattern, "facts": facts[:10], "not": misses[:10]}
            tasks.append({**shown, "accept": facts[10:], "reject": misses[10:]})
        if len(tasks) == n:
            break
    return tasks


def _vega_columns() -> Iterator[tuple[str, list[str]]]:
    folder = Path(find_spec("vega_datasets").origin).with_name("_data")
    for path in sorted(folder.iterdir()):
        text = path.read_text("utf-8")
        if path.suffix == ".csv":
            rows = list(csv.DictReader(text.splitlines()))
        else:
            rows = json.loads(text, parse_float=str, parse_int=str)
        for key in list(rows[0])[:9]:  # one table has over twenty columns of the same kind
            yield f"{path.stem}:{key}", [row[key] for row in rows if row.get(key)]


def _faker_columns() -> Iterator[tuple[str, list[str]]]:
    for locale, fields in FAKER_FIELDS.items():
        fake = Faker(locale)
        for field in fields.split():
            fake.seed_instance(0)
            yield f"{locale} {field}", [str(getattr(fake, field)()) for _ in range(1000)]


def _typo(text: str, rng: Random) -> str:
    """Return the text with one character dropped, doubled or replaced."""
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", text[at] * 2, rng.choice(PRINTABLE)]) + text[at + 1 :]


def _shape(text: str) -> str:
    """Replace each digit with 0, and each word with a."""
    return re.sub(r"\d", "0", re.sub(r"[^\W\d_]+", "a", text))


def ours(facts: list[str], unwanted: list[str]) -> str:
    return infer(facts, counterexamples=unwanted, n=1)[0].pattern


def search_alone(facts: list[str], unwanted: list[str]) -> str:
    no_model = SimpleNamespace(propose=lambda prompts, _: [{} for _ in prompts])
    return infer_rules(no_model, [(tuple(facts), tuple(unwanted))])[0][0].pattern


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
