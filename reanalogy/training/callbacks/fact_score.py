"""The Fact Score on held-out rules and on training rules, at each validation."""

from collections import defaultdict
from collections.abc import Container
from statistics import fmean
from typing import Any

import torch
from lightning.pytorch import Callback

from reanalogy.corpus.mixing import parts_of
from reanalogy.corpus.sources import PUBLISHED
from reanalogy.models.learner import ByteLearner
from reanalogy.runs.ranks import Ranks
from reanalogy.runs.tracking import Tracker
from reanalogy.scoring import Episode, Grid, Sample, sweep
from reanalogy.scoring.metrics import HEADLINE_METRICS
from reanalogy.utils.terminal import notice, visible

_TOP_K = {"direct": 18, "iil": 2}  # what suits each best in the paper
_SAMPLES_SHOWN, _SAMPLES_LOGGED = 3, 32
_COLUMNS = ["rule", "facts", "inferred_rule", "fact", "verdict"]


class FactScore(Callback):
    """Logs `val/METHOD/fact_score` and related scores, for a `LanguageModel` on a `FactDataModule`.

    `train/METHOD/fact_score` is the same on training rules, and pulls ahead as it memorises them.
    It decodes the first `max_rules` of each kind, or all, `batch_size` at a time. With
    `log_samples`, W&B gets some rules and facts too. By default it does only for a public corpus.
    With `patterns`, it scores no other validation rule.
    """

    def __init__(
        self,
        max_rules: int | None = None,
        batch_size: int = 32,
        log_samples: bool | None = None,
        patterns: Container[str] | None = None,
    ) -> None:
        self._max_rules = max_rules
        self._batch_size = batch_size
        self._log_samples = log_samples
        self._patterns = patterns

    def on_validation_epoch_end(self, trainer: Any, module: Any) -> None:
        data = trainer.datamodule
        unseen = [
            e for e in data.val_episodes if self._patterns is None or e.pattern in self._patterns
        ]
        samples = self._score(trainer, module, unseen)
        seen_samples = self._score(trainer, module, data.train_episodes)
        means = _means("val", samples) | _means("train", seen_samples)
        module.log_dict(means, sync_dist=True, reduce_fx="max")  # which all ranks agree on
        self._samples = [sample for sample in samples if sample.method == "iil"] or samples

    def _score(self, trainer: Any, module: Any, episodes: list[Episode]) -> list[Sample]:
        """Share the episodes among the ranks, and return the samples of all."""
        data, ranks = trainer.datamodule, Ranks.of(trainer)
        dialect = data.corpus.dialect if data.layout.with_rule else None
        fewest, most = data.layout.n_facts
        grids = [Grid((m,), (k,), (min(max(5, fewest), most),)) for m, k in _TOP_K.items()]
        learner = ByteLearner("model", module.backbone, dialect)
        share = episodes[: self._max_rules][ranks.rank :: ranks.size]
        samples: list[Sample] = []
        with torch.compiler.set_stance("force_eager"):
            for grid in grids:
                samples += sweep(learner, share, grid, batch_size=self._batch_size)
        return sorted(ranks.all_gather(samples), key=lambda sample: sample.facts[0][::-1])

    def on_validation_end(self, trainer: Any, module: Any) -> None:
        if trainer.sanity_checking or not trainer.is_global_zero:
            return
        rows = [{c: getattr(s, c) for c in _COLUMNS} for s in self._samples[:_SAMPLES_LOGGED]]
        is_public = set(parts_of(trainer.datamodule.corpus.name)) <= {*PUBLISHED, "local"}
        log_samples = is_public if self._log_samples is None else self._log_samples
        for logger in trainer.loggers:
            if log_samples and hasattr(getattr(logger, "experiment", None), "define_metric"):  # W&B
                Tracker(logger.experiment).log_table("val/samples", rows)
        notice(_summary(trainer.global_step, trainer.callback_metrics, self._samples))


def _means(split: str, samples: list[Sample]) -> dict[str, float]:
    scores = defaultdict(list)
    for sample in samples:
        scores[f"{split}/bits_per_byte"].append(sample.scores["bits_per_byte"])
        for metric in filter(sample.scores.__contains__, HEADLINE_METRICS):
            scores[f"{split}/{sample.method}/{metric}"].append(sample.scores[metric])
    return {name: fmean(values) for name, values in sorted(scores.items())}


def _summary(step: int, metrics: dict[str, Any], samples: list[Sample]) -> str:
    scores = [
        f"{method} {metrics[f'val/{method}/fact_score']:.2f} "
        f"(novel {metrics[f'val/{method}/novel_fact_score']:.2f})"
        for method in _TOP_K
        if f"val/{method}/fact_score" in metrics
    ]
    lines = [f"Step {step}: val loss {metrics['val/loss']:.3f}, Fact Score {', '.join(scores)}"]
    for sample in samples[:_SAMPLES_SHOWN]:
        guess = sample.inferred_rule if sample.method == "iil" else sample.fact
        lines.append(visible(f"  true rule {sample.rule}   wrote {guess or '(nothing usable)'}"))
    return "\n".join(lines)
