"""A trained GPT or ReGPT, in the shape that scoring expects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import torch
from transformers import PreTrainedModel

from reanalogy.data.vocabulary import encode_prompt
from reanalogy.models.decoding import UNWRITABLE, continue_prompts, padded
from reanalogy.models.induction.choosing import beliefs, ranked
from reanalogy.models.induction.drawing import agreed_fact
from reanalogy.models.induction.verifying import Evidence, survivors
from reanalogy.rules import Dialect
from reanalogy.scoring.protocol import Prompt, Reply


@dataclass(frozen=True)
class ByteLearner:
    name: str
    backbone: PreTrainedModel  # in eval mode
    dialect: Dialect | None  # of the rules that it was shown; None for GPT

    def answer(self, prompts: Sequence[Prompt]) -> list[list[Reply]]:
        return continue_prompts(self.backbone, prompts)

    def induce(self, shown: Sequence[tuple[str, ...]], seeds: Sequence[int]) -> list[Reply]:
        replies = []
        each = survivors(self.backbone, self.dialect or "python", list(map(Evidence, shown)))
        for found, facts, seed in zip(each, shown, seeds, strict=True):
            best = ranked(beliefs(found), facts)[0].pattern if found else None
            replies.append(Reply(agreed_fact(found, facts, Random(seed)), best))
        return replies

    @torch.no_grad()
    def bits(self, shown: Sequence[Sequence[str]], facts: Sequence[str]) -> list[float]:
        """The rule marker is masked, as in `direct`, so ReGPT doesn't pay for expecting a rule."""
        rows = [encode_prompt([*before, fact]) for before, fact in zip(shown, facts, strict=True)]
        tokens = padded(rows, self.backbone.device, left=False)
        logits = self.backbone(input_ids=tokens[:, :-1], use_cache=False).logits.float()
        logits[..., UNWRITABLE] = -torch.inf
        nats = -logits.log_softmax(2).gather(2, tokens[:, 1:, None])[..., 0].cpu()
        return [
            losses[len(row) - len(fact.encode()) - 2 : len(row) - 1].sum().item() / math.log(2)
            for losses, row, fact in zip(nats, rows, facts, strict=True)
        ]
