"""A beam search for the rules that a model finds likeliest. It knows nothing of choosing one."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import torch
from transformers import PreTrainedModel

from reanalogy.data.vocabulary import END, PAD, RULE, encode_prompt, encode_rule
from reanalogy.models.decoding import padded
from reanalogy.models.induction.drafts import Draft
from reanalogy.rules import MAX_LENGTH

WIDTH = 12
_BRANCHES = 8  # next bytes tried for each beam
_MARGIN = 7  # nats behind the leader, beyond which a beam is dropped


class _Beam(NamedTuple):
    text: bytes
    log_probability: float
    draft: Draft | None  # None if nothing is pruned
    source: int  # the row of the cache that it goes on from


class _Search:
    def __init__(self, draft: Draft | None, row: int, width: int) -> None:
        self.beams = [_Beam(b"", 0.0, draft, row)]
        self.found: dict[str, float] = {}
        self._width = width

    def advance(self, first_row: int, choices: list[list[tuple[float, int]]]) -> None:
        """`choices` has the likeliest tokens of each row, with their log-probabilities."""
        options = [
            (beam.log_probability + gain, row, token, beam)
            for row, beam in enumerate(self.beams, first_row)
            for gain, token in choices[row]
        ]
        self.beams, floor = [], self._floor()
        for total, row, token, (text, _, draft, _) in sorted(options, reverse=True):
            if total < floor or len(self.beams) == self._width:
                break
            if token == END and (not draft or draft.fits()):
                with suppress(UnicodeDecodeError):
                    self.found[text.decode()] = total
            elif token < PAD and len(text) < MAX_LENGTH:
                longer = draft and draft.extended(token)
                if longer or not draft:
                    self.beams.append(_Beam(text + bytes([token]), total, longer, row))
                    floor = max(floor, total - _MARGIN)

    def _floor(self) -> float:
        best = sorted(self.found.values(), reverse=True)
        return max([-math.inf, *best[self._width - 1 :], *(top - _MARGIN for top in best[:1])])


@torch.no_grad()
def propose(
    backbone: PreTrainedModel,
    prompts: Sequence[Sequence[str]],
    drafts: Sequence[Draft | None],
    width: int = WIDTH,
) -> list[dict[str, float]]:
    """For each prompt, rules and their log-probabilities. Each prompt is read once."""
    searches = [_Search(draft, row, width) for row, draft in enumerate(drafts)]
    rows = [encode_prompt(facts) + bytes([RULE]) for facts in prompts]
    tokens = padded(rows, backbone.device, left=True)
    mask = tokens != PAD
    positions, cache = (mask.cumsum(1) - 1).clamp(min=0), None
    while True:
        output = backbone(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        gains, best = output.logits[:, -1].float().log_softmax(1).topk(_BRANCHES)
        choices = [
            list(zip(*row, strict=True)) for row in zip(gains.tolist(), best.tolist(), strict=True)
        ]
        beams: list[_Beam] = []
        first_row = 0
        for search in searches:
            count = len(search.beams)
            search.advance(first_row, choices)
            beams, first_row = beams + search.beams, first_row + count
        if not beams:
            return [search.found for search in searches]
        sources = torch.tensor([beam.source for beam in beams], device=backbone.device)
        cache = output.cache
        cache.reorder_cache(sources)
        tokens = torch.tensor([beam.text[-1] for beam in beams], device=backbone.device)[:, None]
        mask = torch.cat([mask[sources], mask.new_ones(len(beams), 1)], dim=1)
        positions = positions[sources, -1:] + 1


@torch.no_grad()
def log_probabilities(
    backbone: PreTrainedModel, prompts: Sequence[Sequence[str]], patterns: Sequence[str]
) -> list[float]:
    """Of writing each pattern after its prompt."""
    starts = [encode_prompt(facts) for facts in prompts]
    rows = [start + encode_rule(pattern) for start, pattern in zip(starts, patterns, strict=True)]
    tokens = padded(rows, backbone.device, left=False)
    logits = backbone(input_ids=tokens[:, :-1], use_cache=False).logits.float()
    each = logits.log_softmax(2).gather(2, tokens[:, 1:, None])[..., 0].cpu()
    return [
        gains[len(start) : len(row) - 1].sum().item()
        for gains, start, row in zip(each, starts, rows, strict=True)
    ]
