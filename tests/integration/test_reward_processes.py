"""Reward training takes the same steps with workers, and on two ranks."""

import multiprocessing

import pytest

STAGE = ("experiment=reward", "trainer.max_steps=2", "model.reward.group_size=3")


@pytest.fixture(scope="module")
def stage(small_regpt):
    return *STAGE, f"init_from={small_regpt}", "model.plain_rules=false"


@pytest.fixture(scope="module")
def rewarded(lab, stage, tmp_path_factory):
    return lab.train(tmp_path_factory.mktemp("rewarded"), *stage)


def test_workers_take_the_same_steps_and_end(lab, stage, rewarded, tmp_path):
    assert lab.same_weights(lab.train(tmp_path, *stage, "data.workers=2"), rewarded)
    assert not multiprocessing.active_children()


def test_two_ranks_take_the_same_steps(lab, stage, rewarded, tmp_path):
    lab.train(tmp_path, *stage, "trainer.devices=2")
    for metric in ("rule_score", "novel_fact_score", "loss", "gradient_norm"):
        ours, theirs = (lab.curve(run, f"train/{metric}") for run in (tmp_path, rewarded))
        assert ours == pytest.approx(theirs, rel=1e-3) and any(ours.values())
