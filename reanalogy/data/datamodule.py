"""A corpus as a Lightning DataModule: the endless training stream, and fixed validation rows."""

import gc
import os
from collections import UserList
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from random import Random
from typing import Any

from lightning.pytorch import LightningDataModule, Trainer
from lightning.pytorch.plugins.environments import SLURMEnvironment
from torch.utils.data import DataLoader

from reanalogy.corpus import Corpus, load_corpus
from reanalogy.corpus.trained import TrainedRules, training_hashes
from reanalogy.data.blocks import Row, Shard
from reanalogy.data.layout import Layout
from reanalogy.data.loader import StreamLoader
from reanalogy.data.stream import STREAM_VERSION, Batch, FactStream, SamplerName, as_batch, size_of
from reanalogy.errors import UserError
from reanalogy.rules import SAMPLER_VERSION
from reanalogy.scoring import Episode, make_episodes
from reanalogy.scoring.episodes import EpisodeSampler
from reanalogy.utils.workers import usable_cores

_VAL_SEED = 0  # the same episodes in every run, so that curves can be compared
_VAL_ROWS = 32
_MAX_WORKERS = 16


class FactDataModule(LightningDataModule):
    """The stream starts at the trainer's `global_step`, and is shared among its ranks.

    `corpus` may be a name. With `n_rules`, only that many of its training rules are used.
    `workers` is per rank; see `default_workers` for what None means.
    Validation is on `val_patterns`: by default, the corpus's `val` rules that training can't show.
    """

    def __init__(
        self,
        corpus: Corpus | str = "local",
        layout: Layout = Layout(),  # noqa: B008 (immutable)
        *,
        n_rules: int | None = None,
        sampler: SamplerName = "reanalogy",
        batch_tokens: int = 4096,
        seed: int = 0,
        workers: int | None = None,
        val_rules: int = 256,
        val_patterns: Sequence[str] | None = None,
        varied_rules: float = 0.0,
        natural_facts: float = 0.0,
    ) -> None:
        super().__init__()
        self.corpus = load_corpus(corpus) if isinstance(corpus, str) else corpus
        self.layout = layout
        self.n_rules = n_rules
        self.train_patterns = self.corpus.train[:n_rules]
        self.workers = workers
        self.val_rules = val_rules
        self._val_patterns = val_patterns
        self._options: dict[str, Any] = {"sampler": sampler, "batch_tokens": batch_tokens}
        self._options |= {"seed": seed, "dialect": self.corpus.dialect}
        shares = {"varied_rules": varied_rules, "natural_facts": natural_facts}
        self._options |= {name: share for name, share in shares.items() if share}
        self._is_augmented = any(shares.values())
        self._loaders: list[StreamLoader] = []
        self.stream()  # which checks its arguments

    def stream(self, **place: Any) -> FactStream:
        train, held_out = self.train_patterns, self.corpus.patterns[len(self.train_patterns) :]
        return FactStream(train, self.layout, held_out=held_out, **self._options, **place)

    @cached_property
    def val_episodes(self) -> list[Episode]:
        if not self.val_rules:
            return []
        patterns = self._unseen_val() if self._val_patterns is None else self._val_patterns
        return self._episodes(patterns)

    @cached_property
    def train_episodes(self) -> list[Episode]:
        """As many episodes of training rules as `val_rules` asks for, with facts of their own."""
        return self._episodes(self.train_patterns)

    def _episodes(self, patterns: Sequence[str]) -> list[Episode]:
        dialect, sampler = self.corpus.dialect, self.episode_sampler
        return make_episodes(
            patterns, dialect, n_rules=self.val_rules, seed=_VAL_SEED, sampler=sampler
        )

    def _unseen_val(self) -> list[str]:
        corpus = self.corpus
        plain = self.layout.plain_rules or self._is_augmented
        hashes = partial(training_hashes, corpus, self.n_rules)
        return TrainedRules(corpus.dialect, plain, False, hashes).unseen(corpus.val, corpus.dialect)

    @property
    def episode_sampler(self) -> EpisodeSampler:
        return "authors" if self._options["sampler"] == "authors" else "reanalogy"

    def workers_for(self, trainer: Trainer) -> int:
        return default_workers(trainer) if self.workers is None else self.workers

    def train_dataloader(self) -> Iterable[Batch]:
        trainer = self.trainer
        if trainer is None:
            return DataLoader(self.stream(), batch_size=None)
        place = {"rank": trainer.global_rank, "world_size": trainer.world_size}
        self._accumulation = trainer.accumulate_grad_batches
        stream = self.stream(**place, accumulation=self._accumulation)
        self._loaders.append(_TrainerLoader(stream, self.workers_for(trainer), trainer))
        return self._loaders[-1]

    def val_dataloader(self) -> Sequence[Batch]:
        """Return this rank's rows, none repeated. Ranks work in lockstep, so each gets a batch."""
        rank, size = (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
        episodes = self.val_episodes[rank::size]
        made = [(self.layout.sequence(e.rule, Random(e.seed)), e.pattern) for e in episodes]
        rows = [Row(tokens, rule) for tokens, rule in made if tokens]
        rows.sort(key=lambda row: len(row.tokens))
        groups = [rows[at : at + _VAL_ROWS] for at in range(0, len(rows), _VAL_ROWS)]
        shards = [[Shard(group, len(group[-1].tokens))] for group in groups]
        if self.val_episodes and not shards:
            shards = [[]]  # which gives a filler row
        # Lightning would take a list for several loaders, and share out a `DataLoader` again.
        return UserList(as_batch(shard, *size_of(shard)) for shard in shards)

    def on_before_batch_transfer(self, batch: Batch, dataloader_idx: int) -> Batch:
        trainer = self.trainer
        if trainer and trainer.training and trainer.accumulate_grad_batches != self._accumulation:
            raise UserError(
                "The accumulation changed during the fit, which would mix up the stream's steps. "
                "Remove GradientAccumulationScheduler; batch_tokens alone sets a step's size."
            )
        return batch

    def setup(self, stage: str) -> None:
        # A forked worker would crash if it freed an earlier job's CUDA tensors. And walking
        # torch's own objects is a third of the cost of sampling.
        gc.collect()
        gc.freeze()

    def teardown(self, stage: str) -> None:
        gc.unfreeze()
        while self._loaders:
            self._loaders.pop().close()

    def on_exception(self, exception: BaseException) -> None:
        self.teardown("fit")  # which Lightning skips after an error

    def state_dict(self) -> dict[str, Any]:
        return {
            "name": self.corpus.name,
            "corpus_fingerprint": self.corpus.fingerprint,
            "dialect": self.corpus.dialect,
            "n_rules": self.n_rules,
            "layout": asdict(self.layout),
            "options": self._options,
            "stream_version": STREAM_VERSION,
            "sampler_version": SAMPLER_VERSION,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Refuse to resume on other data, since the checkpoints would then forget the first."""
        if not (self.trainer and self.trainer.state.fn == "fit"):
            return
        then, now = state_dict, self.state_dict()
        for key in ("corpus_fingerprint", "n_rules", "layout", "options"):
            if then.get(key) != now[key]:
                raise UserError(
                    f"Can't resume: the data's {key} was {then.get(key)}, and is now {now[key]}. "
                    "To train on other data, fit the model of LanguageModel.load_from_checkpoint."
                )


def default_workers(trainer: Trainer) -> int:
    """Return the number of this rank's spare cores on a GPU, and 0 on a CPU, which has none."""
    if trainer.strategy.root_device.type != "cuda":
        return 0
    cores = usable_cores() // trainer.num_devices
    if isinstance(getattr(trainer.strategy, "cluster_environment", None), SLURMEnvironment):
        cores = int(os.environ.get("SLURM_CPUS_PER_TASK", cores))  # it may bind each task to those
    return min(max(cores - 1, 1), _MAX_WORKERS)


class _TrainerLoader(StreamLoader):
    """Starts each pass at the trainer's present step."""

    def __init__(self, stream: FactStream, workers: int, trainer: Trainer) -> None:
        super().__init__(stream, workers, pin_memory=trainer.strategy.root_device.type == "cuda")
        self._trainer = trainer

    def __iter__(self) -> Iterator[Batch]:
        self.stream.first_step = self._trainer.global_step
        return super().__iter__()
