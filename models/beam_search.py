"""A beam search for the rules that a model finds likeliest. It knows nothing of choosing one."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel

from reanalogy.data.vocabulary import END, PAD, RULE, encode_facts, encode_prompt
from reanalogy.induction.drafts import Draft
from reanalogy.models.decoding import decode, log_likelihoods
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

    def advance(self, first_row: int, choices: list[tuple[list[float], list[int]]]) -> None:
        """`choices` has the best log-probabilities of each row, and the tokens that have them."""
        options = [
            (beam.log_probability + gain, row, token, beam)
            for row, beam in enumerate(self.beams, first_row)
            for gain, token in zip(*choices[row], strict=True)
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


@dataclass(frozen=True)
class BeamSearch:
    """A backbone as the `Proposer` that induction asks for."""

    backbone: PreTrainedModel
    width: int = WIDTH

    def propose(
        self,
        prompts: Sequence[Sequence[str]],
        drafts: Sequence[Draft | None],
    ) -> list[dict[str, float]]:
        """For each prompt, the rules that a beam search finds, with their log-probabilities."""
        searches = [_Search(draft, row, self.width) for row, draft in enumerate(drafts)]

        def advance(logits: Tensor) -> tuple[Tensor, Tensor]:
            # Drafts prune on the host, so each step has to wait for the device.
            gains, best = logits.log_softmax(1).topk(_BRANCHES)
            choices = list(zip(gains.tolist(), best.tolist(), strict=True))
            first_row = 0
            for search in searches:
                count = len(search.beams)
                search.advance(first_row, choices)
                first_row += count
            beams = [beam for search in searches for beam in search.beams]
            tokens = torch.tensor([beam.text[-1] for beam in beams], device=logits.device)
            return tokens, torch.tensor([beam.source for beam in beams])

        decode(self.backbone, _before_rule(prompts), advance)
        return [search.found for search in searches]

    def log_probabilities(
        self, prompts: Sequence[Sequence[str]], patterns: Sequence[str]
    ) -> list[float]:
        """The log-probability of each pattern after its prompt."""
        slots = [encode_facts([pattern]) for pattern in patterns]
        return log_likelihoods(self.backbone, _before_rule(prompts), slots)


def _before_rule(prompts: Sequence[Sequence[str]]) -> list[bytes]:
    return [encode_prompt(facts) + bytes([RULE]) for facts in prompts]
