"""Running any backbone, stock or custom: its logits, and its next-token loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel, masking_utils

from reanalogy.data.vocabulary import PAD


def summed_loss(backbone: nn.Module, tokens: Tensor) -> Tensor:
    """Return the cross-entropy, summed over the real tokens of `tokens` (rows, width)."""
    logits = logits_of(backbone, tokens[:, :-1])
    return functional.cross_entropy(
        logits.flatten(0, 1).float(), tokens[:, 1:].flatten(), ignore_index=PAD, reduction="sum"
    )


def logits_of(backbone: nn.Module, tokens: Tensor) -> Tensor:
    """Return the logits (rows, width, 256) for `tokens` (rows, width), padded on the right.

    Padding only ever follows the real tokens, so no mask is needed and attention stays fused.
    """
    if not isinstance(backbone, PreTrainedModel):
        return backbone(tokens)
    # Given no mask, transformers looks for packed rows, and waits for the device to answer.
    check = masking_utils.find_packed_sequence_indices
    masking_utils.find_packed_sequence_indices = lambda position_ids: None
    try:
        return backbone(input_ids=tokens, use_cache=False).logits
    finally:
        masking_utils.find_packed_sequence_indices = check


def device_of(backbone: nn.Module) -> torch.device:
    return next(backbone.parameters()).device
