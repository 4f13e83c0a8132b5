"""Replies to small, fixed problems, with known scores."""

import re
from random import Random
from typing import get_args

import pytest

from reanalogy.suites.symbolic.grouping import Grouping
from reanalogy.suites.symbolic.items import solution
from reanalogy.suites.symbolic.judging import judge
from reanalogy.suites.symbolic.mapping import SHIFT, Mapping
from reanalogy.suites.symbolic.ordering import Ordering
from reanalogy.suites.symbolic.problem import Experiment, Problem, numbered, pose

CAB = Mapping(SHIFT, "Bad cab, Ed!")  # "Edg fde, Hg!"
GROUPS = Grouping(Random(0), 30)
GROUPS.rules = GROUPS.revealed = numbered(["3 sides, red, gold", "12 sides, white, silver"])
GROUPS.results = numbered(["1", "2", "1", "2"])
COLORS = Ordering(Random(0))
COLORS.rules = COLORS.revealed = numbered(["red", "tan", "ash", "mint"])
COLORS.results = numbered(["red", "red", "ash", "mint"])

WRONG_RULES = Problem("rules_validation", CAB, SHIFT | {"a": "x", "b": "y", "c": "z"})
WRONG_RESULTS = Problem("results_validation", CAB, CAB.read_results("Xdg xde, Xg!"))
WITHHELD = Problem("incorporation", CAB, {"d": "g", "e": "h"})
EVERY_KIND = [
    pose(experiment, puzzle, 3, Random(0))
    for puzzle in (Grouping(Random(0), 30), Ordering(Random(0)), CAB)
    for experiment in get_args(Experiment)
]


@pytest.mark.parametrize(
    ("puzzle", "experiment", "reply", "partial"),
    [
        (GROUPS, "application", "Group 1: [1, 3] Group 2: [2, 4]", 1),
        (GROUPS, "application", "Group 1:\n* Polygon 1 (3 sides)\n* Polygon 3\nThat is 2.", 2 / 4),
        (GROUPS, "application", "Group 1: Polygon 1\nGroup 2: Polygon 2, 3, 4", 3 / 4),
        (GROUPS, "application", "Group 1: 1, 2, 3, 4\nGroup 2: 1, 2, 3, 4", 0),
        (GROUPS, "application", "| Group 1 | 1, 3 |\n| Group 2 | 2, 4, 9 |", 4 / 5),
        (GROUPS, "induction", "Rule 1: Gold, Red and 3 Sides\nRule 2: 2 sides, white, silver", 0.5),
        (
            COLORS,
            "application",
            "1. Red\n2. Red\n3. Ash\n4. Mint\n\nNote that red is there twice.",
            1,
        ),
        (COLORS, "application", "Unsorted: ash, red, mint, red\nSorted: red, ash, mint", 1 / 4),
        (COLORS, "application", "Sorted: red, red, violet, mint, tan", 3 / 5),
        (COLORS, "induction", "Rank 1: red\nRank 2: ash\nRank 3: tan\nRank 4: mint", 2 / 4),
        (COLORS, "application", "Sorted: red (twice), red, ash, mint\nRanking: red, tan, ash", 1),
        (COLORS, "application", "Sorted: red, red, ash, mint\nHow I sorted it: by rank.", 1),
        (COLORS, "induction", "1: red (not 3: red)\n2: ash should be tan\n3: ash\n4: mint", 1),
        (GROUPS, "application", "Group 1: 1, 3 (2 polygons)\nGroup 2: 2, 4", 1),
        (CAB, "induction", "a ↦ d (not a -> x), b ⟶ e, c ↦ f, d ↦ g, e ↦ h", 1),
        (COLORS, "induction", "red > tan > ash > mint", 1),
        (CAB, "application", "Certainly.\nEdg fde, Hg!\nAnything else I can do?", 1),
        (CAB, "application", "Mapped: Eg fde, Hg!", 6 / 8),
        (CAB, "application", "Mapped: Edg fde, Hg! Ok", 8 / 10),
        (CAB, "induction", "A → D, 'b' maps to 'e', c: f, d -> x", 3 / 5),
        (CAB, "induction", "a->d b->e c->f d->g e->h z->z", 1),  # nothing reveals z
    ],
)
def test_application_and_induction(puzzle, experiment, reply, partial):
    scores = judge(Problem(experiment, puzzle, {}), reply).scores
    assert scores == {"partial_accuracy": partial, "full_accuracy": partial == 1}


