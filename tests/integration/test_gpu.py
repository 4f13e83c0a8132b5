"""The CUDA path. `make gpu-check` runs these, and its rehearsal runs them on a CPU."""

import os

import pytest
import torch
from torch.utils._pytree import tree_leaves

REHEARSAL = "REANALOGY_REHEARSAL" in os.environ

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not (REHEARSAL or torch.cuda.is_available()), reason="needs a CUDA device"),
]

DEVICE = f"trainer.accelerator={'cpu' if REHEARSAL else 'cuda'}"
EAGER = (DEVICE, "trainer.compile=false", "data.workers=1")  # which starts sooner
GPT2 = ("backbone=gpt2_tiny", "backbone.dropout=0", "optimizer=adam")


def test_fp32_agrees_with_the_cpu(lab, tmp_path):
    gpu = lab.train(tmp_path / "gpu", *GPT2, *EAGER, "trainer.precision=32-true")
    assert lab.curve(gpu) == pytest.approx(lab.curve(lab.train(tmp_path / "cpu", *GPT2)), abs=1e-3)


@pytest.mark.parametrize("recipe", [(), GPT2], ids=["default", "gpt2"])
@pytest.mark.parametrize("compiled", ["false", "auto"])
def test_bf16_stays_close_to_the_cpu(lab, tmp_path, recipe, compiled):
    gpu = lab.train(tmp_path / "gpu", *recipe, DEVICE, f"trainer.compile={compiled}")
    assert lab.curve(gpu) == pytest.approx(
        lab.curve(lab.train(tmp_path / "cpu", *recipe)), abs=0.05
    )


def test_resume_and_evaluate(lab, tmp_path):
    straight = lab.train(tmp_path / "straight", *EAGER, "trainer.val_rules=4")
    lab.train(tmp_path / "resumed", *EAGER, "trainer.max_steps=3")
    resumed = lab.train(tmp_path / "resumed", *EAGER)
    assert lab.curve(resumed) == pytest.approx(lab.curve(straight), abs=1e-2)
    given = (f"checkpoint={resumed}", "n_rules=4", "top_k=2", "n_facts=5")
    gpu, cpu = (
        lab.evaluate(tmp_path / "gpu", *given, DEVICE),
        lab.evaluate(tmp_path / "cpu", *given),
    )
    bits = [[s.get("bits_per_byte", 0) for s in lab.lines(f / "samples.jsonl")] for f in (gpu, cpu)]
    assert bits[0] == pytest.approx(bits[1], abs=1e-2)


@pytest.mark.parametrize("kernel", ["cudnn", "efficient"])
def test_attention_kernels_agree(lab, tmp_path, kernel):
    flash = lab.train(tmp_path / "flash", *GPT2, *EAGER)
    other = lab.train(tmp_path / "other", *GPT2, *EAGER, f"trainer.attention={kernel}")
    assert lab.curve(other) == pytest.approx(lab.curve(flash), abs=0.02)


def test_a_checkpoint_holds_no_cuda_tensor(lab, tmp_path):
    saved = tree_leaves(lab.checkpoint(lab.train(tmp_path, *EAGER)))
    assert {leaf.device.type for leaf in saved if isinstance(leaf, torch.Tensor)} == {"cpu"}


def test_a_background_save_holds_its_own_step(lab, tmp_path):
    kept = lab.checkpoint(lab.train(tmp_path / "long", *EAGER, "keep_every=3"), "step_000003")
    ended = lab.checkpoint(lab.train(tmp_path / "short", *EAGER, "trainer.max_steps=3"))
    torch.testing.assert_close(kept["state_dict"], ended["state_dict"], atol=2e-4, rtol=0)


def test_reward_training_earns_what_it_does_on_the_cpu(lab, tmp_path):
    options = ("experiment=reward", "trainer.max_steps=2", "data.batch_tokens=4096")
    gpu, cpu = lab.train(tmp_path / "gpu", *options, *EAGER), lab.train(tmp_path / "cpu", *options)
    earned = [lab.curve(run, "train/rule_score") for run in (gpu, cpu)]
    assert earned[0] == pytest.approx(earned[1], abs=0.05)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA devices")
def test_two_nccl_ranks_resume_and_take_the_steps_of_one(lab, tmp_path):
    recipe = (*EAGER, "data.batch_tokens=8192", "trainer.precision=32-true", "trainer.val_rules=3")
    for steps in (3, 6):
        two = (*recipe, "trainer.devices=2", f"trainer.max_steps={steps}")
        lab.finish(lab.start("train.py", *lab.settings(tmp_path / "two", *two)))
    one = lab.train(tmp_path / "one", *recipe)
    assert lab.curve(tmp_path / "two") == pytest.approx(lab.curve(one), abs=1e-2)
