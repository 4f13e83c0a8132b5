"""The suites' items, and replies to them as models write them. The cases are model-labelled."""

import json
from functools import cache
from pathlib import Path

import hydra
from omegaconf import OmegaConf

from reanalogy.scoring import make_episodes
from reanalogy.scoring.trial import Trial
from reanalogy.suites.markup import split_reasoning
from reanalogy.suites.reanalogy import _item
from reanalogy.suites.suite import suite_named

CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parents[1] / "suites/cases").glob("*replies.jsonl"))
    for line in path.read_text("utf-8").splitlines()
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


@cache
def preset(overrides):
    with hydra.initialize_config_module("reanalogy.conf", version_base="1.3"):
        options = OmegaConf.to_container(hydra.compose("evaluate", overrides.split()).suite)
    options.pop("max_tokens", None)
    return suite_named(options.pop("name")), options


def draw(name, limit=None, seed=0, **changes):
    """The items of a preset. Its name may be followed by overrides."""
    suite, options = preset(f"suite={name}")
    return list(suite.items(suite.options.parse(options | changes, "suite."), seed, limit))


def with_follow_ups(items):
    return items + [
        new for item in items if item.follow_ups for new in item.follow_ups(item.oracle)
    ]


@cache
def first_items(overrides):
    """The first two of each task and setting."""
    if overrides.startswith("suite=reanalogy"):
        episodes = make_episodes(["[A-Z0-9]{4}", r"id-\d+"], "python", n_rules=None, seed=0)
        return [_item(Trial(e, 5), method, {}) for e in episodes for method in ("direct", "iil")]
    return draw(overrides.removeprefix("suite="), limit=2)


def runs_code(case):
    return case["setting"].startswith("solver_learner") and not case["task"].startswith("syntax")


def assert_holds(case):
    place = case["task"], case["setting"], case["id"]
    (item,) = (i for i in first_items(case["overrides"]) if (i.task, i.setting, i.id) == place)
    verdict = item.judge(split_reasoning(case["reply"])[1])
    status = "unparsed" if verdict.answer is None else "parsed"
    outcome = "right" if verdict.scores.get(case["metric"]) == 1 else status
    allowed = {"right_or_unparsed": ("right", "unparsed"), "wrong": ("parsed", "unparsed")}
    assert outcome in allowed.get(case["expect"], (case["expect"],)), (case["reply"], verdict)


def is_right(item, reply):
    scores = item.judge(split_reasoning(reply)[1]).scores
    return min(value for name, value in scores.items() if name != "timed_out") == 1
