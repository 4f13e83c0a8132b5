"""Evaluation in processes of its own, and of a model that has really learnt."""

import multiprocessing
import subprocess
import sys
import time
from pathlib import Path

import pytest

from reanalogy.models.learner import ByteLearner

RUN = Path(__file__).parents[1] / "training/run_v1"
SMALL = (f"checkpoint={RUN}", "top_k=[2,18]", "n_facts=[2,5]")


def test_the_model_learns(lab, tmp_path):
    recipe = ("trainer.max_steps=500", "trainer.val_rules=30", "backbone.width=48")
    trained = lab.train(tmp_path / "trained", *recipe)
    untrained = lab.train(tmp_path / "untrained", "trainer.max_steps=1", "trainer.val_rules=30")

    def final(folder, metric):
        return list(lab.curve(folder, metric).values())[-1]

    assert final(trained, "val/loss") < 0.4 * final(untrained, "val/loss")
    for method in ("direct", "iil"):
        assert final(untrained, f"val/{method}/fact_score") < 0.05
        assert final(trained, f"val/{method}/novel_fact_score") > 0.4


def test_neither_ranks_nor_batch_size_change_a_sample(lab, tmp_path, no_figures, monkeypatch):
    """With two episodes, the third rank has nothing to do."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    given = (*SMALL, "n_rules=2", "+metrics.length=examples.metric.length")
    alone = lab.evaluate(tmp_path / "alone", *given)
    shared = lab.evaluate(tmp_path / "shared", *given, "trainer.devices=3", "batch_size=1")
    one, three = (lab.lines(folder / "samples.jsonl") for folder in (alone, shared))
    assert three == [line | _roughly(line, "bits_per_byte") for line in one]
    assert any(line["length"] for line in three)


def _roughly(line, key):
    return {key: pytest.approx(line[key], 1e-4)} if key in line else {}


def test_a_killed_evaluation_resumes_from_where_it_was(lab, tmp_path, monkeypatch):
    given = (*SMALL, "split=train", "n_rules=12", "batch_size=2")
    alone, out = lab.evaluate(tmp_path / "alone", *given), tmp_path / "killed"
    process = multiprocessing.get_context("fork").Process(target=lab.evaluate, args=(out, *given))
    process.start()
    journal = out / "partial/rank_0.v1.jsonl"
    while not (journal.exists() and journal.read_text().count("\n") > 3):
        assert process.is_alive()
        time.sleep(0.005)
    process.kill()
    process.join()
    journal.write_bytes(journal.read_bytes()[:-100])  # as if the kill had cut a line short
    saved = journal.read_text().count("\n") - 1  # episodes
    asked, answer = [], ByteLearner.answer
    monkeypatch.setattr(ByteLearner, "answer", lambda s, p: asked.extend(p) or answer(s, p))
    lab.evaluate(out, *given)
    assert len(asked) == 2 * max(12 - saved, 0)
    for name in ("samples.jsonl", "results.csv", "report.html", "figures/by_top_k.pdf"):
        assert (out / name).read_bytes() == (alone / name).read_bytes(), name
    assert not journal.parent.exists()


def test_importing_loads_nothing_heavy():
    code = """import sys, reanalogy.scoring, reanalogy.cli.evaluate, reanalogy.cli.train
print({'torch', 'matplotlib', 'pandas'} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
