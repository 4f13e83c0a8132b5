"""Top-k sampling of facts and rules, with a key-value cache.

Each prompt is read once, however many continuations are wanted of it. Each continuation has its
own random numbers, so it comes out the same in any batch.
"""

from collections.abc import Sequence
from random import Random

import torch
from transformers import PreTrainedModel

from reanalogy.data.vocabulary import BEGIN, END, PAD, RULE, SIZE, encode_prompt
from reanalogy.rules import MAX_LENGTH
from reanalogy.scoring.protocol import Prompt, Reply, Request

UNWRITABLE = [PAD, BEGIN, RULE]  # we place the rule marker; the model never chooses it

_SLOTS = {"fact": ["fact"], "rule": ["rule"], "rule_then_fact": ["rule", "fact"]}


class _Continuation:
    def __init__(self, request: Request) -> None:
        self.top_k = min(request.top_k, SIZE)
        self.rng = Random(request.seed)
        self.slots_left = list(_SLOTS[request.goal])
        self.written: dict[str, str | None] = {}
        self._needs_marker = self.slots_left[0] == "rule"
        self._slot = bytearray()

    def take(self, token: int) -> int:
        """Record a sampled token, and return the one to feed to the model."""
        if self._needs_marker:
            self._needs_marker = False
            return RULE
        if not self.slots_left:
            return END
        if token == END:
            self.written[self.slots_left.pop(0)] = _text(self._slot)
            self._slot.clear()
        elif len(self._slot) < MAX_LENGTH:
            self._slot.append(token)
        else:
            self.slots_left.clear()
        return token


@torch.no_grad()
def continue_prompts(backbone: PreTrainedModel, prompts: Sequence[Prompt]) -> list[list[Reply]]:
    groups = [[_Continuation(request) for request in prompt.requests] for prompt in prompts]
    rows = [continuation for group in groups for continuation in group]
    tokens = padded([encode_prompt(prompt.facts) for prompt in prompts], backbone.device, left=True)
    mask = tokens != PAD
    positions = (mask.cumsum(1) - 1).clamp(min=0)
    # Which row of the cache each continuation goes on from; at first, its prompt's.
    sources: list[int] | None = [index for index, group in enumerate(groups) for _ in group]
    cache = None
    while rows:
        output = backbone(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        cache, logits, positions = output.cache, output.logits[:, -1], positions[:, -1:] + 1
        if sources is not None:
            index = torch.tensor(sources, device=backbone.device)
            cache.reorder_cache(index)
            logits, mask, positions = logits[index], mask[index], positions[index]
        fed = [row.take(token) for row, token in zip(rows, _sample(logits, rows), strict=True)]
        tokens = torch.tensor(fed, device=backbone.device)[:, None]
        mask = torch.cat([mask, mask.new_ones(len(rows), 1)], dim=1)
        sources = None
        going = [index for index, row in enumerate(rows) if row.slots_left]
        if len(going) <= 0.8 * len(rows):  # dropping rows copies the cache, so wait for a few
            index = torch.tensor(going, dtype=torch.long, device=backbone.device)
            cache.reorder_cache(index)
            tokens, mask, positions = tokens[index], mask[index], positions[index]
            rows = [rows[i] for i in going]
    return [[Reply(**row.written) for row in group] for group in groups]


def padded(sequences: Sequence[bytes], device: torch.device, *, left: bool) -> torch.Tensor:
    width, pad = max(map(len, sequences)), bytes.rjust if left else bytes.ljust
    rows = bytearray().join(pad(sequence, width, bytes([PAD])) for sequence in sequences)
    return torch.frombuffer(rows, dtype=torch.uint8).view(-1, width).to(device, torch.long)


def _sample(logits: torch.Tensor, rows: Sequence[_Continuation]) -> list[int]:
    """A token for each row of `logits` (rows, vocabulary), from among that row's top k."""
    logits = logits.float()
    logits[:, UNWRITABLE] = -torch.inf
    top_k = torch.tensor([row.top_k for row in rows], device=logits.device)[:, None]
    best, tokens = logits.topk(max(row.top_k for row in rows))
    ranks = torch.arange(best.shape[1], device=logits.device)
    cumulative = best.masked_fill(ranks >= top_k, -torch.inf).softmax(1).cumsum(1)
    dice = logits.new_tensor([row.rng.random() for row in rows])[:, None]
    chosen = (cumulative < dice * cumulative[:, -1:]).sum(1, keepdim=True)
    return tokens.gather(1, chosen).flatten().tolist()


def _text(slot: bytearray) -> str | None:
    try:
        return slot.decode()
    except UnicodeDecodeError:
        return None
