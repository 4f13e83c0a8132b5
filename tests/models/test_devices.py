"""What would go wrong on a GPU. The `meta` device stands in for one, or `torch.cuda` is mocked."""

import shutil

import pytest
import torch
from lightning.pytorch import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from reanalogy.errors import UserError
from reanalogy.models import devices
from reanalogy.models.backbones import build_backbone
from reanalogy.models.devices import attention_kernels, default_device, inference, require_gpus
from reanalogy.models.forward import summed_loss
from reanalogy.models.generation.beam_search import BeamSearch
from reanalogy.models.generation.caches import padded
from reanalogy.models.generation.decoding import continue_prompts
from reanalogy.models.learner import ByteLearner
from reanalogy.models.lightning_internals import disable_signal_handlers
from reanalogy.models.optimizers import Muon
from reanalogy.scoring.protocol import Prompt, Request

aten = torch.ops.aten
FACTS = [("a1", "b22"), ("a1",), ("xyz", "é")]


class OneDevice(TorchDispatchMode):
    """Refuses an operation on tensors of two devices, as CUDA does, and counts the host's waits.

    A meta tensor has no values, so the host is given made-up ones.
    """

    waits = 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options = options or {}
        tensors = [t for t in tree_leaves((arguments, options)) if isinstance(t, torch.Tensor)]
        if any(tensor.is_meta for tensor in tensors):
            if operation is aten._local_scalar_dense.default:
                self.waits += 1
                return 1
            if operation is aten._to_copy.default and options.get("device") == torch.device("cpu"):
                self.waits += 1
                return self.made_up(arguments[0])
            if any(tensor.is_cpu and tensor.ndim for tensor in tensors):
                raise RuntimeError(f"{operation} mixes devices")
        return operation(*arguments, **options)

    @staticmethod
    def made_up(like):
        """Two rows in three continue, and every token is a letter."""
        if like.dtype == torch.bool:
            return torch.arange(like.numel()).view(like.shape) % 3 < 2
        return torch.full(like.shape, -1 if like.is_floating_point() else 97, dtype=like.dtype)


def test_a_tensor_on_the_wrong_device_is_caught(backbone):
    backbone.to("meta").lm_head.register_forward_hook(lambda _, __, out: out + torch.zeros(256))
    with OneDevice(), pytest.raises(RuntimeError, match="mixes devices"):
        summed_loss(backbone, padded([b"abc"], backbone.device, left=False))


def test_a_training_step_stays_on_the_device(backbone):
    optimizer = Muon(backbone.to("meta").train(), lr=0.01, weight_decay=0.1)
    optimizer.param_groups[0]["fused"] = False  # that kernel refuses the meta device by name
    with OneDevice():
        summed_loss(backbone, padded([b"abcd", b"ab"], backbone.device, left=False)).backward()
        optimizer.step()
    states = [value for state in optimizer.state.values() for value in state.values()]
    assert {tensor.device.type for tensor in states if tensor.ndim} == {"meta"}


@pytest.mark.parametrize("architecture", ["gpt2", "lfm2", "llama", "qwen3"])
def test_a_forward_pass_reads_no_value_from_the_device(architecture):
    backbone = build_backbone(architecture, 2, 16, 1, 16, 0).train()
    tokens = padded([b"abcd", b"ab"], backbone.device, left=False)

    def reads(forward):
        with torch.profiler.profile() as profiler:
            forward()
        return sum(event.name == "aten::is_nonzero" for event in profiler.events())

    assert reads(lambda: summed_loss(backbone, tokens)) == 0
    assert reads(lambda: backbone(tokens, use_cache=False)) > 0


def test_lightning_does_not_poll_the_ranks_for_a_signal(monkeypatch):
    polls = []
    monkeypatch.setattr(torch.distributed, "broadcast", lambda *_, **__: polls.append(1))
    trainer = Trainer(accelerator="cpu", plugins=LightningEnvironment(), barebones=True)
    trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor()
    disable_signal_handlers(trainer)
    trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor()
    assert polls == [1]


def test_sampling_stays_on_the_device_and_seldom_waits_for_it(backbone, monkeypatch):
    monkeypatch.setattr("reanalogy.models.generation.decoding._MOST_STEPS", 32)
    steps = []
    backbone.to("meta").register_forward_hook(lambda *_: steps.append(1))
    requests = (Request("fact", 2, 0), Request("rule_then_fact", 18, 1))
    with OneDevice() as mode:
        answers = continue_prompts(backbone, [Prompt(facts, requests) for facts in FACTS])
    assert list(map(len, answers)) == [2, 2, 2]
    assert mode.waits < len(steps) / 6


def test_scoring_and_the_beam_search_stay_on_the_device(backbone):
    learner = ByteLearner("model", backbone.to("meta"), "python")
    with OneDevice():
        assert len(learner.bits(FACTS, ["a", "bc", "d"])) == 3
        assert len(BeamSearch(backbone).log_probabilities(FACTS, [".", ".+", "a"])) == 3
        assert BeamSearch(backbone).propose(FACTS, [None] * 3) == [{}] * 3


def test_generation_has_tf32_and_no_cudnn_and_leaves_both_as_they_were():
    def state():
        return torch.backends.cuda.cudnn_sdp_enabled(), torch.get_float32_matmul_precision()

    with attention_kernels("cudnn"):
        with inference(torch.device("cuda")):
            assert state() == (False, "high")
        assert state() == (True, "highest")


@pytest.fixture
def gpu(monkeypatch):
    def install(capability, *, driver_works=True, built=("sm_75", "sm_86", "sm_90a", "sm_100")):
        for name, answer in {
            "device_count": 1,
            "is_available": driver_works,
            "get_device_capability": capability,
            "get_device_name": "Some GPU",
            "get_arch_list": built,
        }.items():
            monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)

    return install


@pytest.mark.parametrize("capability", [(7, 5), (8, 9), (9, 0), (10, 3)])
def test_a_usable_gpu_is_used(gpu, capability):
    gpu(capability)
    assert default_device() == "cuda"


@pytest.mark.parametrize(
    ("device", "capability", "compiler", "compiles"),
    [
        ("cuda", (9, 0), "gcc", True),
        ("cuda", (9, 0), None, False),
        ("cuda", (6, 1), "gcc", False),
        ("cpu", (9, 0), "gcc", False),
    ],
)
def test_a_gpu_compiles_if_it_can(gpu, monkeypatch, capsys, device, capability, compiler, compiles):
    gpu(capability)
    monkeypatch.setattr(devices, "find_spec", lambda name: name == "triton")
    monkeypatch.setattr(shutil, "which", lambda name: compiler)
    assert devices.should_compile(torch.device(device)) == compiles
    assert ("uncompiled" in capsys.readouterr().err) == (device == "cuda" and not compiles)


def test_ptx_serves_later_generations(gpu):
    gpu((12, 0), built=["sm_90", "compute_90"])
    assert default_device() == "cuda"


@pytest.mark.parametrize(
    ("capability", "driver_works", "fix"),
    [((7, 0), True, "CUDA 12.6"), ((12, 0), True, "CUDA 13"), ((9, 0), False, "Update the driver")],
)
def test_an_unusable_gpu_gets_its_fix(gpu, capsys, capability, driver_works, fix):
    gpu(capability, driver_works=driver_works)
    with pytest.raises(UserError, match=fix):
        require_gpus(1)
    assert default_device() == "cpu"
    (message,) = capsys.readouterr().err.splitlines()
    assert fix in message
