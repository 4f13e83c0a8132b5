"""Episodes with counterexamples and with noisy facts."""

import pickle
import re
from dataclasses import replace
from statistics import fmean

import pytest

from reanalogy.scoring import Grid, make_episodes, sweep


@pytest.fixture(scope="module")
def harder(episodes):
    return [replace(episode, n_counterexamples=4, noise=0.25) for episode in episodes]


def test_counterexamples_and_noise_are_false_and_leave_the_test_alone(episodes, harder):
    for plain, episode in zip(episodes, harder, strict=True):
        assert (episode.unseen, episode.near_misses) == (plain.unseen, plain.near_misses)
        noise = [new for new, old in zip(episode.shown, plain.facts, strict=True) if new != old]
        wrong = [*episode.counterexamples, *noise]
        assert len(episode.counterexamples) == 4 and len(set(wrong)) == len(wrong)
        assert not any(re.fullmatch(episode.pattern, text) for text in wrong)
        assert not set(wrong) & set(episode.near_misses)
        assert episode.id != plain.id
        assert pickle.loads(pickle.dumps(episode)).record() == episode.record()
    assert 0.15 < fmean(fact not in e.facts for e in harder for fact in e.shown) < 0.35


def test_a_rule_that_rejects_nothing_has_neither():
    (episode,) = make_episodes(["(?s).*"], "python", n_rules=None, seed=0)
    episode = replace(episode, n_counterexamples=3, noise=1.0)
    assert (episode.shown, episode.counterexamples) == (episode.facts, ())


def test_a_learner_is_shown_them(learner, harder):
    fake, episode = learner(), harder[0]
    samples = sweep(fake, [episode], Grid(("iil", "iil_verified"), (2,), (5,)), batch_size=1)
    expected = episode.shown[:5], episode.counterexamples
    assert [(p.facts, p.counterexamples) for p in fake.calls[0]] == [expected]
    assert [(s.facts, s.counterexamples) for s in samples] == [expected] * 2
