"""The CUDA path. `make gpu-check` runs these."""

import pytest
import torch
from torch.utils._pytree import tree_leaves

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]

CUDA = "trainer.accelerator=cuda"
GPT2 = ("backbone=gpt2_tiny", "backbone.dropout=0", "optimizer=adam")


def test_fp32_agrees_with_the_cpu(lab, tmp_path):
    gpu = lab.train(tmp_path / "gpu", *GPT2, CUDA, "trainer.precision=32-true")
    assert lab.curve(gpu) == pytest.approx(lab.curve(lab.train(tmp_path / "cpu", *GPT2)), abs=1e-3)


@pytest.mark.parametrize("recipe", [(), GPT2], ids=["default", "gpt2"])
@pytest.mark.parametrize("compiled", ["false", "true"])
def test_bf16_stays_close_to_the_cpu(lab, tmp_path, recipe, compiled):
    gpu = lab.train(tmp_path / "gpu", *recipe, CUDA, f"trainer.compile={compiled}")
    assert lab.curve(gpu) == pytest.approx(
        lab.curve(lab.train(tmp_path / "cpu", *recipe)), abs=0.05
    )


def test_resume_and_evaluate(lab, tmp_path):
    straight = lab.train(tmp_path / "straight", CUDA, "trainer.val_rules=4")
    lab.train(tmp_path / "resumed", CUDA, "trainer.max_steps=3")
    resumed = lab.train(tmp_path / "resumed", CUDA)
    assert lab.curve(resumed) == pytest.approx(lab.curve(straight), abs=1e-2)
    given = (f"checkpoint={resumed}", "n_rules=4", "top_k=2", "n_facts=5")
    gpu, cpu = lab.evaluate(tmp_path / "gpu", *given, CUDA), lab.evaluate(tmp_path / "cpu", *given)
    bits = [[s.get("bits_per_byte", 0) for s in lab.lines(f / "samples.jsonl")] for f in (gpu, cpu)]
    assert bits[0] == pytest.approx(bits[1], abs=1e-2)


@pytest.mark.parametrize("kernel", ["cudnn", "efficient"])
def test_attention_kernels_agree(lab, tmp_path, kernel):
    flash = lab.train(tmp_path / "flash", *GPT2, CUDA)
    other = lab.train(tmp_path / "other", *GPT2, CUDA, f"trainer.attention={kernel}")
    assert lab.curve(other) == pytest.approx(lab.curve(flash), abs=0.02)


def test_a_checkpoint_holds_no_cuda_tensor(lab, tmp_path):
    saved = tree_leaves(lab.checkpoint(lab.train(tmp_path, CUDA)))
    assert {leaf.device.type for leaf in saved if isinstance(leaf, torch.Tensor)} == {"cpu"}


def test_reward_training_earns_what_it_does_on_the_cpu(lab, tmp_path):
    options = ("experiment=reward", "trainer.max_steps=2", "data.batch_tokens=4096")
    gpu, cpu = lab.train(tmp_path / "gpu", *options, CUDA), lab.train(tmp_path / "cpu", *options)
    earned = [lab.curve(run, "train/rule_score") for run in (gpu, cpu)]
    assert earned[0] == pytest.approx(earned[1], abs=0.05)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA devices")
def test_two_nccl_ranks_resume_and_take_the_steps_of_one(lab, tmp_path):
    recipe = (CUDA, "data.batch_tokens=8192", "trainer.precision=32-true", "trainer.val_rules=3")
    for steps in (3, 6):
        two = (*recipe, "trainer.devices=2", f"trainer.max_steps={steps}")
        lab.finish(lab.start("train.py", *lab.settings(tmp_path / "two", *two)))
    one = lab.train(tmp_path / "one", *recipe)
    assert lab.curve(tmp_path / "two") == pytest.approx(lab.curve(one), abs=1e-2)
