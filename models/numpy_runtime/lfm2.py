"""An exported LFM2's forward pass in NumPy, which loads in a fraction of the time that torch takes.

It covers the shipped architecture at any size: no biases, no grouped heads, and unscaled RoPE.
"""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from threadpoolctl import ThreadpoolController

from reanalogy.models.numpy_runtime.cache import Floats, Indices, NumpyCache


class NumpyLfm2:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self._layer_types = config["layer_types"]
        self._heads = config["num_attention_heads"]
        self._eps = config["norm_eps"]
        size = config["hidden_size"] // self._heads
        theta = config["rope_parameters"]["rope_theta"]
        self._frequencies = theta ** -(np.arange(0, size, 2) / size)
        # Transposed, so that a linear layer is `inputs @ weight`.
        self._weights = {
            name.removeprefix("model.").removesuffix(".weight"): weight.T.astype(np.float32, "C")
            for name, weight in load_file(folder / "model.safetensors").items()
        }
        self._weights.setdefault("lm_head", self._weights["embed_tokens"])

    # The products are small, and on a busy machine threads would wait for each other at every one.
    @ThreadpoolController().wrap(limits=1, user_api="blas")
    def extend(self, cache: NumpyCache, tokens: Indices) -> Floats:
        """Append `tokens` (rows, count) to the cache, and return the logits after each."""
        angles = cache.advance(tokens.shape[1])[..., None] * self._frequencies
        cos, sin = np.cos(angles, dtype=np.float32), np.sin(angles, dtype=np.float32)
        rotation = np.concatenate([cos, cos], axis=2), np.concatenate([-sin, sin], axis=2)
        hidden = self._weights["embed_tokens"].T[tokens]
        for layer, kind in enumerate(self._layer_types):
            inputs = self._rms_norm(f"layers.{layer}.operator_norm", hidden)
            if kind == "conv":
                hidden += self._short_conv(layer, inputs, cache)
            else:
                hidden += self._attention(layer, inputs, cache, rotation)
            hidden += self._mlp(layer, self._rms_norm(f"layers.{layer}.ffn_norm", hidden))
        return self._linear("lm_head", self._rms_norm("embedding_norm", hidden))

    def _short_conv(self, layer: int, inputs: Floats, cache: NumpyCache) -> Floats:
        name, (rows, count, width) = f"layers.{layer}.conv", inputs.shape
        gates = self._linear(f"{name}.in_proj", inputs).reshape(rows, count, 3, width)
        before, after, values = gates.transpose(2, 0, 1, 3)
        taps = self._weights[f"{name}.conv"]  # (kernel, 1, width)
        gated = cache.with_history(layer, before * values, len(taps) - 1)
        mixed = gated[:, :count] * taps[0]
        for shift in range(1, len(taps)):
            mixed += gated[:, shift : shift + count] * taps[shift]
        return self._linear(f"{name}.out_proj", after * mixed)

    def _attention(
        self, layer: int, inputs: Floats, cache: NumpyCache, rotation: tuple[Floats, Floats]
    ) -> Floats:
        name = f"layers.{layer}.self_attn"

        def heads(projection: str) -> Floats:
            flat = self._linear(f"{name}.{projection}", inputs)
            return flat.reshape(*inputs.shape[:2], self._heads, -1).transpose(2, 0, 1, 3).copy()

        query = self._rms_norm(f"{name}.q_layernorm", heads("q_proj"))
        key = self._rms_norm(f"{name}.k_layernorm", heads("k_proj"))
        query, key = _rotated(query, *rotation) * query.shape[3] ** -0.5, _rotated(key, *rotation)
        mixed = cache.attend(layer, query, key, heads("v_proj"))
        return self._linear(f"{name}.out_proj", mixed.transpose(1, 2, 0, 3).reshape(inputs.shape))

    def _mlp(self, layer: int, inputs: Floats) -> Floats:
        name = f"layers.{layer}.feed_forward"
        half = self._linear(f"{name}.w1", inputs) * np.float32(0.5)
        silu = half + half * np.tanh(half)  # unlike exp, tanh can't overflow
        return self._linear(f"{name}.w2", silu * self._linear(f"{name}.w3", inputs))

    def _linear(self, name: str, inputs: Floats) -> Floats:
        """Apply a linear layer as one product. Given three axes, NumPy would do one per row."""
        outputs = inputs.reshape(-1, inputs.shape[2]) @ self._weights[name]
        return outputs.reshape(*inputs.shape[:2], -1)

    def _rms_norm(self, name: str, inputs: Floats) -> Floats:
        mean_square = np.einsum("...i,...i", inputs, inputs)[..., None] / inputs.shape[-1]
        return inputs / np.sqrt(mean_square + self._eps) * self._weights[name]


def _rotated(heads: Floats, cos: Floats, sin: Floats) -> Floats:
    """Apply RoPE, which pairs each number in a head's first half with one in its second."""
    half = heads.shape[3] // 2
    return heads * cos + np.concatenate([heads[..., half:], heads[..., :half]], axis=3) * sin
