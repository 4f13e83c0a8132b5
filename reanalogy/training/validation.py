"""How a model in training does on held-out rules: loss, Fact Score, and a few inductions."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random
from statistics import fmean

import torch
from transformers import PreTrainedModel

from reanalogy.corpus import Corpus
from reanalogy.data import Layout
from reanalogy.models.backbones import summed_loss
from reanalogy.models.caches import padded
from reanalogy.models.devices import inference
from reanalogy.models.learner import ByteLearner
from reanalogy.scoring import Grid, Sample, make_episodes, sweep
from reanalogy.training.ranks import Ranks

_SEED = 0  # the same episodes in every run, so that curves can be compared
_BATCH_SIZE = 32
_METRICS = ("fact_score", "novel_fact_score", "rule_score")


class Validation:
    """Each rank takes its own share of the episodes, which may be none."""

    def __init__(self, corpus: Corpus, layout: Layout, n_rules: int, ranks: Ranks) -> None:
        episodes = make_episodes(corpus.val, corpus.dialect, n_rules=n_rules or 1, seed=_SEED)
        self.size = min(len(episodes), n_rules)
        self._episodes = episodes[:n_rules][ranks.rank :: ranks.size]
        sequences = (layout.sequence(e.rule, Random(e.seed)) for e in self._episodes)
        self._sequences = sorted(filter(None, sequences), key=len)
        self._dialect = corpus.dialect if layout.with_rule else None
        fewest, most = layout.n_facts
        n_facts = min(max(5, fewest), most)
        # Each method at the top-k that suits it best in the paper.
        self._grids = [Grid(("direct",), (18,), (n_facts,)), Grid(("iil",), (2,), (n_facts,))]
        self._ranks = ranks

    def run(self, backbone: PreTrainedModel) -> tuple[dict[str, float], list[Sample]]:
        """All ranks must call this together, and all get the same answer."""
        backbone.eval()
        with inference(backbone.device), torch.compiler.set_stance("force_eager"):
            learner = ByteLearner("model", backbone, self._dialect)
            samples = [
                sample
                for grid in self._grids
                for sample in sweep(learner, self._episodes, grid, batch_size=_BATCH_SIZE)
            ]
            loss = self._ranks.total(sum(self._losses(backbone)))
        backbone.train()
        tokens = self._ranks.total(sum(len(sequence) - 1 for sequence in self._sequences))
        samples = sorted(self._ranks.gather(samples), key=lambda sample: sample.facts[0][::-1])
        scores = defaultdict(list)
        for sample in samples:
            scores["val/bits_per_byte"].append(sample.scores["bits_per_byte"])
            for metric in filter(sample.scores.__contains__, _METRICS):
                scores[f"val/{sample.method}/{metric}"].append(sample.scores[metric])
        means = {name: fmean(values) for name, values in sorted(scores.items())}
        return {"val/loss": loss / max(tokens, 1), **means}, samples

    def _losses(self, backbone: PreTrainedModel) -> Iterator[float]:
        for start in range(0, len(self._sequences), _BATCH_SIZE):
            rows = self._sequences[start : start + _BATCH_SIZE]
            yield summed_loss(backbone, padded(rows, backbone.device, left=False)).item()
