"""An endless stream of batches of fresh facts. It doesn't depend on Lightning.

A step's batch is a pure function of the seed and the step's number. Ranks, workers and
accumulation only divide the work, and a resumed run needs no state but the step.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import count
from random import Random
from typing import Literal, NamedTuple

import torch
from torch.utils.data import IterableDataset, get_worker_info

from reanalogy.data.augmentation import Augmentation
from reanalogy.data.blocks import LANES, BlockKey, BlockPlan, Row, Shard
from reanalogy.data.exrex_rule import ExrexRule
from reanalogy.data.layout import Layout
from reanalogy.data.vocabulary import BEGIN, CONTEXT, END, PAD, RULE
from reanalogy.errors import UserError
from reanalogy.rules import Dialect, Rule
from reanalogy.rules.authors import AuthorsRule
from reanalogy.rules.dfa import DfaRule
from reanalogy.settings import check_sampler

SamplerName = Literal["reanalogy", "exrex", "authors"]

STREAM_VERSION = 3  # raise it when a seed's batches change; checkpoints record it

_RULE_CLASSES = {"reanalogy": DfaRule, "exrex": ExrexRule, "authors": AuthorsRule}
_CACHED_RULES = 100_000  # in each process
_MAX_TRIES = 1000  # rules in a row that can't fill a sequence
_USUAL_FILL = 0.92  # real tokens over `batch_tokens`


class Batch(NamedTuple):
    tokens: torch.Tensor  # (rows, width), padded on the right
    rules: list[str]  # the true rule of each row
    step_targets: int  # the real tokens to predict in the whole step, or a close estimate
    step_positions: int  # the same, padding included
    shapes: tuple[tuple[int, int], ...] = ()  # the rows and width of each shard in `tokens`

    def shards(self) -> list[torch.Tensor]:
        """Split `tokens` into groups of rows, each cut to its own width to save padding."""
        if not self.shapes:
            return [self.tokens]
        groups = self.tokens.split([rows for rows, _ in self.shapes])
        return [group[:, :width] for group, (_, width) in zip(groups, self.shapes, strict=True)]

    def rule_mask(self) -> torch.Tensor:
        """Return (rows, width) booleans, true at the bytes of each row's rule and at its END."""
        from_marker = (self.tokens == RULE).cumsum(1) > 0
        from_end = (from_marker & (self.tokens == END)).cumsum(1) > 0
        return (from_marker & ~from_end).roll(1, dims=1)


