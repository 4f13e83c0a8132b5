"""A learner with no model behind it, and episodes to run it on."""

import random

import pytest

from reanalogy.scoring import make_episodes
from reanalogy.scoring.protocol import Reply

PATTERNS = [
    r"\d+",
    r"[A-Z]{2}-\d{3}",
    r"(cat|dog)s? \d\d",
    r"#[0-9a-f]{6}",
    r"v\d+\.\d+",
    r"<b>.+</b>",
    r"(\w)\w\1",
    r"(?!0)\d{2,4} (apples|pears|plums)",
]


class FakeLearner:
    """Writes what `write(facts, rng)` gives, a (fact, rule) pair, and keeps every call."""

    def __init__(self, write=None, name="fake", dialect="python"):
        self.write, self.name, self.dialect, self.calls = write or guess, name, dialect, []

    def answer(self, prompts):
        self.calls.append(prompts)
        return [[self.reply(p.facts, request) for request in p.requests] for p in prompts]

    def reply(self, facts, request):
        fact, rule = self.write(facts, random.Random(request.seed))
        return Reply(
            None if request.goal == "rule" else fact, None if request.goal == "fact" else rule
        )

    def induce(self, shown, seeds):
        return [
            Reply(*self.write(*case)) for case in zip(shown, map(random.Random, seeds), strict=True)
        ]

    def bits(self, shown, facts):
        return [3.0 * (len(fact.encode()) + 1) for fact in facts]


def guess(facts, rng):
    fact = rng.choice([facts[0], facts[0] + "1", facts[0][:-1] + "7", "", None])
    return fact, rng.choice([r"\d+", r"\w{3}", r"v\d\.\d", "(", None])


@pytest.fixture(scope="session")
def learner():
    return FakeLearner


@pytest.fixture(scope="session")
def episode_patterns():
    return PATTERNS


@pytest.fixture(scope="session")
def episodes():
    return make_episodes(PATTERNS, "python", n_rules=None, seed=0)
