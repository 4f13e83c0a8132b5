"""Building backbones: the networks from bytes to logits, which GPT and ReGPT share.

A backbone is a causal model from `transformers`, or a custom one: any `nn.Module` that maps tokens
(rows, width) to logits (rows, width, 256).
"""

import json
import logging
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model
from torch import nn
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.models.lfm2.modeling_lfm2 import Lfm2ShortConv

from reanalogy.data.vocabulary import SIZE
from reanalogy.errors import UserError
from reanalogy.models.architectures import config_for, stored_config
from reanalogy.models.forward import logits_of
from reanalogy.models.generation.caches import prefill
from reanalogy.models.layers import ATTENTION, ShortConv
from reanalogy.utils.targets import building

_SHARING_PREFIXES = ("gpt2", "lfm2", "llama")  # their attention is plain, so ours can stand in
_ATTENDING = ("attention", "full_attention", "sliding_attention")

# Some layers advertise optional CUDA kernels, even on a CPU.
logging.getLogger("transformers.integrations.hub_kernels").setLevel(logging.ERROR)


def build_backbone(
    architecture: str,
    layers: int,
    width: int,
    heads: int,
    mlp_width: int,
    dropout: float,
    config: Mapping[str, Any] | None = None,
) -> nn.Module:
    """Return an untrained model of any causal `model_type`, with further keys in `config`."""
    sizes = config_for(architecture, layers, width, heads, mlp_width, dropout, config or {})
    if architecture in _SHARING_PREFIXES and not config:
        return backbone_from(sizes)
    try:
        return checked(backbone_from(sizes))
    except UserError:
        raise
    except Exception as error:  # each architecture has complaints of its own
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        raise UserError(
            f"Can't run {architecture} at these sizes: {reason}\nChange the sizes, or set what it "
            "needs with +backbone.config.KEY=VALUE."
        ) from error


def custom_backbone(cls: Callable[..., nn.Module], arguments: Mapping[str, Any]) -> nn.Module:
    """Return `cls(**arguments)`, if it works as a backbone."""
    with building("backbone._target_"), torch.no_grad():
        backbone: Any = cls(**arguments)
        logits = backbone.eval()(torch.zeros(2, 3, dtype=torch.long))
    if isinstance(backbone, PreTrainedModel) or getattr(logits, "shape", None) != (2, 3, SIZE):
        raise UserError(
            "backbone._target_ must be a plain nn.Module that maps tokens (rows, width) to a "
            f"tensor of logits (rows, width, {SIZE})."
        )
    backbone.built_with = dict(arguments)  # for `plain_config`
    return checked(backbone.train())


def checked(backbone: nn.Module) -> nn.Module:
    """Refuse a model that sees ahead or has a faulty cache, since its scores would be wrong."""
    was_training, texts = backbone.training, [b"ab-12", b"x=3"]
    with torch.no_grad():
        backbone.eval()
        at_once = [logits_of(backbone, torch.tensor([list(text + b"yz")])) for text in texts]
        stepped = prefill(backbone, texts).extend(torch.tensor([list(b"y")] * 2))
    expected = torch.cat([logits[:, -2:-1] for logits in at_once])
    if not (stepped - expected).abs().max() <= 1e-4 * expected.abs().max():
        raise UserError(
            f"{type(backbone).__name__} gives other logits a token at a time than all at once, so "
            "it can't be decoded here. Use a causal model, in which no position sees a later one."
        )
    return backbone.train(was_training)


def backbone_from(
    config: Mapping[str, Any], cls: Callable[..., nn.Module] | None = None
) -> nn.Module:
    """Return an untrained model from a `plain_config`. A custom one needs its class in `cls`."""
    if "_target_" in config:
        if not cls:
            raise UserError(
                f"This model's backbone is {config['_target_']!r}, and a checkpoint never imports "
                "code. If you trust that class, name it with +backbone._target_=package.Class."
            )
        return custom_backbone(cls, config["arguments"])
    backbone = AutoModelForCausalLM.from_config(
        stored_config(config),
        attn_implementation=ATTENTION if config["model_type"] in _SHARING_PREFIXES else None,
        dtype=torch.float32,
        trust_remote_code=False,
    )
    for module in backbone.modules():
        if isinstance(module, Lfm2ShortConv):
            module.__class__ = ShortConv  # a new layer would draw other initial weights
    return backbone


def plain_config(backbone: nn.Module) -> dict[str, Any]:
    """Return the plain values from which `backbone_from` builds this backbone again."""
    if isinstance(backbone, PreTrainedModel):
        return json.loads(backbone.config.to_json_string(use_diff=False))
    return {
        "_target_": f"{type(backbone).__module__}.{type(backbone).__qualname__}",
        "arguments": getattr(backbone, "built_with", {}),
        "parameters": count_parameters(backbone),
    }


def count_parameters(module: nn.Module) -> int:
    return sum(weight.numel() for weight in module.parameters())


def read_backbone(folder: Path) -> nn.Module:
    """Return the trained backbone in an exported folder."""
    backbone = backbone_from(json.loads((folder / "config.json").read_bytes()))
    load_model(backbone, folder / "model.safetensors")
    return backbone


def compile_blocks(backbone: nn.Module, attention: str) -> None:
    """Compile in place, so that weights keep their names, and by block, so that depth is free.

    `attention` names the kernel that the blocks will run with.
    """
    torch.compiler.reset()  # or a sweep's job would reuse the code of the job before
    torch.compiler.config.cache_key_tag = attention  # torch's own key leaves the kernel out
    torch._dynamo.config.optimize_ddp = False  # it cuts each block in pieces that miss the cache
    triton = import_module("torch._inductor.config").triton
    if hasattr(triton, "mix_order_reduction_non_strict_mode"):  # from torch 2.11
        triton.mix_order_reduction_non_strict_mode = True  # or a short shard would compile anew
    blocks = getattr(backbone, "_no_split_modules", [type(backbone).__name__]) or ()
    for module in backbone.modules():
        if type(module).__name__ in blocks:
            module.compile(dynamic=True)


def training_flops(backbone: nn.Module) -> tuple[int, int]:
    """Return the FLOPs to train on a token: a fixed part, and a part per token attended to."""
    if not isinstance(backbone, PreTrainedModel):  # we can't tell where it attends
        tables = [module for module in backbone.modules() if isinstance(module, nn.Embedding)]
        return 6 * (count_parameters(backbone) - sum(map(count_parameters, tables))), 0
    config = backbone.config
    kinds = getattr(config, "layer_types", None) or ["full_attention"] * config.num_hidden_layers
    tied_head = SIZE * config.hidden_size * getattr(config, "tie_word_embeddings", False)
    multiplied = backbone.num_parameters(exclude_embeddings=True) + tied_head
    return 6 * multiplied, 12 * sum(kind in _ATTENDING for kind in kinds) * config.hidden_size
