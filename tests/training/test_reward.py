"""Reward training, as a second stage under the same trainer."""

import csv
from statistics import fmean

import pytest

from reanalogy.cli.main import main


@pytest.fixture
def short_samples():
    """Here, rules must be sampled in full."""


@pytest.fixture(scope="module")
def stage(small_regpt):
    options = ("trainer.max_steps=4", "optimizer.decay_share=0", "model.reward.group_size=3")
    return "experiment=reward", f"init_from={small_regpt}", "model.plain_rules=false", *options


@pytest.fixture(scope="module")
def rewarded(lab, stage, tmp_path_factory):
    return lab.train(tmp_path_factory.mktemp("rewarded"), *stage)


def agree(lab, one, other):
    for metric in ("rule_score", "novel_fact_score", "loss", "gradient_norm"):
        ours, theirs = (lab.curve(run, f"train/{metric}") for run in (one, other))
        assert ours == pytest.approx(theirs, rel=1e-3) and any(ours.values())


def test_the_reward_alone_improves_the_rules(lab, small_regpt, tmp_path):
    options = ("model.reward.supervised_weight=0", "optimizer.lr=0.003", "trainer.max_steps=30")
    lab.train(
        tmp_path,
        "experiment=reward",
        f"init_from={small_regpt}",
        "model.plain_rules=false",
        *options,
    )
    curve = list(lab.curve(tmp_path, "train/novel_fact_score").values())
    assert fmean(curve[-8:]) > fmean(curve[:8]) + 0.1


def test_a_resumed_run_is_bit_identical(lab, stage, rewarded, tmp_path, refused):
    lab.train(tmp_path, *stage, "trainer.max_steps=2")
    assert not lab.same_weights(tmp_path, rewarded)
    assert lab.same_weights(lab.train(tmp_path, *stage), rewarded)
    assert "top_k was 8" in refused(lab.train, tmp_path, *stage, "model.reward.top_k=2")


def test_accumulation_takes_the_same_steps(lab, stage, rewarded, tmp_path):
    agree(lab, lab.train(tmp_path, *stage, "trainer.accumulate_grad_batches=3"), rewarded)


def test_one_run_can_hold_both_stages(lab, tmp_path):
    options = ("data.varied_rules=0.5", "data.natural_facts=0.5", "optimizer.decay_share=0")
    plain = lab.train(tmp_path / "plain", "model=regpt_plain", "model.rule_last=0.9", *options)
    both = ("experiment=two_stage", "model.reward.after_steps=3", "model.reward.group_size=2")
    both += options
    lab.train(tmp_path / "both", *both, "trainer.max_steps=2")
    lab.train(tmp_path / "both", *both)
    assert list(lab.curve(tmp_path / "both", "train/rule_score")) == [4, 5, 6]
    ours, theirs = (lab.curve(run, "train/gradient_norm") for run in (tmp_path / "both", plain))
    assert ours[3] == theirs[3] and ours[4] != pytest.approx(theirs[4], rel=0.5)


def test_results_name_it_apart_ever_after(lab, small_regpt, rewarded, tmp_path):
    main(["export", str(rewarded), "-o", str(tmp_path / "export")])
    later = lab.train(tmp_path / "later", f"init_from={tmp_path}/export", "trainer.max_steps=1")
    for at, run in enumerate((rewarded, later)):
        small = ("n_rules=2", "top_k=2", "n_facts=2", "methods=iil")
        small += ("data=file", f"data.path={lab.rules}")
        out = lab.evaluate(tmp_path / f"out{at}", f"checkpoint=[{small_regpt},{run}]", *small)
        rows = csv.DictReader((out / "summary.csv").read_text().splitlines())
        assert {row["model"].split()[0] for row in rows if row["method"] == "iil"} == {
            "regpt",
            "regpt_reward",
        }


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["experiment=reward", "init_from=null"], "Set init_from"),
        (["model.name=regpt_reward"], "experiment=reward"),
        (["experiment=reward", "model.name=regpt"], "only regpt_reward"),
        (["experiment=reward", "trainer.patience=2"], "val/loss"),
        (["experiment=reward", "model.reward.group_size=1"], "group_size"),
    ],
)
def test_mistakes(lab, tmp_path, refused, overrides, message):
    assert message in refused(lab.train, tmp_path, *overrides)