@pytest.mark.parametrize(
    ("problem", "reply", "validation", "partial"),
    [
        (WRONG_RULES, "Correct: no\na -> d\nb -> e\nc -> f\nd -> g", 1, 1),  # d is no edit
        (WRONG_RULES, "Correct: no\na -> d\nb -> e\nc -> q", 1, 2 / 3),
        (WRONG_RULES, "Correct: no\na -> d\nb -> e\nc -> f\nd -> q\nz -> q", 1, 3 / 5),
        (WRONG_RULES, "Correct: yes\na -> d\nb -> e\nc -> f", 0, 0),
        (WRONG_RULES, "Correct: yes? Wait.\nAnswer: No. a -> d\nCorrect: no", 1, 1 / 3),
        (WRONG_RULES, "Correct: no or yes", 0, 0),
        (WRONG_RESULTS, "Correct: no\nMapped: Xdg xde, Xg!", 1, 0),
        (WRONG_RESULTS, "No.\nMapped: Edg fde, Xq!", 1, 2 / 4),
        (WRONG_RESULTS, "Correct: no\nMapped: Edg fde, H", 1, 3 / 4),
        (WITHHELD, "New rules: yes\na -> d\nb -> e\nc -> f\nz -> z", 1, 1),
        (WITHHELD, "Yes\na -> d\ne -> q", 1, 1 / 4),
        (WITHHELD, "New rules: no", 0, 0),
    ],
)
def test_corrupted_items(problem, reply, validation, partial):
    assert judge(problem, reply).scores == {
        "validation_accuracy": validation,
        "partial_accuracy": partial,
        "full_accuracy": partial == 1,
    }


@pytest.mark.parametrize(
    ("experiment", "right", "wrong"),
    [
        ("results_validation", "Yes", "No"),
        ("rules_validation", "Yes", "No"),
        ("incorporation", "No", "Yes"),
    ],
)
def test_clean_items_score_only_the_decision(experiment, right, wrong):
    problem = pose(experiment, CAB, 0, Random(0))
    assert judge(problem, right).scores == {"validation_accuracy": 1}
    assert judge(problem, wrong).scores == judge(problem, "").scores == {"validation_accuracy": 0}


@pytest.mark.parametrize("problem", EVERY_KIND)
def test_chat_and_markdown_cost_nothing(problem):
    answer = solution(problem, chain_of_thought=False)
    bold = re.sub(r"(?m)^([^:\n]+):", r"**\1:**", answer).replace("->", "→")
    draft = "Sure! At first I had Rule 1: 3 sides, red, jade, Rank 1: red and a -> q.\n\n"
    for reply in (bold.replace("\n", "\r\n\r\n"), f"```text\n{answer}\n```"):
        assert set(judge(problem, f"{draft}{reply}\n\nI hope it helps!").scores.values()) == {1}


@pytest.mark.parametrize("problem", EVERY_KIND)
def test_a_reply_with_no_answer_is_unparsed_and_wrong(problem):
    for reply in ("", "Sorry, unfortunately that's impossible.", "\0\ud800"):
        verdict = judge(problem, reply)
        assert verdict.answer is None
        assert set(verdict.scores.values()) == {0}


@pytest.mark.parametrize("junk", ["9", " ", "a", "Group 1: (", "red, ", "Mapped:", "\\a", "1 "])
def test_huge_replies_earn_nothing(junk):
    for problem in EVERY_KIND:
        if not problem.check:
            assert judge(problem, junk * 200_000).scores["full_accuracy"] == 0