class FactStream(IterableDataset[Batch]):
    """Iterate over it, or give it to a `StreamLoader` or a `DataLoader(batch_size=None)`.

    Each step has at most `batch_tokens` positions. Its rows are dealt out to `world_size` ranks,
    and a rank yields its share in `accumulation` consecutive micro-batches. A process draws only
    the shards that its rows are in. `Augmentation` explains the last three arguments.
    """

    def __init__(
        self,
        patterns: Sequence[str],
        layout: Layout = Layout(),  # noqa: B008 (immutable)
        *,
        dialect: Dialect = "python",
        sampler: SamplerName = "reanalogy",
        batch_tokens: int = 4096,
        seed: int = 0,
        first_step: int = 0,
        rank: int = 0,
        world_size: int = 1,
        accumulation: int = 1,
        varied_rules: float = 0.0,
        natural_facts: float = 0.0,
        held_out: Sequence[str] = (),
    ) -> None:
        if not patterns:
            raise UserError("There are no training rules; use a larger corpus.")
        if batch_tokens < CONTEXT:
            raise UserError(f"batch_tokens must be at least {CONTEXT}, to hold any one sequence.")
        check_sampler(sampler, dialect)
        self._layout = layout
        self._dialect = dialect
        self._sampler = sampler
        self._augmentation = None
        if varied_rules or natural_facts:
            if (dialect, sampler) != ("python", "reanalogy"):
                raise UserError(
                    "varied_rules and natural_facts need Python's syntax and our sampler. "
                    "Set data.dialect=python and data.sampler=reanalogy, or leave them out."
                )
            self._augmentation = Augmentation(
                patterns, held_out, self._compiled, varied_rules, natural_facts
            )
        self.plan = BlockPlan(patterns, batch_tokens, seed)
        self.first_step = first_step
        self._accumulation = accumulation
        self._per_step = world_size * accumulation  # micro-batches in a step
        self._own_batches = range(rank * accumulation, (rank + 1) * accumulation)
        self.own_shards = self._shards_for(self._own_batches)

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        worker_id, given = (worker.id, worker.num_workers) if worker else (0, 1)
        # A DataLoader's workers take turns. With any other number, two would draw the same block.
        workers = max(n for n in range(1, given + 1) if LANES * self._accumulation % n == 0)
        return self.batches(self.draw, worker_id, workers) if worker_id < workers else iter(())

    def batches(
        self, get_block: Callable[[BlockKey], list[Shard]], start: int = 0, stride: int = 1
    ) -> Iterator[Batch]:
        """Yield this rank's micro-batches, or every `stride`-th of them from `start` on."""
        cached: dict[tuple[int, int], tuple[BlockKey, list[Shard]]] = {}

        def shard_of(step: int, shard: int) -> Shard:
            key, index = self.plan.locate(step, shard)
            if (series := (key.lane, shard)) not in cached or cached[series][0] != key:
                cached[series] = key, get_block(key)
            return cached[series][1][index]

        # The step's tokens are counted only if that needs no extra shards, on any micro-batch.
        alone = self._per_step == 1 or (self._per_step == self._accumulation and stride == 1)
        exact = alone or self.plan.shards == 1
        estimate = round(_USUAL_FILL * self.plan.batch_tokens), self.plan.batch_tokens
        for index in count(start, stride):
            steps, batch = divmod(index, self._accumulation)
            needed = self._own_batches if exact else self._own_batches[batch : batch + 1]
            shards = {n: shard_of(self.first_step + steps, n) for n in self._shards_for(needed)}
            step_size = size_of(shards.values()) if exact else estimate
            yield as_batch(self._rows_of(self._own_batches[batch], shards), *step_size)

    def block_keys(self) -> Iterator[BlockKey]:
        """Yield this rank's blocks, in the order in which `batches` asks for them."""
        for step in count(self.first_step):
            for shard in self.own_shards:
                key, _ = self.plan.locate(step, shard)
                before, _ = self.plan.locate(step - LANES, shard)
                if key != before or step - LANES < self.first_step:
                    yield key

    def draw(self, key: BlockKey) -> list[Shard]:
        return self.plan.draw(key, self._row)

    def _shards_for(self, batches: range) -> range:
        """Return the shards of a step that these micro-batches take rows from."""
        first, last = (n * self.plan.shards / self._per_step for n in (batches.start, batches.stop))
        return range(math.floor(first), math.ceil(last))

    def _rows_of(self, batch: int, shards: dict[int, Shard]) -> list[Shard]:
        """Return a micro-batch's rows, by shard.

        Every shard is cut into as many slices as the step has micro-batches. Each micro-batch takes
        the next few slices, as many as there are shards.
        """
        taken = []
        for number, (rows, width) in shards.items():
            first = batch * self.plan.shards - number * self._per_step
            slices = max(first, 0), max(first + self.plan.shards, 0)
            start, stop = (len(rows) * n // self._per_step for n in slices)
            taken.append(Shard(rows[start:stop], width))
        return [shard for shard in taken if shard.rows]

    def _compiled(self, pattern: str) -> Rule:
        return compiled_rule(pattern, self._dialect, self._sampler)

    def _row(self, patterns: Sequence[str], rng: Random) -> Row:
        for _ in range(_MAX_TRIES):
            rule = self._compiled(rng.choice(patterns))
            if self._augmentation:
                rule = self._augmentation(rule, rng)
            if tokens := self._layout.sequence(rule, rng):
                return Row(tokens, rule.pattern)
        raise UserError(
            "The training rules give too few different facts of at most 64 bytes; "
            "lower data.n_facts or use other rules."
        )


def size_of(shards: Collection[Shard]) -> tuple[int, int]:
    """Count the real tokens to predict, and the same with padding."""
    targets = sum(len(row.tokens) - 1 for rows, _ in shards for row in rows)
    return targets, sum(len(rows) * (width - 1) for rows, width in shards)


def as_batch(shards: list[Shard], step_targets: int, step_positions: int) -> Batch:
    # Ranks work in lockstep, so a micro-batch that gets no row still needs something to run on.
    rows = [row for shard in shards for row in shard.rows] or [Row(bytes([BEGIN]), "")]
    width = max((shard.width for shard in shards), default=2)
    padded = bytearray().join(row.tokens.ljust(width, bytes([PAD])) for row in rows)
    return Batch(
        tokens=torch.frombuffer(padded, dtype=torch.uint8).view(len(rows), width).long(),
        rules=[row.rule for row in rows],
        step_targets=step_targets,
        step_positions=step_positions,
        shapes=tuple((len(shard.rows), shard.width) for shard in shards),
    )


@lru_cache(maxsize=_CACHED_RULES)
def compiled_rule(pattern: str, dialect: Dialect, sampler: SamplerName) -> Rule:
    return _RULE_CLASSES[sampler](pattern, dialect)
