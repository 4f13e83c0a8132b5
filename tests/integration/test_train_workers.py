"""Training with loader workers, or a compiler."""

import multiprocessing
import shutil
import time

import pytest
import torch

from reanalogy.data import FactStream


def test_a_busy_worker_does_not_outlive_the_run(lab, tmp_path, monkeypatch):
    def stalling(stream, key, draw=FactStream.draw):
        time.sleep(0 if key.lane < 7 else 600)
        return draw(stream, key)

    monkeypatch.setattr(FactStream, "draw", stalling)
    monkeypatch.setattr(torch.utils.data._utils, "MP_STATUS_CHECK_INTERVAL", 0.2)
    lab.train(tmp_path, "data.workers=1")
    assert not multiprocessing.active_children()


@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs a C++ compiler")
def test_a_compiled_run_matches_and_can_be_evaluated(lab, tmp_path):
    recipe = ("trainer.val_rules=2",)
    compiled = lab.train(tmp_path / "compiled", *recipe, "trainer.compile=true")
    plain = lab.train(tmp_path / "plain", *recipe)
    assert lab.curve(compiled) == pytest.approx(lab.curve(plain), abs=1e-4)
    lab.evaluate(tmp_path / "out", f"checkpoint={compiled}", "n_rules=1", "top_k=2", "n_facts=2")


@pytest.mark.parametrize("size", ["data.batch_tokens=1024", "data.batch_tokens=8192"])
def test_workers_change_no_step_of_a_resumed_run(lab, tmp_path, size):
    recipe = (size, "optimizer.decay_share=0", "trainer.micro_batch_tokens=3000")
    straight = lab.train(tmp_path / "straight", *recipe, "trainer.max_steps=3")
    lab.train(tmp_path / "resumed", *recipe, "trainer.max_steps=1")
    resumed = lab.train(tmp_path / "resumed", *recipe, "trainer.max_steps=3", "data.workers=2")
    assert lab.same_weights(resumed, straight)
