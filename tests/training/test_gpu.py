"""The CUDA path. `make gpu-check` runs these."""

import pytest
import torch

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
