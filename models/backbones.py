"""Byte-level language models from `transformers`. GPT and ReGPT use the same ones."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model
from torch.nn import functional
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedModel, masking_utils
from transformers.models.lfm2.modeling_lfm2 import Lfm2ShortConv

from reanalogy.data.vocabulary import PAD, SIZE
from reanalogy.errors import UserError
from reanalogy.models.architectures import config_for
from reanalogy.models.generation.caches import prefill
from reanalogy.models.layers import ATTENTION, ShortConv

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
) -> PreTrainedModel:
    """An untrained model of any causal `model_type`. `config` has further keys for its config."""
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


def checked(backbone: PreTrainedModel) -> PreTrainedModel:
    """Refuses a model that sees ahead or whose cache errs, since its scores would be wrong."""
    was_training, texts = backbone.training, [b"ab-12", b"x=3"]
    with torch.no_grad():
        backbone.eval()
        whole = [backbone(torch.tensor([list(t + b"yz")]), use_cache=False).logits for t in texts]
        stepped = prefill(backbone, texts).extend(torch.tensor([list(b"y")] * 2))
    expected = torch.cat([logits[:, -2:-1] for logits in whole])
    if not (stepped - expected).abs().max() <= 1e-4 * expected.abs().max():
        raise UserError(
            f"{backbone.config.model_type} gives other logits a token at a time than all at once, "
            "so it can't be decoded here. Choose another architecture."
        )
    return backbone.train(was_training)


def backbone_from(config: Mapping[str, Any]) -> PreTrainedModel:
    """An untrained model from the plain dictionary that `plain_config` gives."""
    # A stored config mustn't name code to fetch, as a kernel or as a class.
    safe = {k: v for k, v in config.items() if "implementation" not in k and k != "auto_map"}
    # JSON has no infinity, so `transformers` writes {"__float__": "Infinity"}.
    safe = json.loads(
        json.dumps(safe), object_hook=lambda d: float(d["__float__"]) if "__float__" in d else d
    )
    backbone = AutoModelForCausalLM.from_config(
        AutoConfig.for_model(**safe),
        attn_implementation=ATTENTION if config["model_type"] in _SHARING_PREFIXES else None,
        dtype=torch.float32,
        trust_remote_code=False,
    )
    for module in backbone.modules():
        if isinstance(module, Lfm2ShortConv):
            module.__class__ = ShortConv  # a new layer would draw other initial weights
    return backbone


def plain_config(backbone: PreTrainedModel) -> dict[str, Any]:
    return json.loads(backbone.config.to_json_string(use_diff=False))


def read_backbone(folder: Path) -> PreTrainedModel:
    """From an exported folder."""
    backbone = backbone_from(json.loads((folder / "config.json").read_bytes()))
    load_model(backbone, folder / "model.safetensors")
    return backbone


def compile_blocks(backbone: PreTrainedModel, attention: str) -> None:
    """In place, so that weights keep their names; by block, so that depth costs no compile time.

    `attention` names the kernel that the blocks will run with.
    """
    torch.compiler.reset()  # or a sweep's job would reuse the code of the job before
    torch.compiler.config.cache_key_tag = attention  # torch's own key leaves the kernel out
    torch._dynamo.config.optimize_ddp = False  # it cuts each block in pieces that miss the cache
    triton = import_module("torch._inductor.config").triton
    if hasattr(triton, "mix_order_reduction_non_strict_mode"):  # from torch 2.11
        triton.mix_order_reduction_non_strict_mode = True  # or a short shard would compile anew
    for module in backbone.modules():
        if type(module).__name__ in (backbone._no_split_modules or ()):
            module.compile(dynamic=True)


def summed_loss(backbone: PreTrainedModel, tokens: torch.Tensor) -> torch.Tensor:
    """Cross-entropy over every real token of `tokens` (rows, width), padded on the right.

    Padding only ever follows the real tokens, so no mask is needed and attention stays fused.
    """
    with _without_packing_check():
        logits = backbone(input_ids=tokens[:, :-1], use_cache=False).logits
    return functional.cross_entropy(
        logits.flatten(0, 1).float(), tokens[:, 1:].flatten(), ignore_index=PAD, reduction="sum"
    )


@contextmanager
def _without_packing_check() -> Iterator[None]:
    """Given no mask, transformers looks for packed rows, and waits for the device to answer."""
    check = masking_utils.find_packed_sequence_indices
    masking_utils.find_packed_sequence_indices = lambda position_ids: None
    try:
        yield
    finally:
        masking_utils.find_packed_sequence_indices = check


def training_flops(backbone: PreTrainedModel) -> tuple[int, int]:
    """Operations to train on a token: a fixed part, and a part per token attended to."""
    config = backbone.config
    kinds = getattr(config, "layer_types", None) or ["full_attention"] * config.num_hidden_layers
    tied_head = SIZE * config.hidden_size * getattr(config, "tie_word_embeddings", False)
    multiplied = backbone.num_parameters(exclude_embeddings=True) + tied_head
    return 6 * multiplied, 12 * sum(kind in _ATTENDING for kind in kinds) * config.hidden_size
