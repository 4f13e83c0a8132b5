"""The beam search over a torch backbone, on any device."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from reanalogy.data.vocabulary import encode_facts
from reanalogy.induction.prefixes import PartialRule
from reanalogy.models.generation.beams import BRANCHES, BeamLimits, Beams, rule_prompts
from reanalogy.models.generation.decoding import decode, log_likelihoods


@dataclass(frozen=True)
class BeamSearch:
    """A backbone as a `Model` for verified induction."""

    backbone: nn.Module

    def propose(
        self, prompts: Sequence[Sequence[str]], partials: Sequence[PartialRule | None]
    ) -> list[dict[str, float]]:
        """Return the rules that a beam search finds for each prompt, with log-probabilities."""
        beams = Beams(partials, BeamLimits())

        def advance(logits: Tensor) -> tuple[Tensor, Tensor]:
            # Pruning runs on the host, so each step has to wait for the device.
            log_probs, best = logits.log_softmax(1).topk(BRANCHES)
            tokens, sources = beams.advance(log_probs.tolist(), best.tolist())
            return torch.tensor(tokens, device=logits.device), torch.tensor(sources)

        decode(self.backbone, rule_prompts(prompts), advance)
        return beams.found

    def log_probabilities(
        self, prompts: Sequence[Sequence[str]], patterns: Sequence[str]
    ) -> list[float]:
        """Return the log-probability of each pattern after its prompt."""
        slots = [encode_facts([pattern]) for pattern in patterns]
        return log_likelihoods(self.backbone, rule_prompts(prompts), slots)
