"""An endless stream of batches of fresh facts. It knows nothing of Lightning.

A step's batch is a pure function of the seed and the step's number. Ranks, workers and
accumulation only share out the work, and a resumed run needs no state but the step.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from random import Random
from typing import Literal, NamedTuple

import torch
from torch.utils.data import IterableDataset, get_worker_info

from reanalogy.data.exrex_rule import ExrexRule
from reanalogy.data.layout import Layout
from reanalogy.data.vocabulary import BEGIN, CONTEXT, PAD
from reanalogy.errors import UserError
from reanalogy.rules import Dialect, Rule
from reanalogy.seeds import stable_seed

SamplerName = Literal["reanalogy", "exrex"]

# Sequences are made for a block of steps at once, and sorted, so that each batch is of one length.
BLOCK_STEPS = 48
# Steps take turns among this many blocks, so that workers can each make different ones.
LANES = 8

_RULES_KEPT = 100_000  # compiled, in each process
_UNUSABLE_IN_A_ROW = 1000


class Batch(NamedTuple):
    tokens: torch.Tensor  # (rows, width), padded on the right
    rules: list[str]  # the true rule of each row
    step_targets: int  # the real tokens to predict in the whole step, over all its parts
    step_positions: int  # the same, padding included


class _Row(NamedTuple):
    tokens: bytes
    rule: str


class FactStream(IterableDataset[Batch]):
    """Use it as `DataLoader(stream, batch_size=None)`, with any number of workers.

    Each step has at most `batch_tokens` positions. Its rows are dealt out to `world_size` ranks,
    and a rank yields its share in `accumulation` consecutive parts.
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
    ) -> None:
        if not patterns:
            raise UserError("There are no training rules; use a larger corpus.")
        if batch_tokens < CONTEXT:
            raise UserError(f"batch_tokens must be at least {CONTEXT}, to hold any one sequence.")
        if sampler == "exrex" and dialect != "python":
            raise UserError("exrex reads only Python's syntax; set data.dialect=python to use it.")
        self._patterns = patterns
        self._layout = layout
        self._dialect = dialect
        self._sampler = sampler
        self._batch_tokens = batch_tokens
        self._seed = seed
        self._first_step = first_step
        self._first_part = rank * accumulation
        self._parts = world_size * accumulation
        self._accumulation = accumulation
        self._lanes: dict[int, tuple[int, list[list[_Row]]]] = {}

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        for index in count(worker.id, worker.num_workers) if worker else count():
            steps, part = divmod(index, self._accumulation)
            yield self._batch(self._first_step + steps, self._first_part + part)

    def _batch(self, step: int, part: int) -> Batch:
        rows = self._rows(step)
        width = _width(len(rows[0].tokens))
        # Ranks work in lockstep, so a part that gets no row still needs something to run on.
        mine = rows[part :: self._parts] or [_Row(bytes([BEGIN]), "")]
        padded = bytearray().join(row.tokens.ljust(width, bytes([PAD])) for row in mine)
        return Batch(
            tokens=torch.frombuffer(padded, dtype=torch.uint8).view(len(mine), width).long(),
            rules=[row.rule for row in mine],
            step_targets=sum(len(row.tokens) - 1 for row in rows),
            step_positions=len(rows) * (width - 1),
        )

    def _rows(self, step: int) -> list[_Row]:
        turn, lane = divmod(step, LANES)
        # Lanes start part-way into their first block, so that they don't all run out at once.
        block, position = divmod(turn + lane * BLOCK_STEPS // LANES, BLOCK_STEPS)
        if lane not in self._lanes or self._lanes[lane][0] != block:
            self._lanes[lane] = block, self._block(Random(stable_seed(self._seed, lane, block)))
        return self._lanes[lane][1][position]

    def _block(self, rng: Random) -> list[list[_Row]]:
        rows, positions = [], 0
        while positions < BLOCK_STEPS * self._batch_tokens:
            rows.append(self._row(rng))
            positions += _width(len(rows[-1].tokens)) - 1
        rows.sort(key=lambda row: -len(row.tokens))
        batches, start = [], 0
        while start < len(rows):
            end = start + self._batch_tokens // (_width(len(rows[start].tokens)) - 1)
            batches.append(rows[start:end])
            start = end
        return rng.sample(batches, BLOCK_STEPS)  # there are a few to spare

    def _row(self, rng: Random) -> _Row:
        for _ in range(_UNUSABLE_IN_A_ROW):
            pattern = rng.choice(self._patterns)
            if tokens := self._layout.sequence(
                compiled_rule(pattern, self._dialect, self._sampler), rng
            ):
                return _Row(tokens, pattern)
        raise UserError(
            "The training rules give too few different facts of at most 64 bytes; "
            "lower data.n_facts or use other rules."
        )


@lru_cache(maxsize=_RULES_KEPT)
def compiled_rule(pattern: str, dialect: Dialect, sampler: SamplerName) -> Rule:
    return (ExrexRule if sampler == "exrex" else Rule)(pattern, dialect)


def _width(length: int) -> int:
    """Rounded up so that the model sees few shapes: sixteen lengths to an octave."""
    grain = 1 << max((length - 1).bit_length() - 5, 0)
    return math.ceil((length - 1) / grain) * grain + 1
