"""A weighted loss on many continuations of a few prompts, with gradients."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from reanalogy.data.vocabulary import PAD
from reanalogy.models.forward import device_of, logits_of, summed_loss
from reanalogy.models.generation.caches import SharedPrefixCache, padded
from reanalogy.models.layers import reads_history

_STRIDE = 12  # tokens between chances to drop the continuations that have ended


class Continuation(NamedTuple):
    prompt: bytes
    tokens: bytes
    weight: float


def weighted_losses(
    backbone: nn.Module, rows: Sequence[bytes], continuations: Sequence[Continuation]
) -> tuple[Tensor, Tensor]:
    """Return the weighted sum of the continuations' losses, and the next-token loss of `rows`.

    Each prompt begins one of the rows, so where the backbone allows it, it is read only once.
    """
    device = device_of(backbone)
    row_tokens = padded(rows, device, left=False)
    if not continuations:
        return torch.zeros((), device=device), summed_loss(backbone, row_tokens)
    ordered = sorted(continuations, key=lambda each: -len(each.tokens))
    weights = torch.tensor([each.weight for each in ordered], device=device)
    if not reads_history(backbone):
        return weights @ _unshared(backbone, ordered), summed_loss(backbone, row_tokens)
    cache = SharedPrefixCache(backbone, [*(each.prompt[:-1] for each in ordered), *rows])
    next_token = _losses(cache.prefix_logits(len(ordered))[:, :-1], row_tokens[:, 1:]).sum()
    tokens = padded([each.prompt[-1:] + each.tokens for each in ordered], device, left=False)
    inputs, targets, total = tokens[:, :-1], tokens[:, 1:], torch.zeros((), device=device)
    for start in range(0, inputs.shape[1], _STRIDE):
        active = sum(len(each.tokens) > start for each in ordered)
        cache.select(torch.arange(active))
        part = slice(active), slice(start, start + _STRIDE)
        total = total + weights[:active] @ _losses(cache.extend(inputs[part]), targets[part])
    return total, next_token


def _unshared(backbone: nn.Module, continuations: Sequence[Continuation]) -> Tensor:
    texts = [each.prompt + each.tokens for each in continuations]
    masked = [bytes([PAD]) * len(each.prompt) + each.tokens for each in continuations]
    inputs, targets = (padded(rows, device_of(backbone), left=False) for rows in (texts, masked))
    return _losses(logits_of(backbone, inputs[:, :-1]), targets[:, 1:])


def _losses(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the cross-entropy of each row, summed over its real tokens."""
    each = functional.cross_entropy(
        logits.flatten(0, 1).float(), targets.flatten(), ignore_index=PAD, reduction="none"
    )
    return each.view(targets.shape).sum(1)
