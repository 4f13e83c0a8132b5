"""Episodes are sound, and depend on nothing but the seed and their rule."""

import pickle
import random
import re

import pytest

from reanalogy.errors import UserError
from reanalogy.scoring import make_episodes
from reanalogy.scoring.negatives import edited


def episode_of(pattern, dialect="python"):
    return make_episodes([pattern], dialect, n_rules=1, seed=0)[0]


def test_facts_are_true_distinct_and_short(episodes):
    for episode in [*episodes, episode_of("[α-ω]{0,50}")]:
        facts = episode.facts + episode.unseen
        assert len(episode.facts) == 12
        assert len(set(facts)) == 32
        assert episode.held_out in episode.unseen
        assert all(re.fullmatch(episode.pattern, fact) for fact in facts)
        assert all(0 < len(fact.encode()) <= 64 for fact in facts)


def test_near_misses_are_false(episodes):
    for episode in episodes:
        assert len(set(episode.near_misses)) == 20
        assert not any(re.fullmatch(episode.pattern, text) for text in episode.near_misses)
    assert episode_of(".*").near_misses == ()


def test_edits_are_of_all_three_kinds_and_reach_both_ends():
    rng = random.Random(0)
    shapes = {re.sub("[ -~]", "_", edited("αβ", rng)) for _ in range(200)}
    assert shapes == {"_αβ", "α_β", "αβ_", "α", "β", "_β", "α_"}


def test_fewer_rules_are_a_prefix_whatever_the_order(episode_patterns, episodes):
    assert make_episodes(episode_patterns[::-1] * 2, "python", n_rules=3, seed=0) == episodes[:3]
    assert episode_of(episode_patterns[2]) in episodes


def test_another_seed_gives_other_facts(episode_patterns, episodes):
    others = make_episodes(episode_patterns, "python", n_rules=None, seed=1)
    assert not {other.facts for other in others} & {episode.facts for episode in episodes}


def test_rules_without_thirteen_facts_are_passed_over():
    patterns = ["[a-l]", "[a-l]?", "[a-m]", "(", "(?!a)a", r"\d{70}"]
    (episode,) = make_episodes(patterns, "python", n_rules=5, seed=0)
    assert sorted(episode.facts + episode.unseen) == list("abcdefghijklm")


def test_brics_rules_are_read_as_brics():
    assert all(re.fullmatch("[a-m]+", fact) for fact in episode_of("[a-z]+&[a-m]+", "brics").facts)


def test_a_used_episode_survives_pickling(episodes):
    near_misses = episodes[0].near_misses
    copy = pickle.loads(pickle.dumps(episodes[0]))
    assert (copy, copy.near_misses) == (episodes[0], near_misses)


def test_no_rules_is_refused(episode_patterns):
    with pytest.raises(UserError, match="n_rules"):
        make_episodes(episode_patterns, "python", n_rules=0, seed=0)
