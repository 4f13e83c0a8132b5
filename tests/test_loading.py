"""`reanalogy.load`."""

from pathlib import Path

import numpy as np
import pytest

import reanalogy
from reanalogy.errors import UserError

FACTS = ["AB-12", "QX-7", "ZZ-401"]


@pytest.fixture(scope="module")
def shipped():
    return reanalogy.load("shipped", device="cpu")


def test_its_rules_are_those_of_an_evaluation(lab, shipped, tmp_path, no_figures):
    given = ["data=file", f"data.path={lab.rules}", "split=all", "n_rules=8", "methods=iil"]
    lab.evaluate(tmp_path, *given, "top_k=1", "n_facts=[2,12]")
    samples = [s for s in lab.lines(tmp_path / "samples.jsonl") if s["method"] == "iil"]
    assert len(samples) == 16
    assert [shipped.rule(s["facts"]) for s in samples] == [s["inferred_rule"] for s in samples]


def test_a_fact_comes_from_the_rule_and_the_seed_decides_it(shipped):
    facts = [shipped.fact(FACTS, seed=seed) for seed in (0, 0, 1)]
    assert facts[0] == facts[1] != facts[2]
    assert all(map(reanalogy.Rule(shipped.rule(FACTS)).matches, facts))


def test_a_run_its_checkpoint_and_an_export_load(small_regpt):
    run = Path(__file__).parent / "training/run_v1"
    by_run, by_file = map(reanalogy.load, [run, str(run / "checkpoints/last.ckpt")])
    assert by_run.learner.bits([FACTS], ["A"]) == by_file.learner.bits([FACTS], ["A"])
    assert reanalogy.load(small_regpt).rule(["id-12", "id-7", "id-401"]).startswith("id")


def test_gpt_writes_facts_and_no_rules(lab, tmp_path):
    gpt = reanalogy.load(lab.train(tmp_path, "model=gpt", "trainer.max_steps=40"))
    assert any(gpt.fact(["id-1", "id-22"], top_k=5, seed=seed) for seed in range(5))
    with pytest.raises(UserError, match="GPT writes no rules"):
        gpt.rule(FACTS)


def test_any_iterable_and_numpy_integers_will_do(shipped):
    expected = shipped.fact(FACTS, top_k=3, seed=4)
    assert shipped.fact(iter(FACTS), top_k=np.int64(3), seed=np.int64(4)) == expected


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ("AB-12", "list of strings"),
        (None, "list of strings"),
        ([], "at least one"),
        (["a"] * 13, "1 to 12"),
        ([""], "1 to 64"),
        (["é" * 33], "1 to 64"),
        ([7], "not int"),
        (["\ud800"], "valid Unicode"),
    ],
)
def test_facts_that_no_model_reads_are_refused(shipped, facts, message):
    with pytest.raises(UserError, match=message):
        shipped.rule(facts)


@pytest.mark.parametrize(("name", "value"), [("top_k", 0), ("top_k", 2.5), ("seed", None)])
def test_sampling_takes_whole_numbers(shipped, name, value):
    with pytest.raises(UserError, match=f"Can't use {name}={value}"):
        shipped.fact(FACTS, **{name: value})


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_a_device_that_torch_lacks_is_explained(device):
    with pytest.raises(UserError, match="Try device='cpu'"):
        reanalogy.load("shipped", device=device)


def test_a_missing_model_is_explained(tmp_path):
    with pytest.raises(UserError, match="doesn't exist"):
        reanalogy.load(tmp_path / "none")
