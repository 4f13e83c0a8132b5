"""The two layers that mix positions, attention and LFM2's convolution, as our backbones have them.

They compute what the stock layers do. While a `History` is active, they also read earlier
positions from it and add the new ones, in place of the cache of `transformers`.
"""

from contextvars import ContextVar
from typing import Any, Protocol

from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.models.lfm2.modeling_lfm2 import Lfm2ShortConv

ATTENTION = "reanalogy"  # as an `attn_implementation`


class History(Protocol):
    def attend(self, layer: nn.Module, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Return causal attention for (rows, heads, tokens, size). The query is already scaled."""

    def preceded(self, layer: nn.Module, inputs: Tensor, count: int) -> Tensor:
        """Return `inputs` (rows, tokens, width), after the `count` positions before them."""


# Not an argument, since transformers 5.17 passes none of ours on to the convolution.
active_history: ContextVar[History | None] = ContextVar("active_history", default=None)


def reads_history(backbone: nn.Module) -> bool:
    """Return whether every layer that mixes positions is one of ours, and in eval mode."""
    if not isinstance(backbone, PreTrainedModel):
        return False
    has_stock_layer = any(type(module) is Lfm2ShortConv for module in backbone.modules())
    ours = backbone.config._attn_implementation == ATTENTION
    return ours and not has_stock_layer and not backbone.training


def _history(layer: nn.Module) -> History | None:
    return None if layer.training else active_history.get()  # which torch.compile can't trace


_sdpa = AttentionInterface()["sdpa"]


def _attention(
    layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    if history := _history(layer):
        if (groups := query.shape[1] // key.shape[1]) > 1:
            key, value = key.repeat_interleave(groups, 1), value.repeat_interleave(groups, 1)
        return history.attend(layer, query * options["scaling"], key, value).transpose(1, 2), None
    return _sdpa(layer, query, key, value, mask, **options)


AttentionInterface.register(ATTENTION, _attention)
AttentionMaskInterface.register(ATTENTION, AttentionMaskInterface()["sdpa"])


class ShortConv(Lfm2ShortConv):
    """LFM2's gated convolution, as a sum of shifted copies.

    The stock layer calls `causal-conv1d` wherever that is installed, which refuses a kernel wider
    than 4, and otherwise `conv1d`, whose gradient compiles anew for every length.
    """

    def forward(self, hidden_states: Tensor, **options: Any) -> Tensor:
        history = _history(self)
        needs = ("cache", "past_key_values", "attention_mask", "seq_idx")  # as in `generate`
        if not history and any(options.get(name) is not None for name in needs):
            return super().forward(hidden_states, **options)
        before, after, values = self.in_proj(hidden_states).chunk(3, dim=2)
        taps, length = self.conv.weight[:, 0].T.contiguous(), values.shape[1]  # (kernel, width)
        if history:
            gated = history.preceded(self, before * values, len(taps) - 1)
        else:
            gated = functional.pad(before * values, (0, 0, len(taps) - 1, 0))
        mixed = gated[:, :length] * taps[0]
        for shift in range(1, len(taps)):
            mixed = mixed.addcmul(gated[:, shift : shift + length], taps[shift])
        return self.out_proj(after * (mixed if self.conv.bias is None else mixed + self.conv.bias))
