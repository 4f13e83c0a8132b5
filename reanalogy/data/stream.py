"""An endless stream of batches of fresh facts. It knows nothing of Lightning.

A step's batch is a pure function of the seed and the step's number. Ranks, workers and
accumulation only share out the work, and a resumed run needs no state but the step.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from random import Random
from typing import Literal, NamedTuple

import torch
from torch.utils.data import IterableDataset, get_worker_info

from reanalogy.data.augmentation import Augmentation
from reanalogy.data.blocks import Block, Row
from reanalogy.data.exrex_rule import ExrexRule
from reanalogy.data.layout import Layout
from reanalogy.data.vocabulary import BEGIN, CONTEXT, PAD
from reanalogy.errors import UserError
from reanalogy.rules import Dialect, Rule
from reanalogy.rules.authors import AuthorsRule
from reanalogy.rules.dfa import DfaRule
from reanalogy.settings import check_sampler

SamplerName = Literal["reanalogy", "exrex", "authors"]

STREAM_VERSION = 2  # raise it when a seed's batches change; checkpoints record it

# A step is split into shards of at least this many positions, whoever is to make them.
SHARD_TOKENS = 4096
# Sequences are made for a block of steps at once, and sorted, so that each batch is of one length.
BLOCK_STEPS = 48
# Steps take turns among this many blocks, so that workers can each make different ones.
LANES = 8

_RULES_KEPT = 100_000  # compiled, in each process
_UNUSABLE_IN_A_ROW = 1000


class Batch(NamedTuple):
    tokens: torch.Tensor  # (rows, width), padded on the right
    rules: list[str]  # the true rule of each row
    step_targets: int  # the real tokens to predict in the whole step, or a close estimate
    step_positions: int  # the same, padding included


class FactStream(IterableDataset[Batch]):
    """Use it as `DataLoader(stream, batch_size=None)`, with any number of workers.

    Each step has at most `batch_tokens` positions. Its rows are dealt out to `world_size` ranks,
    and a rank yields its share in `accumulation` consecutive parts. A process draws only the
    shards that its rows are in. `Augmentation` explains `varied_rules` and `natural_facts`.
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
    ) -> None:
        if not patterns:
            raise UserError("There are no training rules; use a larger corpus.")
        if batch_tokens < CONTEXT:
            raise UserError(f"batch_tokens must be at least {CONTEXT}, to hold any one sequence.")
        check_sampler(sampler, dialect)
        self._patterns = patterns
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
            self._augmentation = Augmentation(patterns, self._compiled, varied_rules, natural_facts)
        self._shards = max(batch_tokens // SHARD_TOKENS, 1)
        self._shard_tokens = batch_tokens // self._shards
        self._seed = seed
        self.first_step = first_step
        self._first_part = rank * accumulation
        self._parts = world_size * accumulation
        self._accumulation = accumulation
        self._lanes: dict[int, Block] = {}

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        me, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        workers = useful_workers(workers, self._accumulation)
        if me >= workers:
            return
        # If every part of a step is made here, its tokens can be counted at no further cost.
        alone = self._parts == 1 or (self._parts == self._accumulation and workers == 1)
        for index in count(me, workers):
            steps, part = divmod(index, self._accumulation)
            yield self._batch(self.first_step + steps, self._first_part + part, alone)

    def _batch(self, step: int, part: int, alone: bool) -> Batch:
        block, position = self._block(step)
        width, per_shard = block.widths[position], len(block.rows(position, 0))
        total = per_shard * self._shards
        indices = range(total * part // self._parts, total * (part + 1) // self._parts)
        mine = [block.rows(position, index // per_shard)[index % per_shard] for index in indices]
        # Ranks work in lockstep, so a part that gets no row still needs something to run on.
        mine = mine or [Row(bytes([BEGIN]), "")]
        padded = bytearray().join(row.tokens.ljust(width, bytes([PAD])) for row in mine)
        counted = range(self._shards if alone else 1)  # every process has the first
        targets = sum(
            len(row.tokens) - 1 for shard in counted for row in block.rows(position, shard)
        )
        return Batch(
            tokens=torch.frombuffer(padded, dtype=torch.uint8).view(len(mine), width).long(),
            rules=[row.rule for row in mine],
            step_targets=targets * self._shards // len(counted),
            step_positions=total * (width - 1),
        )

    def _block(self, step: int) -> tuple[Block, int]:
        """The block that holds a step, and the step's position in it."""
        sharded = self._shards > 1
        turn, lane = divmod(step, LANES)
        # Lanes start part-way into their first block, so that they don't all run out at once.
        skipped = (LANES - 1 - lane if sharded else lane) * BLOCK_STEPS // LANES
        number, position = divmod(turn + skipped, BLOCK_STEPS)
        # Large steps would be slow to start if those skipped were drawn too.
        undrawn = skipped if sharded and not number else 0
        key = self._seed, lane, number
        if lane not in self._lanes or self._lanes[lane].key != key:
            per_octave = 8 if sharded else 16  # a new shape costs a GPU more than some padding
            steps = BLOCK_STEPS - undrawn
            self._lanes[lane] = Block(self._row, key, steps, self._shard_tokens, per_octave)
        return self._lanes[lane], position - undrawn

    def _compiled(self, pattern: str) -> Rule:
        return compiled_rule(pattern, self._dialect, self._sampler)

    def _row(self, rng: Random) -> Row:
        for _ in range(_UNUSABLE_IN_A_ROW):
            rule = self._compiled(rng.choice(self._patterns))
            if self._augmentation:
                rule = self._augmentation(rule, rng)
            if tokens := self._layout.sequence(rule, rng):
                return Row(tokens, rule.pattern)
        raise UserError(
            "The training rules give too few different facts of at most 64 bytes; "
            "lower data.n_facts or use other rules."
        )


def useful_workers(workers: int, accumulation: int) -> int:
    """The most of `workers` that can take turns without any two drawing the same block."""
    return max(n for n in range(1, workers + 1) if LANES * accumulation % n == 0)


@lru_cache(maxsize=_RULES_KEPT)
def compiled_rule(pattern: str, dialect: Dialect, sampler: SamplerName) -> Rule:
    ours = DfaRule if dialect == "brics" else Rule
    return {"exrex": ExrexRule, "authors": AuthorsRule}.get(sampler, ours)(pattern, dialect)
