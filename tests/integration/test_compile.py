"""torch.compile, which starts a C++ compiler."""

import shutil

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from reanalogy.models.backbones import build_backbone, compile_blocks
from reanalogy.models.forward import summed_loss
from reanalogy.models.generation.caches import padded


@pytest.mark.skipif(not shutil.which("g++"), reason="torch.compile needs a C++ compiler")
def test_a_compiled_block_runs_the_attention_kernel_that_was_asked_for():
    def runs_flash(kernel, backend):
        torch.manual_seed(0)
        backbone = build_backbone("gpt2", 1, 8, 1, 8, 0).train()
        compile_blocks(backbone, kernel)
        tokens = padded([b"abcdef"] * 2, backbone.device, left=False)
        with sdpa_kernel(backend):
            summed_loss(backbone, tokens)
            with torch.profiler.profile() as profiler:
                summed_loss(backbone, tokens)
        return any("flash" in event.name for event in profiler.events())

    assert runs_flash("flash", SDPBackend.FLASH_ATTENTION)
    assert not runs_flash("math", SDPBackend.MATH)
    assert not torch._dynamo.config.optimize_ddp
