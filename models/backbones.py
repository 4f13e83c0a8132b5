"""Byte-level language models from `transformers`. GPT and ReGPT use the same ones."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors.torch import load_model
from torch.nn import functional
from transformers import (
    AutoModelForCausalLM,
    GPT2Config,
    Lfm2Config,
    PreTrainedConfig,
    PreTrainedModel,
)
from transformers.models.lfm2.modeling_lfm2 import Lfm2ShortConv

from reanalogy.data.vocabulary import BEGIN, CONTEXT, END, PAD, SIZE
from reanalogy.models.layers import ATTENTION, ShortConv

Architecture = Literal["gpt2", "lfm2"]

_CONFIGS: dict[str, type[PreTrainedConfig]] = {"gpt2": GPT2Config, "lfm2": Lfm2Config}

# LFM2 advertises an optional CUDA kernel for its convolutions, even on a CPU.
logging.getLogger("transformers.integrations.hub_kernels").setLevel(logging.ERROR)


def build_backbone(
    architecture: Architecture, layers: int, width: int, heads: int, mlp_width: int, dropout: float
) -> PreTrainedModel:
    config: dict[str, Any] = {
        "model_type": architecture,
        "vocab_size": SIZE,
        "pad_token_id": PAD,
        "bos_token_id": BEGIN,
        "eos_token_id": END,
    }
    if architecture == "gpt2":
        config |= dict.fromkeys(["embd_pdrop", "attn_pdrop", "resid_pdrop"], dropout) | {
            "pad_token_id": None,  # or every step searches for padding, to warn that it has no mask
            "n_layer": layers,
            "n_embd": width,
            "n_head": heads,
            "n_inner": mlp_width,
            "n_positions": CONTEXT,
            "activation_function": "gelu_pytorch_tanh",  # GPT-2's own function, as one kernel
        }
    else:
        config |= {
            "num_hidden_layers": layers,
            "hidden_size": width,
            "num_attention_heads": heads,
            "num_key_value_heads": heads,
            "intermediate_size": mlp_width,
            "block_auto_adjust_ff_dim": False,
            "max_position_embeddings": CONTEXT,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e6},
            "conv_L_cache": 5,
            # Convolutions hand attention each byte's neighbours, so copying is learnt early.
            "layer_types": ["full_attention" if i % 2 else "conv" for i in range(layers)],
        }
    return backbone_from(config)


def backbone_from(config: Mapping[str, Any]) -> PreTrainedModel:
    """An untrained model from the plain dictionary that `model.config.to_dict()` gives."""
    parsed = _CONFIGS[config["model_type"]].from_dict(dict(config))
    backbone = AutoModelForCausalLM.from_config(parsed, attn_implementation=ATTENTION)
    for module in backbone.modules():
        if isinstance(module, Lfm2ShortConv):
            module.__class__ = ShortConv  # a new layer would draw other initial weights
    return backbone


def read_backbone(folder: Path) -> PreTrainedModel:
    """From an exported folder."""
    backbone = backbone_from(json.loads((folder / "config.json").read_bytes()))
    load_model(backbone, folder / "model.safetensors")
    return backbone


def compile_blocks(backbone: PreTrainedModel) -> None:
    """In place, so that weights keep their names; by block, so that depth costs no compile time."""
    for module in backbone.modules():
        if type(module).__name__ in (backbone._no_split_modules or ()):
            module.compile(dynamic=True)


def summed_loss(backbone: PreTrainedModel, tokens: torch.Tensor) -> torch.Tensor:
    """Cross-entropy over every real token of `tokens` (rows, width), padded on the right.

    Padding only ever follows the real tokens, so no mask is needed and attention stays fused.
    """
    logits = backbone(input_ids=tokens[:, :-1], use_cache=False).logits
    return functional.cross_entropy(
        logits.flatten(0, 1).float(), tokens[:, 1:].flatten(), ignore_index=PAD, reduction="sum"
    )


def training_flops(backbone: PreTrainedModel) -> tuple[int, int]:
    """Operations to train on a token: a fixed part, and a part per token attended to."""
    config = backbone.config
    kinds = getattr(config, "layer_types", None) or ["full_attention"] * config.num_hidden_layers
    multiplied = backbone.num_parameters(exclude_embeddings=True) + SIZE * config.hidden_size
    return 6 * multiplied, 12 * kinds.count("full_attention") * config.hidden_size
