"""The beam search over the NumPy runtime, as `infer` runs it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from reanalogy.data.vocabulary import PAD, RULE, encode_rule
from reanalogy.induction.drafts import Draft
from reanalogy.models.generation.beams import BRANCHES, BeamLimits, Beams, rule_prompts
from reanalogy.models.numpy_runtime.cache import Floats, NumpyCache
from reanalogy.models.numpy_runtime.lfm2 import NumpyLfm2


class NumpyBeamSearch:
    """A `Proposer` that needs no torch. With the default limits, it agrees with `BeamSearch`."""

    def __init__(self, model: NumpyLfm2, limits: BeamLimits) -> None:
        self._model, self._limits = model, limits
        # A prompt that was searched is soon asked about again, to score other patterns.
        self._prefilled = lru_cache(maxsize=64)(self._prefill)

    def propose(
        self, prompts: Sequence[Sequence[str]], drafts: Sequence[Draft | None]
    ) -> list[dict[str, float]]:
        """For each prompt, the rules that a beam search finds, with their log-probabilities."""
        beams = Beams(drafts, self._limits)
        cache = NumpyCache([self._prefilled(prompt) for prompt in rule_prompts(prompts)])
        tokens, sources = [RULE] * len(prompts), list(range(len(prompts)))
        while tokens:
            cache.select(sources)
            gains = _log_softmax(self._model.extend(cache, np.array(tokens)[:, None])[:, 0])
            best = gains.argpartition(-BRANCHES)[:, -BRANCHES:]
            gains = np.take_along_axis(gains, best, axis=1)
            tokens, sources = beams.advance(gains.tolist(), best.tolist())
        return beams.found

    def log_probabilities(
        self, prompts: Sequence[Sequence[str]], patterns: Sequence[str]
    ) -> list[float]:
        """The log-probability of each pattern after its prompt."""
        pairs = list(zip(rule_prompts(prompts), map(encode_rule, patterns), strict=True))
        batches = defaultdict(list)
        for prompt, rule in dict.fromkeys(pairs):
            batches[prompt, len(rule) // 8].append(rule)  # of like lengths, to need little padding
        scores = {
            (prompt, rule): score
            for (prompt, _), rules in batches.items()
            for rule, score in zip(rules, self._score(prompt, rules), strict=True)
        }
        return [scores[pair] for pair in pairs]

    def _score(self, prompt: bytes, rules: Sequence[bytes]) -> list[float]:
        longest = max(map(len, rules))
        tokens = np.array([list(rule.ljust(longest, bytes([PAD]))) for rule in rules])
        cache = NumpyCache([self._prefilled(prompt)])
        cache.select([0] * len(rules))
        gains = _log_softmax(self._model.extend(cache, tokens[:, :-1]))
        each = np.take_along_axis(gains, tokens[:, 1:, None], axis=2)[..., 0]
        return each.sum(1, where=tokens[:, 1:] != PAD).tolist()

    def _prefill(self, prompt: bytes) -> NumpyCache:
        """All but the rule marker, whose logits each caller needs for itself."""
        cache = NumpyCache()
        self._model.extend(cache, np.array([list(prompt[:-1])]))
        return cache


def _log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
