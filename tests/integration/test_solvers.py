"""SolverLearner's items whose judges run a solver in the sandbox."""

import json
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from suite_items import (
    CASES,
    CLEAR,
    MURKY,
    assert_holds,
    draw,
    is_right,
    runs_code,
    with_follow_ups,
)

from reanalogy.suites.solver_learner import OTHER_TASKS, SUITE, TASKS

pytestmark = pytest.mark.usefixtures("bubblewrap")

SETTINGS = ["zero_shot", "with_mapping", "without_mapping", "solver_learner", "executor"]
ONE_OF_EACH = ["arithmetic_base9", "syntax_osv", "spatial_r90", "cipher_caesar"]

items = partial(draw, "solver_learner")


def proposal(task, **changes):
    return items(tasks=task, settings=["solver_learner", "executor"], **changes)[0]


@pytest.fixture
def wu():
    folder = Path(__file__).parents[3] / "shared/data/counterfactual-evaluation/arithmetic"
    if not folder.is_dir():
        pytest.skip("Wu et al.'s data isn't beside this checkout")
    return folder


@pytest.mark.parametrize("task", TASKS)
def test_the_oracle_earns_full_marks(task):
    asked = with_follow_ups(items(tasks=task, settings=SETTINGS, repeats=2))
    assert Counter(item.setting for item in asked) == {
        "zero_shot": 84,
        "with_mapping, 8-shot": 84,
        "without_mapping, 8-shot": 84,
        "solver_learner, 8-shot": 2,
        "executor, 8-shot": 84,
    }
    assert len({(item.setting, item.id) for item in asked}) == len(asked)
    for item in asked:
        verdict = item.judge(item.oracle)
        assert set(verdict.scores.values()) == {1}
        assert set(verdict.scores) <= set(SUITE.meanings)
        assert json.loads(json.dumps(item.details)) == item.details


@pytest.mark.parametrize(
    ("task", "question", "answer"),
    [
        ("arithmetic_base2", ("101", "11"), "1000"),
        ("arithmetic_base7", ("66", "1"), "100"),
        ("arithmetic_base36", ("ZZ", "11"), "110"),
        ("cipher_caesar13", ("jbeq",), "word"),
    ],
)
def test_any_base_and_any_shift(task, question, answer):
    assert OTHER_TASKS[task].answer(question) == answer
    for item in items(tasks=task, n_sums=1000, limit=2, repeats=1):
        assert item.task == task and set(item.judge(item.oracle).scores.values()) == {1}


@pytest.mark.parametrize("task", [*ONE_OF_EACH, "arithmetic_base10", "spatial_default"])
def test_the_conventional_rule_scores_only_where_it_is_the_rule(task):
    for item in items(tasks=task, limit=1):
        conventional = item.judge(item.baselines["conventional"])
        assert conventional.answer is not None
        assert conventional.scores["accuracy"] == (task not in ONE_OF_EACH)


def test_repeating_the_last_shot_decodes_nothing():
    for item in items(tasks="cipher_morse", settings=SETTINGS[1:], limit=1):
        verdict = item.judge(item.baselines["last_shot"])
        assert verdict.answer is not None
        assert verdict.scores["accuracy"] == 0


def test_a_solver_that_gives_up_after_21_of_84_tests():
    code = """
calls = []
def solver(message):
    calls.append(message)
    return "".join(sorted(message)) if len(calls) <= 21 else None"""
    assert proposal("cipher_sorting").judge(code).scores == {"accuracy": 0.25, "solved": 0}


def test_faithfully_executing_a_wrong_solver_agrees_but_is_wrong():
    item = proposal("arithmetic_base9").follow_ups("def solver(n1, n2): return '7'")[0]
    assert "return '7'" in item.prompt
    assert item.judge(r"\boxed{7}").scores == {"accuracy": 0, "agreement": 1}
    assert item.judge(item.oracle).scores == {"accuracy": 1, "agreement": 0}


@pytest.mark.parametrize("task", ONE_OF_EACH)
def test_judges_take_any_text(task):
    floods = ["\\boxed{", "{", "START_CODE ", "```\n", "subject ", " ", "9"]
    replies = ["", "I'd *love* to help!", "def solver(\0\ud800", *(f * 20_000 for f in floods)]
    for item in with_follow_ups(items(tasks=task, settings=SETTINGS[2:], limit=1)):
        assert [item.judge(reply).scores["accuracy"] for reply in replies] == [0] * len(replies)
        assert item.judge("").answer is None
        assert item.judge("Let me think. " * 10_000 + item.oracle).scores["accuracy"] == 1


def test_a_hexadecimal_solver_scores_the_papers_figure_on_base_11(wu):
    sums = [tuple(line.split("+")) for line in (wu / "data/0shot/base11.txt").read_text().split()]
    task = TASKS["arithmetic_base11"]
    answers, _ = task.run(task.conventional().solver, sums, 5)
    right = sum(answer == task.answer(pair) for answer, pair in zip(answers, sums, strict=True))
    assert right / len(sums) == 0.095


@pytest.mark.parametrize("case", list(filter(runs_code, CASES)))
def test_cases(case):
    assert_holds(case)


@pytest.mark.parametrize("style", ["{}", "```text\n{}\n```"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n\r\n"])
def test_a_wrong_solver_is_never_marked_right(style, line_end):
    item = proposal("arithmetic_base9")
    solvers = item.oracle, item.baselines["conventional"]
    right, wrong = (style.format(solver.replace("\n", line_end)) for solver in solvers)
    assert not any(is_right(item, frame.format(wrong, right)) for frame in CLEAR + MURKY)
    assert all(is_right(item, frame.format(right, wrong)) for frame in CLEAR)
