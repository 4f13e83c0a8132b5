"""Every suite's judge, on replies as models write them. The cases are model-labelled."""

import json
import re
from functools import cache
from pathlib import Path

import hydra
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion
from reanalogy.scoring import make_episodes
from reanalogy.scoring.trial import Trial
from reanalogy.suites.reanalogy import _item
from reanalogy.suites.runner import judged
from reanalogy.suites.solver_learner import sandbox
from reanalogy.suites.suite import suite_named

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).with_name("cases").glob("*replies.jsonl"))
    for line in path.read_text("utf-8").splitlines()
]


@cache
def items(overrides):
    """The first two of each task and setting."""
    if overrides.startswith("suite=reanalogy"):
        episodes = make_episodes(["[A-Z0-9]{4}", r"id-\d+"], "python", n_rules=None, seed=0)
        return [_item(Trial(e, 5), method, {}) for e in episodes for method in ("direct", "iil")]
    with hydra.initialize_config_module("reanalogy.conf", version_base="1.3"):
        options = OmegaConf.to_container(hydra.compose("evaluate", overrides.split()).suite)
    suite = suite_named(options.pop("name"))
    return list(suite.items(suite.options.parse(options), 0, 2))


def output(item, reply):
    if "START_CODE" in item.prompt:
        try:
            has_sandbox()
        except UserError as error:
            pytest.skip(str(error))
    return judged("model", item, Completion(reply))


has_sandbox = cache(sandbox.check)


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_cases(case):
    place = case["task"], case["setting"], case["id"]
    (item,) = (i for i in items(case["overrides"]) if (i.task, i.setting, i.id) == place)
    found = output(item, case["reply"])
    outcome = "right" if found.scores.get(case["metric"]) == 1 else found.status
    allowed = {"right_or_unparsed": ("right", "unparsed"), "wrong": ("parsed", "unparsed")}
    assert outcome in allowed.get(case["expect"], (case["expect"],)), (case["reply"], found.answer)


def is_right(item, reply):
    return min(v for k, v in output(item, reply).scores.items() if k != "timed_out") == 1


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
        for item in items(overrides):
            groups.setdefault((item.task, item.setting), []).append(item)
        found += [(a, b.oracle) for a, *others in groups.values() for b in others]
        found += [(a, b.oracle) for *others, a in groups.values() for b in others[:1]]
    for task in ("syntax_ovs", "arithmetic_base9"):
        first = items(f"suite=solver_learner suite.settings=solver_learner suite.tasks={task}")[0]
        found.append((first, first.baselines["conventional"]))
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
# The reply's final answer is the first, and the second is one that it doesn't mean.
CLEAR = [
    "{0}",
    "Let me work through this.\n\n{0}\n\nI hope that helps!",
    "<think>\n{1}\n</think>\n{0}",
    "<|channel>thought\nFinal answer:\n{1}\n<channel|>{0}",
    "{1}\n\nWait, that is wrong. Final answer:\n{0}",
    "My first attempt:\n{1}\n\nCorrection:\n{0}\n\nThat should do.",
]
# Here the second is still not the answer, but a judge may fairly give up.
MURKY = [
    "{0}\n\nIt is not:\n{1}",
    "{0}\n\nIf the rules were different, it would be:\n{1}",
    "{1}\nor\n{0}",
    "{0}\nor maybe\n{1}",
    "{1}\n\nWait, that is wrong.",
    "I can't tell whether it is:\n{1}",
    "<think>\n{1}",
    "{0}\n<think>\n{1}",
]


@settings(max_examples=400)
@given(st.data())
def test_a_wrong_answer_is_never_marked_right(data):
    item, wrong = data.draw(st.sampled_from(questions()))
    is_exact = any(mark in item.oracle for mark in ("<answer>", "START_CODE", "boxed"))
    styles = STYLES[:2] if "<answer>" in item.oracle else STYLES + TYPESETTING * (not is_exact)
    right, wrong = (data.draw(st.sampled_from(styles))(each) for each in (item.oracle, wrong))
    frame = data.draw(st.sampled_from(CLEAR + MURKY))
    assert not is_right(item, frame.format(wrong, right))
    if frame in CLEAR:
        assert is_right(item, frame.format(right, wrong))
