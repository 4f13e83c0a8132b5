from pathlib import Path

import pytest

from reanalogy.scoring import Grid, make_episodes, sweep
from reanalogy.scoring.trial import Trial
from reanalogy.suites.reanalogy import _item

STORED_RUN = Path(__file__).parents[1] / "training/run_v1"


def item(pattern, method, dialect="python"):
    (episode,) = make_episodes([pattern], dialect, n_rules=1, seed=0)
    trial = Trial(episode, 3)
    return _item(trial, method, trial.baseline_replies())


@pytest.mark.parametrize(
    ("pattern", "dialect"),
    [
        (r"id-\d+", "python"),
        ('\n "\\w+\\\\ \n', "python"),
        ("`[a-z]+`", "python"),
        (r"é\d+", "python"),
        ("([a-z]{3})&(~(.*a.*))", "brics"),
    ],
)
def test_the_oracle_is_right_and_the_baselines_are_the_core_ones(pattern, dialect):
    direct, iil = (item(pattern, method, dialect) for method in ("direct", "iil"))
    assert direct.judge(direct.oracle).scores["novel_fact_score"] == 1
    scores = iil.judge(iil.oracle).scores
    assert scores["fact_score"] == scores["rule_score"] == scores["rule_exact"] == 1
    episodes = make_episodes([pattern], dialect, n_rules=1, seed=0)
    for sample in sweep(None, episodes, Grid(("direct",), (1,), (3,)), batch_size=1):
        asked = iil if sample.method in ("template", "charset") else direct
        assert asked.judge(asked.baselines[sample.method]).scores == sample.scores


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ('I would say <answer>"no"</answer>, or rather <answer>"id-7"</answer>.', 1),
        ("<answer>id-7</answer>", 1),
        ("Try this:\n```\nid-7\n```", 1),
        ('"id-7"', 1),
        ("<answer> `id-7` </answer>", 1),
        ('<answer>["id-7"]</answer>', 1),
        ('<answer>\n```json\n{"string": "id-7"}\n```\n</answer>', 1),
        ("<answer>id-7</answer> stands between <answer> and </answer>.", 1),
        ("```\nid-7\n```\nIt starts with `id`.", 1),
        ('<answer>"id-7 "</answer>', 0),
        ('<answer>["id-7", "id-8"]</answer>', 0),
        (f"<answer>{'[' * 4000}</answer>", 0),
        (f"id-{'7' * 70}", 0),
        ('<answer>"\\ud800"</answer>', 0),
        ("<answer>" * 10_000, 0),
    ],
    ids=range(15),
)
def test_facts_are_read_from_replies(reply, score):
    assert item(r"id-\d+", "direct").judge(reply).scores["fact_score"] == score


def test_wrong_rules_earn_what_they_should():
    judge = item(r"id-\d+", "iil").judge
    anything = judge("The rule is `.*`.").scores
    assert (anything["rule_recall"], anything["rule_rejection"], anything["rule_score"]) == (
        1,
        0,
        0,
    )
    assert not any(judge("<answer>id-(</answer>").scores.values())
    assert judge("I\ndon't know").answer is None


def test_the_corpus_is_recorded_and_a_preset_yields_to_the_command_line(bench):
    bench.run("suite=reanalogy_paper", *bench.core[1:], "n_rules=2", "llm=oracle")
    assert {(row["corpus"], row["split"], row["n"]) for row in bench.rows()} == {
        ("file", "test", "2")
    }
    assert all(row["fingerprint"] for row in bench.rows())


def test_a_checkpoint_stands_in_the_same_table(bench):
    bench.run("llm=oracle", f"checkpoint={STORED_RUN}", "top_k=2")
    asked = [
        {
            (sample["task"], sample["id"], *sample["details"]["facts"])
            for sample in bench.samples(model)
        }
        for model in ("oracle", "regpt top-k 2")
    ]
    assert asked[0] == asked[1]
    assert bench.value("regpt top-k 2", "iil", "rule_score") < bench.value(
        "oracle", "iil", "rule_score"
    )
