"""A sweep runs each method as defined, and gives the same samples however it is cut up."""

import pickle
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from reanalogy.errors import UserError
from reanalogy.scoring import BASELINES, METHODS, Grid, Method, make_episodes, sweep
from reanalogy.scoring.protocol import Learner, Reply
from reanalogy.scoring.retrieval import Retrieval

GRID = Grid(METHODS, top_k=(2, 6), n_facts=(2, 5))


def keyed(samples):
    return {(s.method, s.top_k, s.n_facts, s.rule): s for s in samples}


def run_on_digits(learner, episodes):
    digits = [episode for episode in episodes if episode.pattern == r"\d+"]
    samples = sweep(learner, digits, Grid(METHODS, (2,), (3,)), batch_size=1)
    return {sample.method: sample for sample in samples}


def test_each_method_takes_its_fact_from_the_right_place(learner, episodes):
    samples = run_on_digits(learner(lambda facts, rng: (facts[0], "[0-9]{20}")), episodes)
    direct, iil, iil_model, verified = (samples[method] for method in METHODS)
    assert (direct.fact, direct.inferred_rule) == (direct.facts[0], None)
    assert "rule_score" not in direct.scores
    assert re.fullmatch(iil.inferred_rule, iil.fact)
    assert (iil_model.fact, iil_model.inferred_rule) == (direct.facts[0], "[0-9]{20}")
    assert (verified.fact, verified.inferred_rule) == (direct.facts[0], "[0-9]{20}")
    assert [sample.verdict for sample in (direct, iil, iil_model)] == [
        "repeated",
        "novel",
        "repeated",
    ]
    assert {sample.scores["bits_per_byte"] for sample in samples.values()} == {3}


@pytest.mark.parametrize("rule", [None, "(", "(?!1)1", r"\d{100}"])
def test_an_unusable_rule_is_a_miss(learner, episodes, rule):
    iil = run_on_digits(learner(lambda facts, rng: ("1", rule)), episodes)["iil"]
    assert (iil.fact, iil.inferred_rule, iil.verdict) == (None, rule, "missing")
    assert iil.scores["fact_score"] == iil.scores["rule_score"] == 0


def test_an_inferred_rule_is_read_in_the_learners_dialect(learner, episodes):
    def write(facts, rng):
        return None, "[0-9a-z]+&[0-9]+"

    assert run_on_digits(learner(write, dialect="brics"), episodes)["iil"].scores["rule_score"] == 1
    assert run_on_digits(learner(write), episodes)["iil"].scores["rule_score"] == 0


def test_a_learner_without_rules_runs_only_direct(learner, episodes):
    gpt = learner(dialect=None)
    assert {sample.method for sample in sweep(gpt, episodes, GRID, batch_size=9)} == {"direct"}
    assert sweep(gpt, episodes, Grid(("iil",), (2,), (2,)), batch_size=9) == []


def test_a_learner_needs_only_the_parts_that_it_has(episodes):
    class Echo(Learner):
        name, dialect = "echo", None

        def answer(self, prompts):
            return [[Reply(p.facts[0])] * len(p.requests) for p in prompts]

    class Inducer:
        name = "inducer"

        def induce(self, shown, seeds):
            return [Reply(None, ".+") for _ in shown]

    for learner, method in {Echo: "direct", Inducer: "iil_verified"}.items():
        samples = sweep(learner(), episodes, GRID, batch_size=9)
        assert {(s.method, "bits_per_byte" in s.scores) for s in samples} == {(method, False)}


@pytest.mark.parametrize(
    ("methods", "message"),
    [([], "needs `answer`"), ([Method("a", "fact", lambda *_: Reply())] * 2, "name is taken")],
)
def test_a_learner_that_cannot_be_run_is_told_so(episodes, methods, message):
    with pytest.raises(UserError, match=message):
        sweep(SimpleNamespace(name="mine", methods=methods), episodes, GRID, batch_size=9)


def test_more_samples_start_with_the_one_that_would_stand_alone(learner, episodes):
    fake = learner()
    one = sweep(fake, episodes, GRID, batch_size=9)
    three = sweep(fake, episodes, replace(GRID, n_samples=3, temperature=0.5), batch_size=9)
    assert [sample for sample in three if sample.attempt == 0] == one
    assert [s.fact for s in three if s.attempt == 1] != [s.fact for s in three if s.attempt == 2]
    assert {r.temperature for prompt in fake.calls[-1] for r in prompt.requests} == {0.5}


def test_every_method_sees_the_same_facts(learner, episodes):
    baselines = sweep(None, episodes, GRID, batch_size=9)
    baselines += sweep(Retrieval([r"\d+"]), episodes, GRID, batch_size=9)
    assert sorted(sample.method for sample in baselines) == sorted(BASELINES * 16)
    facts = {episode.pattern: episode.facts for episode in episodes}
    for sample in baselines + sweep(learner(), episodes, GRID, batch_size=9):
        assert sample.facts == facts[sample.rule][: sample.n_facts]


def test_prompts_are_read_once_in_batches_of_like_length(learner, episodes):
    fake = learner()
    sweep(fake, episodes, GRID, batch_size=6)
    assert [len(call) for call in fake.calls] == [6, 6, 4]
    prompts = [prompt for call in fake.calls for prompt in call]
    fewer, more = prompts[::2], prompts[1::2]  # an episode's fact counts stay together
    assert all(b.facts[: len(a.facts)] == a.facts for a, b in zip(fewer, more, strict=True))
    lengths = [len(" ".join(prompt.facts)) for prompt in more]
    assert lengths == sorted(lengths, reverse=True)
    # Two goals, as `iil` and `iil_model` share one, at two top-k values, each with its own seed.
    assert len({request.seed for prompt in prompts for request in prompt.requests}) == 16 * 4


@pytest.mark.parametrize("baselines", [False, True])
def test_samples_depend_on_neither_batches_nor_shards_nor_the_grid(learner, episodes, baselines):
    fake = None if baselines else learner()
    whole = keyed(sweep(fake, episodes, GRID, batch_size=64))
    shards = [sweep(fake, episodes[rank::9], GRID, batch_size=1) for rank in range(9)]
    assert keyed(s for shard in shards for s in pickle.loads(pickle.dumps(shard))) == whole
    part = keyed(sweep(fake, episodes, Grid(("iil",), (6,), (5,)), batch_size=3))
    assert part
    assert part == {key: whole[key] for key in part}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": ("ill",)}, "direct, iil, iil_model.*not 'ill'"),
        ({"methods": ()}, "methods is empty"),
        ({"top_k": (0,)}, "top_k.*not 0"),
        ({"top_k": (2.5,)}, "top_k.*not 2.5"),
        ({"top_k": (2, 2)}, "top_k lists 2 more than once"),
        ({"n_facts": (0,)}, "from 1 to 12, not 0"),
        ({"n_facts": (13,)}, "from 1 to 12, not 13"),
        ({"n_facts": ("5",)}, "not '5'"),
        ({"temperature": -1}, "0 or more"),
        ({"n_samples": 0}, "from 1 to 1,000"),
    ],
)
def test_a_bad_grid_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        Grid(**vars(GRID) | change)


def test_bits_are_per_byte_with_the_end_as_one(learner):
    fake, episodes = learner(), make_episodes(["[a-z]β"], "python", n_rules=1, seed=0)
    fake.bits = lambda shown, facts: [12.0]
    (sample,) = sweep(fake, episodes, Grid(("direct",), (2,), (2,)), batch_size=1)
    assert sample.scores["bits_per_byte"] == 3
