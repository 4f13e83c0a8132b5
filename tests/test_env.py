"""`reanalogy.env`: tasks, scores and rewards for other people's trainers."""

import json
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from random import Random
from statistics import fmean
from types import SimpleNamespace

import hostile
import pandas as pd
import pytest

from reanalogy import Rule
from reanalogy.corpus import Corpus
from reanalogy.corpus.building import split_of
from reanalogy.env import reward, score, tasks
from reanalogy.errors import UserError
from reanalogy.scoring.baselines import charset, mutate


@pytest.fixture(scope="module")
def corpus(patterns):
    return Corpus("mine", "python", tuple(patterns[:60]), (), tuple(patterns[60:70]))


@pytest.fixture(scope="module")
def rows(corpus):
    return list(tasks(corpus, n=30))


def rewards(completions, rows):
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    return reward(completions, prompts=None, trainer_state=object(), **columns)


def listing(facts):
    return "|".join(map(re.escape, facts))


@pytest.mark.parametrize(("goal", "metric"), [("rule", "rule_score"), ("fact", "novel_fact_score")])
def test_the_answer_earns_full_marks(corpus, goal, metric):
    rows = list(tasks(corpus, n=20, n_facts=3, goal=goal))
    assert rows == json.loads(json.dumps(rows))
    assert all(len(row["facts"]) == 3 for row in rows)
    assert [score(row["answer"], row)[metric] for row in rows] == [1] * 20
    assert rewards([row["answer"] for row in rows], rows) == [1] * 20


def test_another_spelling_of_the_rule_earns_full_marks(rows):
    assert set(rewards([f"<answer>^(?:{row['rule']})$</answer>" for row in rows], rows)) == {1}


@pytest.mark.parametrize(
    "strategy",
    [
        lambda facts: ".*",
        lambda facts: re.escape(facts[0]),
        listing,
        charset,
        lambda facts: f"{listing(facts * 4)}|{charset(facts)}",
        lambda facts: rf"{re.escape(mutate(facts, Random(0)))}|(?=({charset(facts)}))\1",
    ],
)
def test_cheap_rules_earn_little(rows, strategy):
    replies = [f"<answer>{strategy(row['facts'])}</answer>" for row in rows]
    assert fmean(rewards(replies, rows)) < 0.05


def test_a_copied_fact_earns_nothing(corpus):
    rows = list(tasks(corpus, n=5, goal="fact"))
    assert rewards([json.dumps(row["facts"][0]) for row in rows], rows) == [0] * 5


def test_rules_return_with_new_facts_and_a_seed_decides_them(corpus):
    once, more = list(tasks(corpus)), list(tasks(corpus, n=150))
    assert more[: len(once)] == once != list(tasks(corpus, seed=1))
    assert len({row["prompt"] for row in more}) == 150 > len({row["rule"] for row in more})


def test_training_tasks_hold_no_rule_that_a_benchmark_could(corpus):
    reserved = {pattern for pattern in corpus.train if split_of(Rule(pattern)) == "test"}
    assert reserved
    assert {row["rule"] for row in tasks(corpus)} == set(corpus.train) - reserved
    assert {row["rule"] for row in tasks(corpus, split="test")} == set(corpus.test)


def test_bad_arguments_are_explained(corpus, rows):
    for wrong, message in [
        ({"source": "reanalogy_v1", "split": "train"}, "only for testing"),
        ({"source": "pipy"}, "no corpus 'pipy'"),
        ({"split": "val", "n": 3}, "no usable rule"),
        ({"n_facts": 13}, "n_facts=13"),
        ({"goal": "iil"}, "goal=iil"),
        ({"n": -1}, "n=-1"),
    ]:
        with pytest.raises(UserError, match=message):
            list(tasks(**{"source": corpus} | wrong))
    with pytest.raises(UserError, match=r"lacks goal, .*near_misses"):
        reward(["a"], answer=[rows[0]["answer"]])


def test_columns_are_read_by_position_and_misshapen_ones_are_refused(rows):
    shuffled = pd.DataFrame(rows).sample(frac=1, random_state=0)
    assert set(reward(list(shuffled["answer"]), **shuffled)) == {1}
    with pytest.raises(UserError, match="same length"):
        reward([rows[0]["answer"]], **rows[0])
    with pytest.raises(UserError, match="list of strings"):  # as after a CSV file
        score("", rows[0] | {"facts": str(rows[0]["facts"])})


def test_only_the_models_last_words_count(rows):
    row, wrong = rows[0], "<answer>x</answer>"
    said = {"role": "assistant", "content": row["answer"]}
    parts = [{"type": "text", "text": row["answer"]}, {"type": "image"}]
    right = [
        said,
        [said],
        [row["answer"]],
        SimpleNamespace(content=row["answer"]),
        [said | {"content": wrong}, said, {"role": "tool", "content": wrong}],
        [said | {"content": parts}],
        f"<think>{wrong}</think>{row['answer']}",
    ]
    unanswered = [
        *(None, [], 7, "", [said | {"content": None}], [said | {"role": "user"}]),
        *([{"role": "assistant", "tool_calls": []}], f"<think>{row['answer']}"),
    ]
    assert [score(each, row)["rule_score"] for each in right] == [1] * len(right)
    assert [score(each, row)["rule_score"] for each in unanswered] == [0] * len(unanswered)


@pytest.mark.parametrize(
    "slow",
    [r"(.*)*($\w+)+\1|.*", r"(?i:[\u0100-\uffff])?" * 100 + ".*", "[Ā-\\\uffff]?" * 100 + ".*"],
    ids=range(3),
)
def test_a_slow_rule_runs_out_of_steps_and_earns_nothing(slow):
    (row,) = tasks(Corpus("long", "python", (), (), (r"\w{30}\d",)), split="test")
    scores = score(f"<answer>{slow}</answer>", row)
    assert (scores["timed_out"], scores["rule_score"]) == (1, 0)
    assert score(row["answer"], row)["timed_out"] == 0


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 200), marks=pytest.mark.slow)])
def test_hostile_completions_get_scores(corpus, rows, seeds):
    of_fact = next(tasks(corpus, goal="fact"))
    for seed in seeds:
        completion, row = hostile.completion(seed), rows[seed % len(rows)]
        values = [*score(completion, row).values(), *rewards([completion] * 2, [row, of_fact])]
        assert all(0 <= value <= 1 for value in values), seed


def test_threads_get_the_same_scores_and_leave_warnings_on(rows):
    replies = [rf"<answer>([[a-z]+.?)+\d*{'.?' * at}</answer>" for at in range(len(rows))]
    filters = list(warnings.filters)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(score, replies, rows)) == list(map(score, replies, rows))
    assert warnings.filters == filters
