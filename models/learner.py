"""A trained GPT or ReGPT, in the shape that scoring expects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from torch import nn

from reanalogy.data.vocabulary import encode_facts, encode_prompt
from reanalogy.induction.verifying import agreed_fact, beliefs, fits, ranked, survivors
from reanalogy.models.generation.beam_search import BeamSearch
from reanalogy.models.generation.decoding import UNWRITABLE, continue_prompts, log_likelihoods
from reanalogy.rules import Dialect
from reanalogy.scoring.protocol import Prompt, Reply


@dataclass(frozen=True)
class ByteLearner:
    name: str
    backbone: nn.Module  # in eval mode
    dialect: Dialect | None  # of the rules that it was shown; None for GPT
    reads_counterexamples: bool = False  # whether it was trained with them

    def answer(self, prompts: Sequence[Prompt]) -> list[list[Reply]]:
        if not self.reads_counterexamples:
            prompts = [replace(prompt, counterexamples=()) for prompt in prompts]
        return continue_prompts(self.backbone, prompts)

    def induce(
        self,
        shown: Sequence[tuple[str, ...]],
        seeds: Sequence[int],
        counterexamples: Sequence[tuple[str, ...]] = (),
    ) -> list[Reply]:
        """Search for rules. Drop any that match a counterexample, unless that leaves none."""
        replies = []
        each = survivors(BeamSearch(self.backbone), self.dialect or "python", shown)
        for at, unwanted in enumerate(counterexamples):
            each[at] = [one for one in each[at] if fits(one.rule, (), unwanted)] or each[at]
        for found, facts, seed in zip(each, shown, seeds, strict=True):
            best = ranked(beliefs(found), facts)[0].pattern if found else None
            replies.append(Reply(agreed_fact(found, facts, Random(seed)), best))
        return replies

    def bits(self, shown: Sequence[Sequence[str]], facts: Sequence[str]) -> list[float]:
        """Return each fact's cost in bits, with the rule marker masked as in `direct`."""
        prompts, slots = list(map(encode_prompt, shown)), [encode_facts([fact]) for fact in facts]
        nats = log_likelihoods(self.backbone, prompts, slots, banned=UNWRITABLE)
        return [-value / math.log(2) for value in nats]
