"""The ReGPT that comes with the package: `reanalogy export` of `experiment=shipped_reward`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from reanalogy.data.vocabulary import RULE
from reanalogy.induction.prefixes import PartialRule
from reanalogy.models.generation.beams import BRANCHES, BeamLimits, Beams, rule_prompts
from reanalogy.models.numpy_runtime.cache import NumpyCache
from reanalogy.models.numpy_runtime.lfm2 import NumpyLfm2

FOLDER = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class NumpyBeamSearch:
    """A `Proposer` that needs no torch. With the default limits, it agrees with `BeamSearch`."""

    model: NumpyLfm2
    limits: BeamLimits

    def propose(
        self, prompts: Sequence[Sequence[str]], partials: Sequence[PartialRule | None]
    ) -> list[dict[str, float]]:
        """Return the rules that a beam search finds for each prompt, with log-probabilities."""
        prefixes = [NumpyCache() for _ in prompts]
        for prefix, prompt in zip(prefixes, rule_prompts(prompts), strict=True):
            self.model.extend(prefix, np.array([list(prompt[:-1])]))
        beams, rows = Beams(partials, self.limits), NumpyCache(prefixes)
        tokens, sources = [RULE] * len(prompts), list(range(len(prompts)))
        while tokens:
            rows.select(sources)
            logits = self.model.extend(rows, np.array(tokens)[:, None])[:, 0]
            logits -= logits.max(1, keepdims=True)
            log_probs = logits - np.log(np.exp(logits).sum(1, keepdims=True))
            best = log_probs.argpartition(-BRANCHES)[:, -BRANCHES:]
            log_probs = np.take_along_axis(log_probs, best, axis=1)
            tokens, sources = beams.advance(log_probs.tolist(), best.tolist())
        return beams.found


@cache
def shipped_proposer() -> NumpyBeamSearch:
    """Load the model for `infer`. Its tight limits skip unlikely rules, to answer sooner."""
    return NumpyBeamSearch(NumpyLfm2(FOLDER), BeamLimits(margin=5, floor=-15))
