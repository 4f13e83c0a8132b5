"""Counterexamples and noise, from training to a report."""

import pytest

from reanalogy import Rule
from reanalogy.induction.verifying import Survivor
from reanalogy.models import learner
from reanalogy.models.generation import decoding
from reanalogy.scoring import Results

pytestmark = pytest.mark.usefixtures("no_figures")

HARDER = ("n_counterexamples=2", "noise=0.5", "n_rules=3", "top_k=2", "n_facts=4")


@pytest.mark.parametrize("trained_with", ["3", "null"])
def test_only_a_model_that_knows_counterexamples_is_shown_them(
    packed_samples, lab, tmp_path, capsys, monkeypatch, trained_with
):
    run = lab.train(
        tmp_path / "run",
        f"data.n_counterexamples={trained_with}",
        "data.noise=0.1",
        "trainer.max_steps=1",
    )
    prompts, decode = [], decoding.decode
    monkeypatch.setattr(decoding, "decode", lambda *a: prompts.extend(a[1]) or decode(*a))
    out = lab.evaluate(tmp_path / "out", f"checkpoint={run}", *HARDER)
    assert {prompt.count(b"\xfb") for prompt in prompts} == {2 if trained_with == "3" else 0}
    assert ("leave them out" in capsys.readouterr().err) == (trained_with == "null")
    assert {len(sample["counterexamples"]) for sample in lab.lines(out / "samples.jsonl")} == {2}
    assert len(packed_samples((out / "report.html").read_text())[0]["counterexamples"]) == 2
    assert len(Results.load(out).rows) == 6


def test_a_report_keeps_noisy_episodes_apart(lab, tmp_path):
    baselines = ("methods=template", "data=file", f"data.path={lab.rules}", *HARDER[2:])
    runs = [lab.evaluate(tmp_path / n, *baselines, f"noise={n}") for n in ("0", "1")]
    clean, noisy = (r["fact_score"] for r in Results.load(*runs).summary if r["method"] == "copy")
    assert (clean, noisy) == (1, 0)


def test_verification_drops_the_rules_that_match_a_counterexample(monkeypatch):
    found = [Survivor(Rule(r"a\d+"), 0, 0), Survivor(Rule(r"a\d\d+"), -9, 0)]
    monkeypatch.setattr(learner, "survivors", lambda *_: [found] * 3)
    model, shown = learner.ByteLearner("any", None, "python"), [("a12", "a4567")] * 3
    replies = model.induce(shown, [0] * 3, [(), ("a1",), ("a11",)])
    assert [reply.rule for reply in replies] == [r"a\d+", r"a\d\d+", r"a\d+"]


@pytest.mark.parametrize("frozen", ["benchmark=reanalogy_v1", "suite=reanalogy"])
def test_frozen_prompts_refuse_them(lab, tmp_path, refused, frozen):
    assert "leave out noise" in refused(lab.evaluate, tmp_path, frozen, "noise=0.1")
