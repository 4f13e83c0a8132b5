"""From our few sizes to the config of any causal architecture in `transformers`."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from transformers import AutoConfig
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from reanalogy.data.vocabulary import BEGIN, CONTEXT, END, PAD, SIZE
from reanalogy.errors import UserError
from reanalogy.utils.terminal import notice

TOKENS = {"vocab_size": SIZE, "pad_token_id": PAD, "bos_token_id": BEGIN, "eos_token_id": END}
_MLP_WIDTHS = ("intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size")


def config_for(
    architecture: str,
    layers: int,
    width: int,
    heads: int,
    mlp_width: int,
    dropout: float,
    further: Mapping[str, Any],
) -> dict[str, Any]:
    """Return a config with each size under the names that the architecture has for it."""
    if architecture not in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
        raise UserError(
            f"transformers has no causal language model of the type {architecture}. "
            f"{_hint(architecture, MODEL_FOR_CAUSAL_LM_MAPPING_NAMES)}"
        )
    stock = AutoConfig.for_model(architecture)
    known = stock.to_dict()
    sizes = {
        "num_hidden_layers": layers,
        "hidden_size": width,
        "num_attention_heads": heads,
        "num_key_value_heads": heads,
        "head_dim": width // heads,
        "max_position_embeddings": CONTEXT,
        "expand": max(mlp_width // width, 1),  # a state-space model's
        **dict.fromkeys(_MLP_WIDTHS, mlp_width),
    }
    dropouts = {key: dropout for key in known if key.endswith(("dropout", "pdrop"))}
    if dropout and not dropouts:
        raise UserError(f"{architecture} has no dropout. Set backbone.dropout=0.")
    if not hasattr(stock, "hidden_size") or not hasattr(stock, "num_hidden_layers"):
        raise UserError(f"{architecture} has no one width and depth. Choose another architecture.")
    sizes, further = (
        {stock.attribute_map.get(key, key): value for key, value in given.items()}
        for given in (sizes, further)
    )
    for key in further.keys() - known.keys():
        raise UserError(f"{architecture} has no backbone.config.{key}. {_hint(key, known)}")
    for key in further.keys() & TOKENS.keys():
        raise UserError(f"The vocabulary is fixed, so remove backbone.config.{key}.")
    context = stock.attribute_map.get("max_position_embeddings", "max_position_embeddings")
    if further.get(context, CONTEXT) < CONTEXT:
        raise UserError(f"A row may have {CONTEXT} tokens, so raise backbone.config.{context}.")
    if not known.keys() & {*_MLP_WIDTHS, "expand"}:
        notice(f"{architecture} has a fixed MLP width, so backbone.mlp_width doesn't apply.")
    fitting = {key: value for key, value in sizes.items() if key in known}
    own = _our_choices(architecture, layers)
    return {"model_type": architecture, **TOKENS, **fitting, **dropouts, **own, **further}


def stored_config(values: Mapping[str, Any]) -> Any:
    """Return a `transformers` config from plain values, without any that name code to fetch."""
    safe = {k: v for k, v in values.items() if "implementation" not in k and k != "auto_map"}
    # JSON has no infinity, so `transformers` writes {"__float__": "Infinity"}.
    safe = json.loads(
        json.dumps(safe), object_hook=lambda d: float(d["__float__"]) if "__float__" in d else d
    )
    return AutoConfig.for_model(**safe)


def sizes_of(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `backbone` settings that describe a model's `plain_config`."""
    if "_target_" in values:
        return {"config": values["arguments"]}
    config = stored_config(values)
    mlp_width = next(filter(None, (getattr(config, key, None) for key in _MLP_WIDTHS)), None)
    dropouts = [v for key, v in config.to_dict().items() if key.endswith(("_dropout", "pdrop"))]
    return {
        "architecture": config.model_type,
        "layers": config.num_hidden_layers,
        "width": config.hidden_size,
        "heads": getattr(config, "num_attention_heads", 1),
        "mlp_width": mlp_width or 4 * config.hidden_size,
        "dropout": max(filter(None, dropouts), default=0.0),
    }


def _our_choices(architecture: str, layers: int) -> dict[str, Any]:
    if architecture == "gpt2":
        return {
            "pad_token_id": None,  # or every step searches for padding, to warn that it has no mask
            "activation_function": "gelu_pytorch_tanh",  # GPT-2's own function, as one kernel
        }
    if architecture == "lfm2":
        return {
            "block_auto_adjust_ff_dim": False,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e6},
            "conv_L_cache": 5,
            # Convolutions hand attention each byte's neighbours, so copying is learnt early.
            "layer_types": ["full_attention" if i % 2 else "conv" for i in range(layers)],
        }
    return {}


def _hint(given: str, known: Mapping[str, Any]) -> str:
    close = get_close_matches(given, known, n=1)
    return f"Did you mean {close[0]}?" if close else "See its documentation."
