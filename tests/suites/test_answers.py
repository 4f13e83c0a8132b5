"""Every suite's judge, on replies as models write them."""

import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from suite_items import CASES, CLEAR, MURKY, assert_holds, first_items, is_right, runs_code


@pytest.mark.parametrize("case", [case for case in CASES if not runs_code(case)])
def test_cases(case):
    assert_holds(case)


@cache
def questions():
    """An item of each task and format, with a wrong answer: the oracle's to another item."""
    found = []
    for overrides in (
        "suite=flore suite.swapped=path_only",
        "suite=solver_learner suite.settings=zero_shot suite.tasks=[arithmetic_base16,syntax_ovs,"
        "spatial_r90,cipher_morse]",
        "suite=symbolic suite.shots=0",
        "suite=reanalogy",
    ):
        groups = {}
        for item in first_items(overrides):
            groups.setdefault((item.task, item.setting), []).append(item)
        found += [(a, b.oracle) for a, *others in groups.values() for b in others]
        found += [(a, b.oracle) for *others, a in groups.values() for b in others[:1]]
    overrides = "suite=solver_learner suite.settings=solver_learner suite.tasks=syntax_ovs"
    solver = first_items(overrides)[0]
    found.append((solver, solver.baselines["conventional"]))
    return found


def latex(answer):
    words = re.sub(r"([{}])", r"\\\1", answer).replace("->", r"} \to \text{")
    return "\n".join(rf"$\text{{{line}}}$" for line in words.split("\n"))


STYLES = [
    str,
    lambda answer: f"```text\n{answer}\n```",
    lambda answer: answer.replace("\n", "\r\n\r\n"),
]
# Inside code, a regex or a box, these would change the answer itself.
TYPESETTING = [
    latex,
    lambda answer: "\n".join(f"**{line}**" for line in answer.split("\n")),
    lambda answer: "\n".join(f"> `{line}`" for line in answer.replace("->", "→").split("\n")),
]


@settings(max_examples=400)
@given(st.data())
def test_a_wrong_answer_is_never_marked_right(data):
    item, wrong = questions()[data.draw(st.integers(0, len(questions()) - 1))]
    is_exact = any(mark in item.oracle for mark in ("<answer>", "boxed"))
    styles = STYLES if is_exact else STYLES + TYPESETTING
    if "<answer>" in item.oracle:
        styles = STYLES[:2]
    right, wrong = (data.draw(st.sampled_from(styles))(each) for each in (item.oracle, wrong))
    frame = data.draw(st.sampled_from(CLEAR + MURKY))
    assert not is_right(item, frame.format(wrong, right))
    if frame in CLEAR:
        assert is_right(item, frame.format(right, wrong))
